apiVersion: v1
items:
- apiVersion: v1
  data:
    a: "1"
  kind: ConfigMap
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"data":{"a":"1"},"metadata":{"annotations":{"example.com/child-of":"Deployment.apps/shop/web"},"labels":{"example.com/child-of":"5baf8d50-a569-4d0a-b47e-80587ac65bb5"},"name":"settings","namespace":"shop","ownerReferences":[{"apiVersion":"apps/v1","blockOwnerDeletion":true,"controller":true,"kind":"Deployment","name":"web","uid":"5baf8d50-a569-4d0a-b47e-80587ac65bb5"}]}}'
      example.com/child-of: Deployment.apps/shop/web
    creationTimestamp: "2026-12-31T13:45:37Z"
    labels:
      example.com/child-of: 5baf8d50-a569-4d0a-b47e-80587ac65bb5
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:a: {}
        f:metadata:
          f:annotations:
            .: {}
            f:banzaicloud.com/last-applied: {}
            f:example.com/child-of: {}
          f:labels:
            .: {}
            f:example.com/child-of: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5baf8d50-a569-4d0a-b47e-80587ac65bb5"}: {}
      manager: operator:banzaicloud.com/last-applied
      operation: Update
      time: "2026-12-31T13:45:37Z"
    name: settings
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 5baf8d50-a569-4d0a-b47e-80587ac65bb5
    resourceVersion: "256"
    uid: 26b1cffd-f206-4ec7-8d4f-12aaf2a63984
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"metadata":{"annotations":{"example.com/child-of":"Deployment.apps/shop/web"},"labels":{"example.com/child-of":"5baf8d50-a569-4d0a-b47e-80587ac65bb5"},"name":"reader"}}'
      example.com/child-of: Deployment.apps/shop/web
    creationTimestamp: "2026-12-31T13:45:37Z"
    labels:
      example.com/child-of: 5baf8d50-a569-4d0a-b47e-80587ac65bb5
    managedFields:
    - apiVersion: rbac.authorization.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:banzaicloud.com/last-applied: {}
            f:example.com/child-of: {}
          f:labels:
            .: {}
            f:example.com/child-of: {}
      manager: operator:banzaicloud.com/last-applied
      operation: Update
      time: "2026-12-31T13:45:37Z"
    name: reader
    resourceVersion: "258"
    uid: 0580d2f9-f8ba-4dec-a854-2f2475a11c79
  rules: null
- apiVersion: v1
  data:
    a: Z2VuZXJhdGVk
  kind: Secret
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"metadata":{"annotations":{"example.com/child-of":"Deployment.apps/shop/web"},"name":"password","namespace":"shop","ownerReferences":[{"apiVersion":"apps/v1","blockOwnerDeletion":true,"controller":true,"kind":"Deployment","name":"web","uid":"5baf8d50-a569-4d0a-b47e-80587ac65bb5"}]},"stringData":{"a":"redacted"}}'
      example.com/child-of: Deployment.apps/shop/web
    creationTimestamp: "2026-12-31T13:45:37Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:a: {}
        f:metadata:
          f:annotations:
            .: {}
            f:banzaicloud.com/last-applied: {}
            f:example.com/child-of: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"5baf8d50-a569-4d0a-b47e-80587ac65bb5"}: {}
        f:type: {}
      manager: operator:banzaicloud.com/last-applied
      operation: Update
      time: "2026-12-31T13:45:37Z"
    name: password
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 5baf8d50-a569-4d0a-b47e-80587ac65bb5
    resourceVersion: "259"
    uid: 5e37071f-8638-4788-beae-f7eee5286223
  type: Opaque
- apiVersion: v1
  data:
    a: Z2VuZXJhdGVk
  kind: Secret
  metadata:
    annotations:
      banzaicloud.com/last-applied: '{"metadata":{"annotations":{"example.com/child-of":"Deployment.apps/shop/web"},"name":"password","namespace":"vault"},"stringData":{"a":"redacted"}}'
      example.com/child-of: Deployment.apps/shop/web
    creationTimestamp: "2026-12-31T13:45:37Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:a: {}
        f:metadata:
          f:annotations:
            .: {}
            f:banzaicloud.com/last-applied: {}
            f:example.com/child-of: {}
        f:type: {}
      manager: operator:banzaicloud.com/last-applied
      operation: Update
      time: "2026-12-31T13:45:37Z"
    name: password
    namespace: vault
    resourceVersion: "261"
    uid: e2e71c9f-f231-4017-9bf7-21dbbc6b2b2b
  type: Opaque
kind: List
