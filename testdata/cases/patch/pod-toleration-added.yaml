about: A Pod may never lose the tolerations that admission gave it.
create:
  apiVersion: v1
  kind: Pod
  metadata: {name: app}
  spec:
    containers:
    - {name: app, image: 'app:1'}
    tolerations:
    - {key: a, operator: Exists}
desired:
  apiVersion: v1
  kind: Pod
  metadata: {name: app}
  spec:
    containers:
    - {name: app, image: 'app:1'}
    tolerations:
    - {key: a, operator: Exists}
    - {key: b, operator: Exists}
want: change
after: {/spec/tolerations/1/key: b, /spec/tolerations/3/operator: Exists}
