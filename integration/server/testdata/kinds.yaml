# One valid object of every stable kind that a client can create. Each leaves as much
# as it can to the server. CERTIFICATE, REQUEST and STUB stand for generated data.
kind: List
template: &template
  metadata: {labels: {app: app}}
  spec: {containers: [{name: app, image: app, ports: [{containerPort: 80}]}]}
once: &once
  spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
workload: &workload {selector: {matchLabels: {app: app}}, template: *template}
claim: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
rules: &rules [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [gadgets]}]
webhooks: &webhooks
- {name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: a, namespace: a}}, rules: *rules}
devices: &devices
  devices:
    requests:
    - {name: a, exactly: {deviceClassName: gpu, tolerations: [{key: a, value: b}]}}
    - {name: b, firstAvailable: [{name: c, deviceClassName: gpu}]}
    config: [{opaque: {driver: gpu.example.com, parameters: {mode: "", tiers: []}}}]
items:
- {apiVersion: v1, kind: ConfigMap, data: {a: ""}, binaryData: {b: AAEC}}
- {apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: 192.0.2.9}, {ip: 192.0.2.1}], ports: [{port: 80}]}]}
- {apiVersion: v1, kind: Event, involvedObject: {kind: Pod, namespace: NAMESPACE}, firstTimestamp: "2026-01-01T02:00:00.5+02:00"}
- {apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Container, max: {cpu: 2000m, memory: 1Gi}, min: {cpu: 0.0001}, default: {cpu: 1}}]}}
- {apiVersion: v1, kind: Namespace, spec: {finalizers: [example.com/a]}}
- {apiVersion: v1, kind: Node, spec: {podCIDR: 10.1.0.0/24, taints: [{key: a, effect: NoExecute}]}}
- {apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1024Mi}, hostPath: {path: /a}}}
- {apiVersion: v1, kind: PersistentVolumeClaim, spec: {<<: *claim, dataSource: {kind: PersistentVolumeClaim, name: a}}}
- apiVersion: v1
  kind: Pod
  metadata: {labels: {app: app}}
  spec:
    hostNetwork: true
    containers: [{name: app, image: app, ports: [{containerPort: 80, hostPort: 0}], resources: {limits: {cpu: 1}}}]
    topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      matchLabelKeys: [app]
      labelSelector: {matchExpressions: [{key: a, operator: Exists}]}
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, matchLabelKeys: [app]}]
- {apiVersion: v1, kind: PodTemplate, template: *template}
- {apiVersion: v1, kind: ReplicationController, spec: {template: *template}}
- {apiVersion: v1, kind: ResourceQuota, spec: {hard: {cpu: 0.5, pods: 0}}}
- {apiVersion: v1, kind: Secret, data: {a: "", b: "YW\nJj"}, stringData: {c: d}}
- {apiVersion: v1, kind: Service, spec: {type: NodePort, clusterIP: "", sessionAffinityConfig: {}, ports: [{port: 80, nodePort: 0}]}}
- {apiVersion: v1, kind: ServiceAccount, secrets: [{name: a}], imagePullSecrets: [{name: b}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingAdmissionPolicy
  spec:
    matchConstraints: {resourceRules: *rules}
    reinvocationPolicy: Never
    mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "remove", path: "/a"}]'}}]
- {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, spec: {policyName: a, matchResources: {resourceRules: *rules}}}
- {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: *webhooks}
- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, spec: {matchConstraints: {resourceRules: *rules}, validations: [{expression: "true"}]}}
- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, spec: {policyName: a, validationActions: [Deny], matchResources: {excludeResourceRules: *rules}}}
- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: *webhooks}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: things.NAMESPACE.example.com}
  spec:
    group: NAMESPACE.example.com
    scope: Cluster
    preserveUnknownFields: false
    names: {kind: Thing, plural: things}
    versions:
    - name: v1
      served: true
      storage: true
      deprecated: false
      additionalPrinterColumns: [{name: A, type: string, jsonPath: .a, priority: 0, description: ""}]
      schema:
        openAPIV3Schema:
          type: object
          required: []
          properties:
            a: {type: array, nullable: false, items: {type: number, description: "", minimum: 0.0}}
            b: {type: object, default: {}, additionalProperties: {type: string, format: ""}}
- {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.a.example.com}, spec: {group: a.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: a, namespace: a}}}
- {apiVersion: apps/v1, kind: ControllerRevision, revision: 0, data: {a: {b: "", c: []}}}
- {apiVersion: apps/v1, kind: DaemonSet, spec: *workload}
- {apiVersion: apps/v1, kind: Deployment, spec: *workload}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: *workload}
- {apiVersion: apps/v1, kind: StatefulSet, spec: {<<: *workload, volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: *claim, status: {}}]}}
- {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec:
    maxReplicas: 2
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
    behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 1}]}}
    metrics: [{type: Pods, pods: {metric: {name: a}, target: {type: AverageValue, averageValue: 1000m}}}]
- {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: {template: *once}}}}
- {apiVersion: batch/v1, kind: Job, spec: {template: *once, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}}
- {apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, spec: {signerName: example.com/a, usages: [client auth], username: a, request: REQUEST}}
- {apiVersion: certificates.k8s.io/v1, kind: ClusterTrustBundle, spec: {trustBundle: CERTIFICATE}}
- apiVersion: certificates.k8s.io/v1
  kind: PodCertificateRequest
  spec: {signerName: example.com/a, podName: a, podUID: a, serviceAccountName: a, serviceAccountUID: a, nodeName: a, nodeUID: a, stubPKCS10Request: STUB}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: "", renewTime: "2026-01-01T02:00:00.000001+02:00"}}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}], ports: [{port: 80}]}
- apiVersion: events.k8s.io/v1
  kind: Event
  eventTime: "2026-01-01T00:00:00.000000Z"
  regarding: {kind: Pod, namespace: NAMESPACE}
  <<: {type: Normal, action: a, reason: a, reportingController: example.com/a, reportingInstance: a}
- apiVersion: flowcontrol.apiserver.k8s.io/v1
  kind: FlowSchema
  spec:
    priorityLevelConfiguration: {name: a}
    rules: [{subjects: [{kind: User, user: {name: a}}], nonResourceRules: [{verbs: [get], nonResourceURLs: [/a]}]}]
- {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}}
- {apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 192.0.2.NUMBER}, spec: {parentRef: {resource: services, name: a}}}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}}
- {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/a, parameters: {kind: A, name: a}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, ingress: [], egress: [{ports: [{port: 53}]}]}}
- {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [10.NUMBER.0.0/24]}}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a, overhead: {podFixed: {cpu: 0.25}}, scheduling: {tolerations: [{operator: Exists}]}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 0, selector: {}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: Group, name: a}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: []}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}, subjects: [{kind: ServiceAccount, name: a, apiGroup: ""}]}
- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, spec: {selectors: [{cel: {expression: "true"}}]}}
- {apiVersion: resource.k8s.io/v1, kind: DeviceTaintRule, spec: {taint: {key: a, effect: NoSchedule}}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, spec: *devices}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: *devices}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  spec:
    driver: gpu.example.com
    allNodes: true
    pool: {name: a, resourceSliceCount: 1}
    devices: [{name: a, capacity: {memory: {value: 1024Mi}}, taints: [{key: a, effect: NoSchedule}]}]
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 0, globalDefault: false}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, spec: {drivers: [{name: a.example.com, nodeID: a}]}}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: a, capacity: 1024Mi}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: a.example.com, parameters: {a: b}}
- {apiVersion: storagemigration.k8s.io/v1, kind: StorageVersionMigration, spec: {resource: {group: "", resource: secrets}}}
