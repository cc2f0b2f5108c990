about: The deprecated alias must go too, or the server restores the name from it.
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
        serviceAccountName: a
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
        containers:
        - {name: app, image: 'app:1'}
want: change
after: {/spec/template/spec/serviceAccountName: null}
