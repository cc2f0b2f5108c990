apiVersion: apps/v1
data:
  spec:
    spec:
      containers:
      - args:
        - a && b <c>
        image: db:1
        name: db
        resources:
          limits:
            memory: 1Gi
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T13:45:34Z"
  labels:
    controller-revision-hash: tmm92g5bpq
    objectmatcher/owner-uid: 6b50dfa0-d8e0-42c2-b202-cc44db8d4bec
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:labels:
          .: {}
          f:controller-revision-hash: {}
          f:objectmatcher/owner-uid: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"6b50dfa0-d8e0-42c2-b202-cc44db8d4bec"}: {}
      f:revision: {}
    manager: operator
    operation: Update
    time: "2026-12-31T13:45:34Z"
  name: web-tmm92g5bpq
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    blockOwnerDeletion: true
    controller: true
    kind: Deployment
    name: web
    uid: 6b50dfa0-d8e0-42c2-b202-cc44db8d4bec
  resourceVersion: "237"
  uid: be02b029-5a58-4a46-9e17-0dd45744dd61
revision: 1
