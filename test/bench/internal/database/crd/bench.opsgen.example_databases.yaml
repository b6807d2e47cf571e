---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: databases.bench.opsgen.example
spec:
  group: bench.opsgen.example
  names:
    kind: Database
    listKind: DatabaseList
    plural: databases
    singular: database
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Database is a StatefulSet of servers behind a Deployment of proxies.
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
            description: DatabaseSpec says what to run.
            properties:
              proxies:
                format: int32
                type: integer
              servers:
                format: int32
                type: integer
              version:
                type: string
            required:
            - proxies
            - servers
            - version
            type: object
          status:
            description: DatabaseStatus mirrors the status of a Database's children.
            properties:
              initialized:
                type: boolean
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Phase says how far a Database has got.
                type: string
              proxies:
                description: Pods counts the pods of one workload.
                properties:
                  ready:
                    format: int32
                    type: integer
                  total:
                    format: int32
                    type: integer
                  updated:
                    format: int32
                    type: integer
                required:
                - ready
                - total
                - updated
                type: object
              servers:
                description: Pods counts the pods of one workload.
                properties:
                  ready:
                    format: int32
                    type: integer
                  total:
                    format: int32
                    type: integer
                  updated:
                    format: int32
                    type: integer
                required:
                - ready
                - total
                - updated
                type: object
            required:
            - initialized
            - observedGeneration
            - phase
            - proxies
            - servers
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
