about: A list that the server takes as one value is ours whole, so another writer's item goes.
setup:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: gadgets.case-id.example.com}
  spec:
    group: case-id.example.com
    scope: Namespaced
    names: {kind: Gadget, plural: gadgets}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                tags: {type: array, items: {type: string}}
create:
  apiVersion: case-id.example.com/v1
  kind: Gadget
  metadata: {name: app}
  spec: {tags: [ours]}
others:
- type: json
  patch:
  - {op: add, path: /spec/tags/-, value: theirs}
want: change
after:
  /spec/tags: [ours]
