about: Another writer chose the pull policy that is also the old tag's default. It survives a move to latest, though a default would follow.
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
        - {name: app, image: 'example.com/app:1'}
others:
- type: json
  patch:
  - {op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: Always}
- type: json
  patch:
  - {op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: IfNotPresent}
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
        - {name: app, image: 'example.com/app:latest'}
want: change
after:
  /spec/template/spec/containers/0/image: 'example.com/app:latest'
  /spec/template/spec/containers/0/imagePullPolicy: IfNotPresent
