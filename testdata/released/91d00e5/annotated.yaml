apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"metadata":{"name":"app","namespace":"shop"},"spec":{"selector":{"matchLabels":{"app":"db"}},"template":{"metadata":{"labels":{"app":"db"}},"spec":{"containers":[{"env":[{"name":"KEPT","value":"redacted"},{"name":"DROPPED","value":"redacted"}],"image":"db:1","name":"db"}]}}}}'
    creationTimestamp: "2026-12-31T13:45:30Z"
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
      time: "2026-12-31T13:45:30Z"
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
      time: "2026-12-31T13:45:30Z"
    name: app
    namespace: shop
    resourceVersion: "224"
    uid: 2dc690e6-a2cd-4314-9d49-10e35803589a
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
      banzaicloud.com/last-applied: '{"data":{"DROPPED":"redacted","KEPT":"redacted"},"metadata":{"name":"app","namespace":"shop"}}'
    creationTimestamp: "2026-12-31T13:45:30Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:THEIRS: {}
      manager: admin
      operation: Update
      time: "2026-12-31T13:45:30Z"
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
      time: "2026-12-31T13:45:30Z"
    name: app
    namespace: shop
    resourceVersion: "225"
    uid: 0ed197a4-9c01-4836-9604-b7783b48e0f8
- apiVersion: v1
  data:
    DROPPED: YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWE=
    KEPT: YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWE=
    THEIRS: MQ==
  kind: Secret
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"data":{"DROPPED":"redacted","KEPT":"redacted"},"metadata":{"name":"app","namespace":"shop"}}'
    creationTimestamp: "2026-12-31T13:45:30Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:THEIRS: {}
      manager: admin
      operation: Update
      time: "2026-12-31T13:45:30Z"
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
      time: "2026-12-31T13:45:30Z"
    name: app
    namespace: shop
    resourceVersion: "226"
    uid: 5343164d-2626-4c56-8446-c43077fa7e89
  type: Opaque
kind: List
