about: A set keeps another writer's values after ours, and has each value once.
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
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
create:
  apiVersion: case-id.example.com/v1
  kind: Gadget
  metadata: {name: app}
  spec: {tags: [old, kept]}
others:
- type: json
  patch:
  - {op: add, path: /spec/tags/0, value: theirs}
  - {op: add, path: /spec/tags/-, value: both}
desired:
  apiVersion: case-id.example.com/v1
  kind: Gadget
  metadata: {name: app}
  spec: {tags: [kept, both, new]}
want: change
after:
  /spec/tags: [kept, both, new, theirs]
