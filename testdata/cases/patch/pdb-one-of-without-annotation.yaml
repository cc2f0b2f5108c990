about: The other arm goes even when the annotation is lost.
create:
  apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: app}
  spec: {minAvailable: 1}
others:
- type: merge
  patch:
    metadata: {annotations: null}
desired:
  apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: app}
  spec: {maxUnavailable: 1}
want: change
after: {/spec/minAvailable: null, /spec/maxUnavailable: 1}
