apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sites.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Site, plural: sites}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [image]
            properties:
              image: {type: string}
              greeting: {type: string, default: hello}
              gibibytes:
                type: integer
                minimum: 1
                default: 1
                x-kubernetes-validations: [{rule: self >= oldSelf, message: a disk cannot shrink}]
              parallel: {type: boolean}
              host: {type: string}
          status:
            type: object
            properties:
              conditions:
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
