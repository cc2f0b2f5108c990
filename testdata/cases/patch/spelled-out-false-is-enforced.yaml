about: A manifest says false, and someone turned the setting on.
only: unstructured
create:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: app}
  spec:
    selector:
      matchLabels: {app: app}
    template:
      metadata:
        labels: {app: app}
      spec:
        hostPID: false
        containers:
        - {name: app, image: 'app:1'}
others:
- type: merge
  patch:
    spec:
      template:
        spec: {hostPID: true}
want: change
after: {/spec/template/spec/hostPID: null}
