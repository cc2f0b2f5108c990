# An ignored value of an adopted object has no entry. So once it is no longer ignored, its refusal is no override.
setup:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, immutable: true, data: {a: theirs}}
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, immutable: true, data: {a: ours}}
  ignore: [data.a]
  want: patched
- {restart: true}
- {again: true, ignore: [data.a], want: unchanged, untouched: true}
- {again: true, want: immutable, untouched: true}
