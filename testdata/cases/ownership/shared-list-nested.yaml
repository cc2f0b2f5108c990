about: Another writer's items survive in a list-map with two keys, and in a list-map inside our item.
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
                routes:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [host, path]
                  items:
                    type: object
                    required: [host, path]
                    properties:
                      host: {type: string}
                      path: {type: string}
                      backends:
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [name]
                        items:
                          type: object
                          required: [name]
                          properties:
                            name: {type: string}
                            weight: {type: integer, default: 1}
create:
  apiVersion: case-id.example.com/v1
  kind: Gadget
  metadata: {name: app}
  spec: {routes: [{host: a, path: /, backends: [{name: old}]}]}
others:
- type: json
  patch:
  - {op: add, path: /spec/routes/0/backends/0, value: {name: canary, weight: 5}}
  - {op: add, path: /spec/routes/0, value: {host: a, path: /admin}}
desired:
  apiVersion: case-id.example.com/v1
  kind: Gadget
  metadata: {name: app}
  spec: {routes: [{host: a, path: /, backends: [{name: new}]}]}
want: change
after:
  /spec/routes: [{host: a, path: /, backends: [{name: new, weight: 1}, {name: canary, weight: 5}]}, {host: a, path: /admin}]
