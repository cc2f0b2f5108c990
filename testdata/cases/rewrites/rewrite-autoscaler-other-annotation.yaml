about: The server stores any other annotation under that prefix, so a change to one is repaired.
create:
  apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    name: app
    annotations:
      autoscaling.alpha.kubernetes.io/note: 'ours'
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
    maxReplicas: 3
others:
- type: merge
  patch: {metadata: {annotations: {autoscaling.alpha.kubernetes.io/note: theirs}}}
want: change
after:
  /metadata/annotations/autoscaling.alpha.kubernetes.io~1note: ours
