about: Only the deprecated alias is set, and the stored name would outrank it.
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
        serviceAccount: a
        containers:
        - {name: app, image: 'app:1'}
desired:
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
        serviceAccount: b
        containers:
        - {name: app, image: 'app:1'}
want: change
after: {/spec/template/spec/serviceAccountName: b}
