about: Someone chose a strategy that forbids what the operator sets.
create:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: app}
  spec:
    strategy:
      rollingUpdate: {maxSurge: 2}
    selector:
      matchLabels: {app: app}
    template:
      metadata:
        labels: {app: app}
      spec:
        containers:
        - {name: app, image: 'app:1'}
others:
- type: merge
  patch:
    spec:
      strategy: {type: Recreate, rollingUpdate: null}
want: change
after: {/spec/strategy/type: RollingUpdate, /spec/strategy/rollingUpdate/maxSurge: 2}
