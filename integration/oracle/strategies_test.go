package oracle

import (
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kube-aggregator/pkg/registry/apiservice"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apps/controllerrevision"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/certificates/certificates"
	"k8s.io/kubernetes/pkg/registry/certificates/clustertrustbundle"
	"k8s.io/kubernetes/pkg/registry/certificates/podcertificaterequest"
	"k8s.io/kubernetes/pkg/registry/coordination/lease"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/endpoint"
	"k8s.io/kubernetes/pkg/registry/core/event"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/node"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/podtemplate"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/discovery/endpointslice"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/flowschema"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/prioritylevelconfiguration"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/ingressclass"
	"k8s.io/kubernetes/pkg/registry/networking/ipaddress"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/networking/servicecidr"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
	"k8s.io/kubernetes/pkg/registry/resource/deviceclass"
	"k8s.io/kubernetes/pkg/registry/resource/devicetaintrule"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaim"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaimtemplate"
	"k8s.io/kubernetes/pkg/registry/resource/resourceslice"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattachment"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattributesclass"
	"k8s.io/kubernetes/pkg/registry/storagemigration/storagemigration"
)

// neverStored lists the kinds that are only questions or commands to the server.
var neverStored = []string{
	"Binding", "ComponentStatus", "Eviction", "LocalSubjectAccessReview", "RangeAllocation",
	"Scale", "SelfSubjectAccessReview", "SelfSubjectReview", "SelfSubjectRulesReview", "SubjectAccessReview",
	"TokenRequest", "TokenReview",
}

// strategies holds what the server does to a new object of each kind. The nil arguments serve validation only.
var strategies = map[string]rest.RESTCreateStrategy{
	"APIService":                       apiservice.NewStrategy(legacyscheme.Scheme),
	"CustomResourceDefinition":         customresourcedefinition.NewStrategy(legacyscheme.Scheme),
	"CSIDriver":                        csidriver.Strategy,
	"CSINode":                          csinode.Strategy,
	"CSIStorageCapacity":               csistoragecapacity.Strategy,
	"CertificateSigningRequest":        certificates.Strategy,
	"ClusterRole":                      clusterrole.Strategy,
	"ClusterRoleBinding":               clusterrolebinding.Strategy,
	"ClusterTrustBundle":               clustertrustbundle.Strategy,
	"ConfigMap":                        configmap.Strategy,
	"ControllerRevision":               controllerrevision.Strategy,
	"CronJob":                          cronjob.Strategy,
	"DaemonSet":                        daemonset.Strategy,
	"Deployment":                       deployment.Strategy,
	"DeviceClass":                      deviceclass.Strategy,
	"DeviceTaintRule":                  devicetaintrule.Strategy,
	"EndpointSlice":                    endpointslice.Strategy,
	"Endpoints":                        endpoint.Strategy,
	"Event":                            event.Strategy,
	"FlowSchema":                       flowschema.Strategy,
	"HorizontalPodAutoscaler":          horizontalpodautoscaler.Strategy,
	"IPAddress":                        ipaddress.Strategy,
	"Ingress":                          ingress.Strategy,
	"IngressClass":                     ingressclass.Strategy,
	"Job":                              job.Strategy,
	"Lease":                            lease.Strategy,
	"LimitRange":                       limitrange.Strategy,
	"MutatingAdmissionPolicy":          mutatingadmissionpolicy.NewStrategy(nil, nil),
	"MutatingAdmissionPolicyBinding":   mutatingadmissionpolicybinding.NewStrategy(nil, nil, nil),
	"MutatingWebhookConfiguration":     mutatingwebhookconfiguration.Strategy,
	"Namespace":                        namespace.Strategy,
	"NetworkPolicy":                    networkpolicy.Strategy,
	"Node":                             node.Strategy,
	"PersistentVolume":                 persistentvolume.Strategy,
	"PersistentVolumeClaim":            persistentvolumeclaim.Strategy,
	"Pod":                              pod.Strategy,
	"PodCertificateRequest":            podcertificaterequest.NewStrategy(),
	"PodDisruptionBudget":              poddisruptionbudget.Strategy,
	"PodTemplate":                      podtemplate.Strategy,
	"PriorityClass":                    priorityclass.Strategy,
	"PriorityLevelConfiguration":       prioritylevelconfiguration.Strategy,
	"ReplicaSet":                       replicaset.Strategy,
	"ReplicationController":            replicationcontroller.Strategy,
	"ResourceClaim":                    resourceclaim.NewStrategy(nil, nil),
	"ResourceClaimTemplate":            resourceclaimtemplate.NewStrategy(nil),
	"ResourceQuota":                    resourcequota.Strategy,
	"ResourceSlice":                    resourceslice.Strategy,
	"Role":                             role.Strategy,
	"RoleBinding":                      rolebinding.Strategy,
	"RuntimeClass":                     runtimeclass.Strategy,
	"Secret":                           secret.Strategy,
	"Service":                          service.Strategy,
	"ServiceAccount":                   serviceaccount.Strategy,
	"ServiceCIDR":                      servicecidr.Strategy,
	"StatefulSet":                      statefulset.Strategy,
	"StorageClass":                     storageclass.Strategy,
	"StorageVersionMigration":          storagemigration.Strategy,
	"ValidatingAdmissionPolicy":        validatingadmissionpolicy.NewStrategy(nil, nil),
	"ValidatingAdmissionPolicyBinding": &validatingadmissionpolicybinding.Strategy,
	"ValidatingWebhookConfiguration":   validatingwebhookconfiguration.Strategy,
	"VolumeAttachment":                 volumeattachment.Strategy,
	"VolumeAttributesClass":            volumeattributesclass.Strategy,
}
