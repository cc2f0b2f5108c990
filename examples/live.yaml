# What the cluster holds: the server's defaults, an autoscaler's replica count and an
# injected sidecar, none of which calls for a write.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  resourceVersion: "4821"
  generation: 3
  annotations:
    deployment.kubernetes.io/revision: "2"
    banzaicloud.com/last-applied: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","namespace":"shop"},"spec":{"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"env":[{"name":"LOG_LEVEL","value":"debug"}],"image":"example.com/web:1.0","name":"web","ports":[{"containerPort":8080,"name":"http"}],"resources":{"limits":{"cpu":"2000m","memory":"1024Mi"}}}]}}}}'
spec:
  replicas: 5
  progressDeadlineSeconds: 600
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: web}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1.0
        imagePullPolicy: IfNotPresent
        env:
        - {name: LOG_LEVEL, value: debug}
        ports:
        - {name: http, containerPort: 8080, protocol: TCP}
        resources:
          limits: {cpu: "2", memory: 1Gi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      - name: proxy
        image: example.com/proxy:3.2
        imagePullPolicy: IfNotPresent
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {observedGeneration: 3, replicas: 5, readyReplicas: 5, availableReplicas: 5}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
  resourceVersion: "4790"
  annotations:
    banzaicloud.com/last-applied: '{"apiVersion":"v1","kind":"Service","metadata":{"name":"web","namespace":"shop"},"spec":{"ports":[{"name":"http","port":80,"targetPort":"http"}],"selector":{"app":"web"}}}'
spec:
  type: ClusterIP
  clusterIP: 10.0.14.7
  clusterIPs: [10.0.14.7]
  internalTrafficPolicy: Cluster
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  selector: {app: web}
  sessionAffinity: None
  ports:
  - {name: http, port: 80, protocol: TCP, targetPort: http}
status:
  loadBalancer: {}
