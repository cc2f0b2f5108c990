about: Without a schema, another writer's item in a list-map is no drift, even ahead of ours.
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
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: {type: integer}
                      protocol: {type: string, default: TCP}
                      note: {type: string}
                      weight: {type: integer}
create:
  apiVersion: case-id.example.com/v1
  kind: Gadget
  metadata: {name: app}
  spec: {ports: [{port: 53}, {port: 80}]}
others:
- type: json
  patch:
  - {op: add, path: /spec/ports/0, value: {port: 53, protocol: UDP}}
want: quiet
