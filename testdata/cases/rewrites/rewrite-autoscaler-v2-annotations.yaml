about: The server takes the annotations that stand for fields in version 1 out of a version 2 autoscaler.
create:
  apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    name: app
    annotations:
      autoscaling.alpha.kubernetes.io/conditions: '[{"type":"AbleToScale","status":"True"}]'
      autoscaling.alpha.kubernetes.io/current-metrics: '[{"type":"Resource","resource":{"name":"cpu","currentAverageValue":"1m"}}]'
      autoscaling.alpha.kubernetes.io/scale-down-tolerance: '0.2'
      autoscaling.alpha.kubernetes.io/scale-up-tolerance: '0.2'
      autoscaling.alpha.kubernetes.io/metrics: '[]'
      autoscaling.alpha.kubernetes.io/behavior: '{}'
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
    maxReplicas: 3
want: quiet
