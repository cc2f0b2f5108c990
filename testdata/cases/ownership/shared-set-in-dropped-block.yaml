about: A dropped block stays for another writer's value in its set.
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
                access:
                  type: object
                  properties:
                    mode: {type: string}
                    users: {type: array, x-kubernetes-list-type: set, items: {type: string}}
create:
  apiVersion: case-id.example.com/v1
  kind: Gadget
  metadata: {name: app}
  spec: {access: {mode: open, users: [ours]}}
others:
- type: json
  patch:
  - {op: add, path: /spec/access/users/-, value: theirs}
desired:
  apiVersion: case-id.example.com/v1
  kind: Gadget
  metadata: {name: app}
  spec: {}
want: change
after:
  /spec/access: {users: [theirs]}
