# Two owners each apply the object with a reference of their own. Both stay, until an operator lists all and drops one.
steps:
- apply:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: shared
      ownerReferences:
      - {apiVersion: example.com/v1, kind: Site, name: a, uid: a}
    data: {a: x}
  want: created
- apply:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: shared
      ownerReferences:
      - {apiVersion: example.com/v1, kind: Site, name: b, uid: b}
    data: {a: x}
  want: patched
  after: {/metadata/ownerReferences/0/name: b, /metadata/ownerReferences/1/name: a}
- apply:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: shared
      ownerReferences:
      - {apiVersion: example.com/v1, kind: Site, name: a, uid: a}
    data: {a: x}
  want: unchanged
  untouched: true
- apply:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: shared
      ownerReferences:
      - {apiVersion: example.com/v1, kind: Site, name: b, uid: b}
    data: {a: x}
  want: unchanged
  untouched: true
- apply:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: shared
      ownerReferences:
      - {apiVersion: example.com/v1, kind: Site, name: a, uid: a}
      - {apiVersion: example.com/v1, kind: Site, name: b, uid: b}
    data: {a: x}
  want: patched
  after: {/metadata/ownerReferences/0/name: b, /metadata/ownerReferences/1/name: a}
- apply:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: shared
      ownerReferences:
      - {apiVersion: example.com/v1, kind: Site, name: b, uid: b}
    data: {a: x}
  want: patched
  after: {/metadata/ownerReferences/0/name: b, /metadata/ownerReferences/1: null}
