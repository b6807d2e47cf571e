---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: notes.test.opsgen.example
spec:
  group: test.opsgen.example
  names:
    kind: Note
    listKind: NoteList
    plural: notes
    singular: note
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Note has a pointer for a spec, and a status that is no subresource.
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
            description: NoteText is a Note's spec, and its status.
            properties:
              text:
                type: string
            type: object
          status:
            description: NoteText is a Note's spec, and its status.
            properties:
              text:
                type: string
            type: object
        type: object
    served: true
    storage: true
