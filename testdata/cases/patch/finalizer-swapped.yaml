about: One finalizer replaces another beside a foreign one.
create:
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: app
    finalizers: [example.com/a]
others:
- type: strategic
  patch:
    metadata:
      finalizers: [example.org/theirs]
desired:
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: app
    finalizers: [example.com/b]
want: change
after:
  /metadata/finalizers: [example.org/theirs, example.com/b]
