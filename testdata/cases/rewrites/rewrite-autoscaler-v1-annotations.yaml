about: An exported version 1 autoscaler has its status in annotations, which the server does not store.
create:
  apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata:
    name: app
    annotations:
      autoscaling.alpha.kubernetes.io/conditions: '[{"type":"AbleToScale","status":"True"}]'
      autoscaling.alpha.kubernetes.io/current-metrics: '[{"type":"Resource","resource":{"name":"cpu","currentAverageValue":"1m"}}]'
      autoscaling.alpha.kubernetes.io/scale-down-tolerance: '0.2'
      autoscaling.alpha.kubernetes.io/scale-up-tolerance: '0.2'
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
    maxReplicas: 3
want: quiet
