about: The later copy of a repeated variable changes and stays last.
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
        containers:
        - name: app
          image: app:1
          env:
          - {name: A, value: a}
          - {name: B, value: $(A)}
          - {name: A, value: b}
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
        - name: app
          image: app:1
          env:
          - {name: A, value: a}
          - {name: B, value: $(A)}
          - {name: A, value: c}
want: change
after: {/spec/template/spec/containers/0/env/1/name: B, /spec/template/spec/containers/0/env/2/value: c}
