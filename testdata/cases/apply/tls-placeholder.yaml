# An issuer made the Secret before our first Apply. Its key outlives that, and a Recreate for another reason.
setup:
- apiVersion: v1
  kind: Secret
  metadata: {name: web}
  type: kubernetes.io/tls
  data: {tls.crt: Y3J0, tls.key: a2V5}
steps:
- apply:
    apiVersion: v1
    kind: Secret
    metadata: {name: web}
    type: kubernetes.io/tls
    data: {tls.crt: '', tls.key: ''}
    immutable: true
  want: patched
  after: {/data/tls.key: a2V5}
- {again: true, want: unchanged, overridden: false, untouched: true}
- apply:
    apiVersion: v1
    kind: Secret
    metadata: {name: web}
    type: kubernetes.io/tls
    data: {tls.crt: '', tls.key: '', note: YQ==}
    immutable: true
  recreate: true
  want: recreated
  after: {/data/tls.key: a2V5, /data/note: YQ==}
- {again: true, want: unchanged, overridden: false, untouched: true}
