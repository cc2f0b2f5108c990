about: Everything that was allocated goes.
create:
  apiVersion: v1
  kind: Service
  metadata: {name: app}
  spec:
    type: LoadBalancer
    externalTrafficPolicy: Local
    ports:
    - {port: 80}
desired:
  apiVersion: v1
  kind: Service
  metadata: {name: app}
  spec:
    type: ExternalName
    externalName: a.example.com
    ports:
    - {port: 80}
want: change
after: {/spec/clusterIP: null, /spec/healthCheckNodePort: null, /spec/ports/0/nodePort: null}
