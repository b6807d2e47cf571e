---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: hoses.odd.opsgen.example
spec:
  group: odd.opsgen.example
  names:
    kind: Hose
    listKind: HoseList
    plural: hoses
    singular: hose
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Hose gets its top-level fields by embedding, so its Go fields
          are not its JSON members.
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
          length:
            type: string
          metadata:
            type: object
          spec:
            description: Setting is a spec or a status with a default.
            properties:
              position:
                default: shut
                type: string
              turns:
                format: int32
                type: integer
            type: object
          status:
            description: Setting is a spec or a status with a default.
            properties:
              position:
                default: shut
                type: string
              turns:
                format: int32
                type: integer
            type: object
          thread:
            type: string
        type: object
    served: true
    storage: true
    subresources:
      status: {}
