about: Two named ports swap numbers, and each keeps its node port.
create:
  apiVersion: v1
  kind: Service
  metadata: {name: app}
  spec:
    type: NodePort
    ports:
    - {name: a, port: 80}
    - {name: b, port: 81}
others:
- type: json
  patch:
  - {op: replace, path: /spec/ports/0/nodePort, value: 30022}
desired:
  apiVersion: v1
  kind: Service
  metadata: {name: app}
  spec:
    type: NodePort
    ports:
    - {name: a, port: 81}
    - {name: b, port: 80}
want: change
after: {/spec/ports/0/nodePort: 30022, /spec/ports/0/port: 81, /spec/ports/0/targetPort: 81}
