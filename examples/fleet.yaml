# A library upgrade gave web a twin ReplicaSet, and cart has a real change.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web, namespace: shop, uid: 7f3c2a10-0001}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  strategy:
    blueGreen: {activeService: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - {name: web, image: "web:1.0"}
status:
  currentPodHash: 97c5b565
  stableRS: 97c5b565
  blueGreen: {activeSelector: 97c5b565}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-5f7d6dc49
  namespace: shop
  creationTimestamp: "2026-02-01T09:00:00Z"
  labels: {app: web, rollouts-pod-template-hash: 5f7d6dc49}
  annotations: {rollout.argoproj.io/revision: "1"}
  ownerReferences:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web, uid: 7f3c2a10-0001, controller: true}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web, rollouts-pod-template-hash: 5f7d6dc49}
  template:
    metadata:
      labels: {app: web, rollouts-pod-template-hash: 5f7d6dc49}
    spec:
      containers:
      - {name: web, image: "web:1.0", imagePullPolicy: IfNotPresent}
status: {replicas: 2, availableReplicas: 2}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-97c5b565
  namespace: shop
  creationTimestamp: "2026-02-02T09:00:00Z"
  labels: {app: web, rollouts-pod-template-hash: 97c5b565}
  annotations: {rollout.argoproj.io/revision: "2"}
  ownerReferences:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web, uid: 7f3c2a10-0001, controller: true}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web, rollouts-pod-template-hash: 97c5b565}
  template:
    metadata:
      labels: {app: web, rollouts-pod-template-hash: 97c5b565}
    spec:
      containers:
      - {name: web, image: "web:1.0", imagePullPolicy: IfNotPresent}
status: {replicas: 2, availableReplicas: 2}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: cart, namespace: shop, uid: 7f3c2a10-0002}
spec:
  replicas: 2
  selector:
    matchLabels: {app: cart}
  strategy:
    canary: {}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
      - {name: cart, image: "cart:2.0"}
status:
  currentPodHash: 6b7c8d9f44
  stableRS: 6b7c8d9f44
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: cart-6b7c8d9f44
  namespace: shop
  creationTimestamp: "2026-02-01T09:00:00Z"
  labels: {app: cart, rollouts-pod-template-hash: 6b7c8d9f44}
  annotations: {rollout.argoproj.io/revision: "1"}
  ownerReferences:
  - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: cart, uid: 7f3c2a10-0002, controller: true}
spec:
  replicas: 2
  selector:
    matchLabels: {app: cart, rollouts-pod-template-hash: 6b7c8d9f44}
  template:
    metadata:
      labels: {app: cart, rollouts-pod-template-hash: 6b7c8d9f44}
    spec:
      containers:
      - {name: cart, image: "cart:1.0", imagePullPolicy: IfNotPresent}
status: {replicas: 2, availableReplicas: 2}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  selector: {app: web, rollouts-pod-template-hash: 97c5b565}
  ports: [{port: 80}]
