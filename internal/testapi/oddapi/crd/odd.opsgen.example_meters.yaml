---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: meters.odd.opsgen.example
spec:
  group: odd.opsgen.example
  names:
    kind: Meter
    listKind: MeterList
    plural: meters
    singular: meter
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Meter has a status whose zero value the schema refuses.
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
          status:
            description: MeterStatus has a required field that may not be empty.
            properties:
              unit:
                minLength: 1
                type: string
            required:
            - unit
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
