about: An issuer has filled the placeholders of a TLS Secret, which desired still has.
create:
  apiVersion: v1
  kind: Secret
  metadata: {name: web}
  type: kubernetes.io/tls
  data: {tls.crt: '', tls.key: ''}
others:
- type: merge
  manager: issuer
  patch: {data: {tls.crt: Y3J0, tls.key: a2V5}}
want: quiet
