about: The defaulted policy types must follow a first egress rule, as on a fresh create.
create:
  apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: app}
  spec:
    podSelector: {}
desired:
  apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: app}
  spec:
    podSelector: {}
    egress:
    - ports:
      - {port: 53}
want: change
after:
  /spec/policyTypes: [Ingress, Egress]
