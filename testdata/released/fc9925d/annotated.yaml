apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"metadata":{"name":"app","namespace":"shop"},"spec":{"selector":{"matchLabels":{"app":"db"}},"template":{"metadata":{"labels":{"app":"db"}},"spec":{"containers":[{"env":[{"name":"KEPT","value":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"},{"name":"DROPPED","value":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}],"image":"db:1","name":"db"}]}}}}'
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
      manager: operator
      operation: Update
      time: "2026-12-31T13:45:30Z"
    name: app
    namespace: shop
    resourceVersion: "215"
    uid: 2c911538-4efe-4e10-a76e-98abcb0d4fa1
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
      banzaicloud.com/last-applied: '{"data":{"DROPPED":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","KEPT":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"},"metadata":{"name":"app","namespace":"shop"}}'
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
      manager: operator
      operation: Update
      time: "2026-12-31T13:45:30Z"
    name: app
    namespace: shop
    resourceVersion: "216"
    uid: 9bcfbbb7-9c16-4eb0-a27c-d726ffca421f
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
      manager: operator
      operation: Update
      time: "2026-12-31T13:45:30Z"
    name: app
    namespace: shop
    resourceVersion: "217"
    uid: a2c63770-1317-44a4-8b62-617169555d7a
  type: Opaque
kind: List
