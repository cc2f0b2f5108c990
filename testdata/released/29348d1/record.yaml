apiVersion: apps/v1
data:
  object:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      annotations:
        banzaicloud.com/last-applied: '{"metadata":{"name":"db","namespace":"shop"},"spec":{"selector":{"matchLabels":{"app":"db"}},"serviceName":"","template":{"metadata":{"labels":{"app":"db"}},"spec":{"containers":[{"image":"db:1","name":"db"}]}},"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}]}}'
      creationTimestamp: "2026-12-31T13:45:34Z"
      generation: 2
      managedFields:
      - apiVersion: apps/v1
        fieldsType: FieldsV1
        fieldsV1:
          f:spec:
            f:replicas: {}
            f:template:
              f:metadata:
                f:annotations:
                  .: {}
                  f:restartedAt: {}
        manager: admin
        operation: Update
        time: "2026-12-31T13:45:34Z"
      - apiVersion: apps/v1
        fieldsType: FieldsV1
        fieldsV1:
          f:metadata:
            f:annotations:
              .: {}
              f:banzaicloud.com/last-applied: {}
          f:spec:
            f:persistentVolumeClaimRetentionPolicy:
              .: {}
              f:whenDeleted: {}
              f:whenScaled: {}
            f:podManagementPolicy: {}
            f:revisionHistoryLimit: {}
            f:selector: {}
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
            f:updateStrategy:
              f:rollingUpdate:
                .: {}
                f:maxUnavailable: {}
                f:partition: {}
              f:type: {}
            f:volumeClaimTemplates: {}
        manager: operator:banzaicloud.com/last-applied
        operation: Update
        time: "2026-12-31T13:45:34Z"
      name: db
      namespace: shop
      resourceVersion: "250"
      uid: aab4777b-cc0e-4765-903b-e439b7321280
    spec:
      persistentVolumeClaimRetentionPolicy:
        whenDeleted: Retain
        whenScaled: Retain
      podManagementPolicy: OrderedReady
      replicas: 7
      revisionHistoryLimit: 10
      selector:
        matchLabels:
          app: db
      serviceName: ""
      template:
        metadata:
          annotations:
            restartedAt: now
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
      updateStrategy:
        rollingUpdate:
          maxUnavailable: 1
          partition: 0
        type: RollingUpdate
      volumeClaimTemplates:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data
        spec:
          accessModes:
          - ReadWriteOnce
          resources:
            requests:
              storage: 1Gi
          volumeMode: Filesystem
        status:
          phase: Pending
    status:
      availableReplicas: 0
      replicas: 0
  statefulSet: db
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T13:45:34Z"
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:revision: {}
    manager: operator:banzaicloud.com/last-applied
    operation: Update
    time: "2026-12-31T13:45:34Z"
  name: db-size-7bdc25d1
  namespace: shop
  resourceVersion: "251"
  uid: 63a4d62b-a8fb-4568-81c1-774d7277ece8
revision: 7
