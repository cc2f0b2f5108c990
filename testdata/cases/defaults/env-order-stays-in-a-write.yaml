about: The variables come in another order, and one has a new value. The write keeps the stored order.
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
          image: example.com/app:1
          env:
          - {name: HOST, value: db}
          - {name: PORT, value: '5432'}
          - {name: MODE, value: fast}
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
          image: example.com/app:1
          env:
          - {name: MODE, value: safe}
          - {name: HOST, value: db}
          - {name: PORT, value: '5432'}
want: change
after:
  /spec/template/spec/containers/0/env/0/name: HOST
  /spec/template/spec/containers/0/env/2/value: safe
