about: A strategic patch of the list would pull the two ports numbered 53 together.
create:
  apiVersion: v1
  kind: Service
  metadata: {name: app}
  spec:
    ports:
    - {name: a, port: 53}
    - {name: b, port: 9}
desired:
  apiVersion: v1
  kind: Service
  metadata: {name: app}
  spec:
    ports:
    - {name: a, port: 53}
    - {name: b, port: 9}
    - {name: c, port: 53, protocol: UDP}
want: change
after: {/spec/ports/1/name: b, /spec/ports/2/name: c}
