# Built by release 91d00e5 under the hash of Argo Rollouts 1.8. Clusters hold such sets, so never regenerate it.
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  annotations:
    objectmatcher/template: '{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"web:1.0","name":"web"}]}}'
    objectmatcher/template-digest: 1744f333dc8c2c619c2590c6308b7ca9bc7c4f491b58d55721506986216bb225
    rollout.argoproj.io/ephemeral-metadata: '{"labels":{"role":"preview"}}'
    rollout.argoproj.io/revision: "1"
  creationTimestamp: null
  labels:
    app: web
    rollouts-pod-template-hash: 5f7d6dc49
  name: web-5f7d6dc49
  namespace: shop
  ownerReferences:
  - apiVersion: example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: web
    uid: uid
spec:
  replicas: 0
  selector:
    matchLabels:
      app: web
      rollouts-pod-template-hash: 5f7d6dc49
  template:
    metadata:
      creationTimestamp: null
      labels:
        app: web
        role: preview
        rollouts-pod-template-hash: 5f7d6dc49
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: rollouts-pod-template-hash
                operator: In
                values:
                - stable
            namespaces:
            - shop
            topologyKey: kubernetes.io/hostname
      containers:
      - image: web:1.0
        name: web
        resources: {}
status:
  replicas: 0
