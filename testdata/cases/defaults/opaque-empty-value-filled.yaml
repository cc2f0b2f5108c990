about: In a Secret of another type an empty value is meant, so what a stranger put there goes.
create:
  apiVersion: v1
  kind: Secret
  metadata: {name: web}
  type: Opaque
  data: {tls.crt: '', tls.key: ''}
others:
- type: merge
  manager: issuer
  patch: {data: {tls.crt: Y3J0, tls.key: a2V5}}
want: change
after:
  /data/tls.key: ''
