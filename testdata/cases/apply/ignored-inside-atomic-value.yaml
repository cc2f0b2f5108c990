# A write to a Service's selector takes all of it over, the ignored key too. That key must not look overridden then.
steps:
- apply: {apiVersion: v1, kind: Service, metadata: {name: app}, spec: {clusterIP: None, selector: {a: ours, b: one}}}
  want: created
- other: {type: merge, patch: {spec: {selector: {a: theirs}}}}
- apply: {apiVersion: v1, kind: Service, metadata: {name: app}, spec: {clusterIP: None, selector: {a: ours, b: two}}}
  ignore: [spec.selector.a]
  want: patched
  after: {/spec/selector: {a: theirs, b: two}}
- {again: true, want: patched, overridden: false, after: {/spec/selector: {a: ours, b: two}}}
