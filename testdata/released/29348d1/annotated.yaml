apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"metadata":{"name":"app","namespace":"shop"},"spec":{"selector":{"matchLabels":{"app":"db"}},"template":{"metadata":{"labels":{"app":"db"}},"spec":{"containers":[{"env":[{"name":"KEPT","value":"redacted635361c48bb9eab1"},{"name":"DROPPED","value":"redacted635361c48bb9eab1"}],"image":"db:1","name":"db"}]}}}}'
    creationTimestamp: "2026-12-31T13:45:34Z"
    generation: 2
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:template:
            f:spec:
              f:containers:
                k:{"name":"db"}:
                  f:env:
                    k:{"name":"THEIRS"}:
                      .: {}
                      f:name: {}
                      f:value: {}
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
                  f:env:
                    .: {}
                    k:{"name":"DROPPED"}:
                      .: {}
                      f:name: {}
                      f:value: {}
                    k:{"name":"KEPT"}:
                      .: {}
                      f:name: {}
                      f:value: {}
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
      manager: operator:banzaicloud.com/last-applied
      operation: Update
      time: "2026-12-31T13:45:34Z"
    name: app
    namespace: shop
    resourceVersion: "243"
    uid: c6c68401-0f81-4570-bed3-de729a2bd209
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
        - env:
          - name: THEIRS
            value: "1"
          - name: KEPT
            value: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
          - name: DROPPED
            value: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
          image: db:1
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
- apiVersion: v1
  data:
    DROPPED: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    KEPT: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    THEIRS: "1"
  kind: ConfigMap
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"data":{"DROPPED":"redacted635361c48bb9eab1","KEPT":"redacted635361c48bb9eab1"},"metadata":{"name":"app","namespace":"shop"}}'
    creationTimestamp: "2026-12-31T13:45:34Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:THEIRS: {}
      manager: admin
      operation: Update
      time: "2026-12-31T13:45:34Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:DROPPED: {}
          f:KEPT: {}
        f:metadata:
          f:annotations:
            .: {}
            f:banzaicloud.com/last-applied: {}
      manager: operator:banzaicloud.com/last-applied
      operation: Update
      time: "2026-12-31T13:45:34Z"
    name: app
    namespace: shop
    resourceVersion: "244"
    uid: 670dd497-099f-4d73-88dc-90b018a2cf59
- apiVersion: v1
  data:
    DROPPED: YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWE=
    KEPT: YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWE=
    THEIRS: MQ==
  kind: Secret
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"data":{"DROPPED":"redacted","KEPT":"redacted"},"metadata":{"name":"app","namespace":"shop"}}'
    creationTimestamp: "2026-12-31T13:45:34Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:THEIRS: {}
      manager: admin
      operation: Update
      time: "2026-12-31T13:45:34Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:DROPPED: {}
          f:KEPT: {}
        f:metadata:
          f:annotations:
            .: {}
            f:banzaicloud.com/last-applied: {}
        f:type: {}
      manager: operator:banzaicloud.com/last-applied
      operation: Update
      time: "2026-12-31T13:45:34Z"
    name: app
    namespace: shop
    resourceVersion: "245"
    uid: 890825a1-3ef7-42a4-9d89-a9ee33ae5a27
  type: Opaque
kind: List
