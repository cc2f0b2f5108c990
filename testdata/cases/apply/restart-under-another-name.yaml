# Admission pins a tag to a digest, the tag moves, and the operator's binary is renamed. That rolls no pod.
steps:
- {hook: digest1}
- apply:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app}
    spec:
      selector:
        matchLabels: {app: app}
      template:
        metadata:
          labels: {app: app}
        spec:
          containers:
          - {name: app, image: 'example.com/app:1'}
  want: created
  overridden: true
- {again: true, want: unchanged, overridden: true, untouched: true}
- {hook: digest2}
- {restart: true, program: renamed}
- {again: true, want: unchanged, overridden: true, untouched: true}
- apply:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app}
    spec:
      selector:
        matchLabels: {app: app}
      template:
        metadata:
          labels: {app: app}
        spec:
          containers:
          - {name: app, image: 'example.com/app:2'}
  want: patched
  overridden: true
  after: {/spec/template/spec/containers/0/image: 'example.com/app:2@sha256:2222222222222222222222222222222222222222222222222222222222222222'}
- {restart: true}
- {again: true, want: unchanged, overridden: true, untouched: true}
