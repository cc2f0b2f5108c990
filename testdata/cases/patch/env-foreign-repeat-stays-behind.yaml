about: Another writer repeats a variable, and the operator then moves its own.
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
          - {name: B, value: b}
others:
- type: json
  patch:
  - op: add
    path: /spec/template/spec/containers/0/env/1
    value: {name: A, value: theirs}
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
          - {name: B, value: b}
          - {name: A, value: a}
want: change
after:
  /spec/template/spec/containers/0/env:
  - {name: B, value: b}
  - {name: A, value: a}
  - {name: A, value: theirs}
