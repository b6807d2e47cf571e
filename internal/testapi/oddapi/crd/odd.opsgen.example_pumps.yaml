---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: pumps.odd.opsgen.example
spec:
  group: odd.opsgen.example
  names:
    kind: Pump
    listKind: PumpList
    plural: pumps
    singular: pump
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: 'Pump has a schema that does much: it fills in defaults, prunes
          nulls and checks rules.'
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
            description: PumpSpec has a list and a map of each type that an apply
              tells apart.
            properties:
              a:
                format: int32
                type: integer
              args:
                description: Args is sent as null when it is nil, and the server drops
                  the null.
                items:
                  type: string
                type: array
              b:
                format: int32
                type: integer
              backup:
                description: Backup means something even when it is empty.
                properties:
                  target:
                    type: string
                type: object
              enabled:
                default: true
                type: boolean
              env:
                additionalProperties:
                  type: string
                type: object
              flow:
                anyOf:
                - type: integer
                - type: string
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              limits:
                description: Limits is a struct, so omitempty does not leave it out.
                properties:
                  high:
                    default: 10
                    format: int32
                    type: integer
                  low:
                    format: int32
                    type: integer
                type: object
              note:
                type: string
              odd:
                description: Odd has no schema, so the server stores whatever is sent.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              outlets:
                items:
                  description: Outlet is an item of a list with two keys, one of which
                    defaults to its zero.
                  properties:
                    label:
                      type: string
                    name:
                      type: string
                    width:
                      default: 1
                      format: int32
                      type: integer
                    zone:
                      default: ""
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                - zone
                x-kubernetes-list-type: map
              selector:
                additionalProperties:
                  type: string
                type: object
                x-kubernetes-map-type: atomic
              serial:
                type: string
              size:
                format: int32
                type: integer
              steps:
                items:
                  description: Step is an item of a list with no key.
                  properties:
                    run:
                      type: string
                    tries:
                      default: 3
                      format: int32
                      type: integer
                  type: object
                type: array
              timeout:
                default: 30s
                type: string
              workers:
                default: 2
                format: int32
                type: integer
              zones:
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
            type: object
            x-kubernetes-validations:
            - message: a and b exclude each other
              rule: '!(has(self.a) && has(self.b))'
          status:
            description: PumpStatus has a default and a rule of its own.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              failure:
                type: string
              history:
                items:
                  description: Step is an item of a list with no key.
                  properties:
                    run:
                      type: string
                    tries:
                      default: 3
                      format: int32
                      type: integer
                  type: object
                type: array
              id:
                type: string
              odd:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              phase:
                default: Pending
                type: string
              seen:
                additionalProperties:
                  type: string
                type: object
              size:
                format: int32
                type: integer
            type: object
            x-kubernetes-validations:
            - message: id and failure exclude each other
              rule: '!(has(self.id) && has(self.failure))'
        type: object
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.size
        statusReplicasPath: .status.size
      status: {}
