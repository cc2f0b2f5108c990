about: The server does not store the zero time, which some encoders write for a time that is not set.
create:
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: app}
  spec:
    selector: {matchLabels: {app: app}}
    template:
      metadata: {labels: {app: app}, creationTimestamp: '0001-01-01T00:00:00Z', deletionTimestamp: '0001-01-01T00:00:00Z'}
      spec: {containers: [{name: app, image: app}]}
    volumeClaimTemplates:
    - metadata: {name: data, creationTimestamp: '0001-01-01T00:00:00Z'}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
want: quiet
