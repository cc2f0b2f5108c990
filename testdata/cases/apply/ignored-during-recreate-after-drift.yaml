# Desired is as last applied, but the create sent another writer's value. That is no override either.
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: app, labels: {tier: ours}}, immutable: true, data: {a: one}}
  want: created
- other: {type: merge, patch: {metadata: {labels: {tier: theirs}}}}
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: app, labels: {tier: ours}}, immutable: true, data: {a: two}}
  recreate: true
  ignore: [metadata.labels.tier]
  want: recreated
  after: {/metadata/labels/tier: theirs}
- {restart: true}
- {again: true, want: patched, overridden: false, after: {/metadata/labels/tier: ours}}
