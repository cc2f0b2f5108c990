apiVersion: apps/v1
data:
  statefulSet: db
kind: ControllerRevision
metadata:
  creationTimestamp: "2026-12-31T13:45:31Z"
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:revision: {}
    manager: operator:banzaicloud.com/last-applied
    operation: Update
    time: "2026-12-31T13:45:31Z"
  name: db-size-7bdc25d1
  namespace: shop
  resourceVersion: "232"
  uid: 1d0b4ec0-37ee-42e2-8b1e-113d4468d5d7
revision: 7
