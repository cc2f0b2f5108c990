about: With eleven managers the server folds our entry and another writer's into ancient-changes. Their member stays.
create:
  apiVersion: v1
  kind: PodTemplate
  metadata: {name: app}
  template: {spec: {containers: [{name: app, image: app, securityContext: {runAsUser: 1000}}]}}
others:
- {type: json, manager: tuner, patch: [{op: add, path: /template/spec/containers/0/securityContext/runAsGroup, value: 2000}]}
- {type: merge, manager: writer-01, patch: {metadata: {labels: {l1: x}}}}
- {type: merge, manager: writer-02, patch: {metadata: {labels: {l2: x}}}}
- {type: merge, manager: writer-03, patch: {metadata: {labels: {l3: x}}}}
- {type: merge, manager: writer-04, patch: {metadata: {labels: {l4: x}}}}
- {type: merge, manager: writer-05, patch: {metadata: {labels: {l5: x}}}}
- {type: merge, manager: writer-06, patch: {metadata: {labels: {l6: x}}}}
- {type: merge, manager: writer-07, patch: {metadata: {labels: {l7: x}}}}
- {type: merge, manager: writer-08, patch: {metadata: {labels: {l8: x}}}}
- {type: merge, manager: writer-09, patch: {metadata: {labels: {l9: x}}}}
# This frees an entry for our write. Which one a second fold took would depend on the clock.
- {type: merge, manager: writer-09, patch: {metadata: {labels: {l8: z}}}}
desired:
  apiVersion: v1
  kind: PodTemplate
  metadata: {name: app}
  template: {spec: {containers: [{name: app, image: app}]}}
want: change
after: {/template/spec/containers/0/securityContext: {runAsGroup: 2000}}
