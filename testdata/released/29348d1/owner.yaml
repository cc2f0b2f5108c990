apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    example.com/children: '["ClusterRole.rbac.authorization.k8s.io//reader","Secret/vault/password"]'
  creationTimestamp: "2026-12-31T13:45:37Z"
  finalizers:
  - example.com/children
  generation: 3
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:progressDeadlineSeconds: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            .: {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              .: {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"db"}:
                .: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: operator
    operation: Update
    time: "2026-12-31T13:45:37Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:example.com/children: {}
        f:finalizers:
          .: {}
          v:"example.com/children": {}
    manager: operator:banzaicloud.com/last-applied
    operation: Update
    time: "2026-12-31T13:45:37Z"
  name: web
  namespace: shop
  resourceVersion: "260"
  uid: 5baf8d50-a569-4d0a-b47e-80587ac65bb5
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: db
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: db
    spec:
      containers:
      - image: db:1
        imagePullPolicy: IfNotPresent
        name: db
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {}
