about: Someone renumbered a named port, and the name cannot be there twice.
create:
  apiVersion: v1
  kind: Service
  metadata: {name: app}
  spec:
    ports:
    - {name: a, port: 80}
others:
- type: json
  patch:
  - {op: replace, path: /spec/ports/0/port, value: 81}
want: change
after: {/spec/ports/0/port: 80, /spec/ports/1: null}
