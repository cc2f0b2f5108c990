# While the template is ignored, the annotation keeps a variable that desired has dropped. So it still goes afterwards.
steps:
- apply:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app}
    spec:
      selector: {matchLabels: {app: app}}
      template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: 'app:1', env: [{name: OLD, value: a}]}]}}
  want: created
- apply:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: app, labels: {a: b}}
    spec:
      selector: {matchLabels: {app: app}}
      template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: 'app:1', env: [{name: NEW, value: b}]}]}}
  ignore: [spec.template]
  want: patched
  after: {/spec/template/spec/containers/0/env: [{name: OLD, value: a}]}
- {again: true, ignore: [spec.template], want: unchanged, untouched: true}
- {again: true, want: patched, after: {/spec/template/spec/containers/0/env: [{name: NEW, value: b}]}}
