# The new object was created with the live value, so desired's was never sent. It ships once it is no longer ignored.
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: app, labels: {tier: old}}, immutable: true, data: {a: one}}
  want: created
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: app, labels: {tier: new}}, immutable: true, data: {a: two}}
  recreate: true
  ignore: [metadata.labels.tier]
  want: recreated
  after: {/metadata/labels/tier: old}
- {again: true, ignore: [metadata.labels.tier], want: unchanged, untouched: true}
- {again: true, want: patched, overridden: false, after: {/metadata/labels/tier: new}}
