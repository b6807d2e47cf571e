---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: backupschedules.bench.opsgen.example
spec:
  group: bench.opsgen.example
  names:
    kind: BackupSchedule
    listKind: BackupScheduleList
    plural: backupschedules
    singular: backupschedule
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: BackupSchedule is a child of a Database whose kind is not built
          in.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: BackupScheduleSpec says what to back up, and when.
            properties:
              claims:
                items:
                  type: string
                type: array
              cron:
                type: string
              keep:
                default: 7
                description: Keep is left to the server, so that the stored object
                  differs from the one sent.
                format: int32
                type: integer
            required:
            - claims
            - cron
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
