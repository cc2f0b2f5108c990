about: The order of volumes has no meaning, so a new one restarts no pod.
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
        volumes:
        - {name: a}
        - {name: b}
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
        volumes:
        - {name: b}
        - {name: a}
        containers:
        - {name: app, image: 'app:1'}
want: quiet
