# A generated value is not deleted wherever it stands, the first of a list's items included.
steps:
- apply:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: app}
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1', args: [aaa, bbb]}]}}}
  want: created
- apply:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: app}
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:2', args: [ccc, bbb]}]}}}
  recreate: true
  setOnce: ['spec.template.spec.containers[name=app].args[0]']
  want: immutable
  says: a SetOnce value
  untouched: true
