# An ignored image keeps its earlier entry. So it is still known for an override afterwards, and the digest stays.
steps:
- {hook: digest1}
- apply: &app
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app}
    spec:
      selector: {matchLabels: {app: app}}
      template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: 'app:1'}]}}
  want: created
- {hook: digest2}
- apply: {<<: *app, metadata: {name: app, labels: {a: b}}}
  ignore: ['spec.template.spec.containers[*].image']
  want: patched
- {restart: true}
- {again: true, want: unchanged, overridden: true, untouched: true}
