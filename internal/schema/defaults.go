package schema

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// constantDefaults holds the server's fixed defaults up to Kubernetes 1.37, by the
// struct that has them. Tests in integration/ hold the tables in this file against
// the server's own defaulting, and fail for a missing row.
var constantDefaults = map[string]string{
	"core/v1.PodSpec": `{"dnsPolicy":"ClusterFirst","restartPolicy":"Always","schedulerName":"default-scheduler",
		"securityContext":{},"terminationGracePeriodSeconds":30}`,
	"core/v1.PodTemplateSpec":               `{"spec":{}}`,
	"core/v1.PersistentVolumeClaimTemplate": `{"spec":{}}`,
	"core/v1.Container":                     containerDefaults,
	"core/v1.EphemeralContainer":            containerDefaults,
	"core/v1.ContainerPort":                 tcp,
	"core/v1.Probe":                         `{"failureThreshold":3,"periodSeconds":10,"successThreshold":1,"timeoutSeconds":1}`,
	"core/v1.HTTPGetAction":                 `{"path":"/","scheme":"HTTP"}`,
	"core/v1.GRPCAction":                    `{"service":""}`,
	"core/v1.ObjectFieldSelector":           `{"apiVersion":"v1"}`,
	"core/v1.FileKeySelector":               `{"optional":false}`,
	"core/v1.HostPathVolumeSource":          `{"type":""}`,
	"core/v1.SecretVolumeSource":            fileMode,
	"core/v1.ConfigMapVolumeSource":         fileMode,
	"core/v1.DownwardAPIVolumeSource":       fileMode,
	"core/v1.ProjectedVolumeSource":         fileMode,
	"core/v1.ServiceAccountTokenProjection": `{"expirationSeconds":3600}`,
	"core/v1.ISCSIVolumeSource":             iscsi,
	"core/v1.ISCSIPersistentVolumeSource":   iscsi,
	"core/v1.RBDVolumeSource":               rbd,
	"core/v1.RBDPersistentVolumeSource":     rbd,
	"core/v1.ScaleIOVolumeSource":           scaleIO,
	"core/v1.ScaleIOPersistentVolumeSource": scaleIO,
	"core/v1.AzureDiskVolumeSource":         `{"cachingMode":"ReadWrite","fsType":"ext4","kind":"Shared","readOnly":false}`,
	"core/v1.PersistentVolumeClaimSpec":     `{"volumeMode":"Filesystem"}`,
	"core/v1.ServiceSpec":                   `{"sessionAffinity":"None","type":"ClusterIP"}`,
	"core/v1.ServicePort":                   tcp,
	"core/v1.EndpointPort":                  tcp,
	"core/v1.Secret":                        `{"type":"Opaque"}`,
	"core/v1.SessionAffinityConfig":         `{"clientIP":{}}`,
	"core/v1.ClientIPConfig":                `{"timeoutSeconds":10800}`,
	"core/v1.ReplicationControllerSpec":     `{"replicas":1}`,

	"apps/v1.DeploymentStrategy":        rollingUpdate,
	"apps/v1.DaemonSetUpdateStrategy":   rollingUpdate,
	"apps/v1.StatefulSetUpdateStrategy": rollingUpdate,
	"apps/v1.DeploymentSpec":            `{"progressDeadlineSeconds":600,"replicas":1,"revisionHistoryLimit":10}`,
	"apps/v1.DaemonSetSpec":             `{"revisionHistoryLimit":10}`,
	"apps/v1.ReplicaSetSpec":            `{"replicas":1}`,
	"apps/v1.StatefulSetSpec": `{"persistentVolumeClaimRetentionPolicy":{},"podManagementPolicy":"OrderedReady",
		"replicas":1,"revisionHistoryLimit":10}`,

	"apps/v1.RollingUpdateDeployment":                         `{"maxSurge":"25%","maxUnavailable":"25%"}`,
	"apps/v1.RollingUpdateDaemonSet":                          `{"maxSurge":0,"maxUnavailable":1}`,
	"apps/v1.RollingUpdateStatefulSetStrategy":                `{"maxUnavailable":1,"partition":0}`,
	"apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy": `{"whenDeleted":"Retain","whenScaled":"Retain"}`,

	"autoscaling/v1.HorizontalPodAutoscalerSpec":     `{"minReplicas":1,"targetCPUUtilizationPercentage":80}`,
	"autoscaling/v2.HorizontalPodAutoscalerSpec":     `{"minReplicas":1}`,
	"autoscaling/v2.HorizontalPodAutoscalerBehavior": `{"scaleDown":{},"scaleUp":{}}`,
	"autoscaling/v2.HPAScalingRules":                 `{"selectPolicy":"Max"}`,

	"batch/v1.CronJobSpec":                            `{"concurrencyPolicy":"Allow","failedJobsHistoryLimit":1,"successfulJobsHistoryLimit":3,"suspend":false}`,
	"batch/v1.PodFailurePolicyOnPodConditionsPattern": `{"status":"True"}`,

	"admissionregistration/v1.RuleWithOperations":      `{"scope":"*"}`,
	"admissionregistration/v1.NamedRuleWithOperations": `{"scope":"*"}`,
	"admissionregistration/v1.ServiceReference":        https,
	"admissionregistration/v1.MatchResources":          `{` + matchAll + `}`,
	"admissionregistration/v1.ValidatingWebhook":       `{` + matchAll + `,"failurePolicy":"Fail","timeoutSeconds":10}`,
	"admissionregistration/v1.MutatingWebhook":         `{` + matchAll + `,"failurePolicy":"Fail","timeoutSeconds":10,"reinvocationPolicy":"Never"}`,

	"admissionregistration/v1.ValidatingAdmissionPolicySpec": `{"failurePolicy":"Fail"}`,
	"admissionregistration/v1.MutatingAdmissionPolicySpec":   `{"failurePolicy":"Fail"}`,

	"apiextensions/v1.CustomResourceDefinitionSpec": `{"conversion":{}}`,
	"apiextensions/v1.CustomResourceConversion":     `{"strategy":"None"}`,
	"apiextensions/v1.ServiceReference":             https,
	"apiregistration/v1.ServiceReference":           https,

	"flowcontrol/v1.ExemptPriorityLevelConfiguration":  `{"lendablePercent":0,"nominalConcurrencyShares":0}`,
	"flowcontrol/v1.LimitedPriorityLevelConfiguration": `{"lendablePercent":0,"nominalConcurrencyShares":30}`,
	"certificates/v1.PodCertificateRequestSpec":        `{"maxExpirationSeconds":86400}`,
	"networking/v1.IngressClassParametersReference":    `{"scope":"Cluster"}`,

	"discovery/v1.EndpointPort":           `{"name":"",` + protocol + `}`,
	"networking/v1.NetworkPolicyPort":     tcp,
	"rbac/v1.RoleRef":                     `{"apiGroup":"rbac.authorization.k8s.io"}`,
	"flowcontrol/v1.FlowSchemaSpec":       `{"matchingPrecedence":1000}`,
	"flowcontrol/v1.QueuingConfiguration": `{"handSize":8,"queueLengthLimit":50,"queues":64}`,
	"scheduling/v1.PriorityClass":         `{"preemptionPolicy":"PreemptLowerPriority"}`,
	"storage/v1.StorageClass":             `{"reclaimPolicy":"Delete","volumeBindingMode":"Immediate"}`,
	"storage/v1.CSIDriverSpec": `{"attachRequired":true,"fsGroupPolicy":"ReadWriteOnceWithFSType","podInfoOnMount":false,
		"preventPodSchedulingIfMissing":false,"requiresRepublish":false,"seLinuxMount":false,"storageCapacity":false,
		"volumeLifecycleModes":["Persistent"]}`,
	"resource/v1.ExactDeviceRequest": `{"allocationMode":"ExactCount"}`,
	"resource/v1.DeviceSubRequest":   `{"allocationMode":"ExactCount"}`,
	"resource/v1.DeviceToleration":   `{"operator":"Equal"}`,
}

const (
	containerDefaults = `{"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}`
	protocol          = `"` + fieldpath.Protocol + `":"` + fieldpath.DefaultProtocol + `"`
	tcp               = `{` + protocol + `}`
	https             = `{"port":443}`
	matchAll          = `"matchPolicy":"Equivalent","namespaceSelector":{},"objectSelector":{}`
	fileMode          = `{"defaultMode":420}`
	iscsi             = `{"iscsiInterface":"default"}`
	rbd               = `{"keyring":"/etc/ceph/keyring","pool":"rbd","user":"admin"}`
	scaleIO           = `{"fsType":"xfs","storageMode":"ThinProvisioned"}`
	rollingUpdate     = `{"type":"RollingUpdate"}`
)

// computedDefaults holds the defaults that depend on other fields, or on the path to a struct.
func computedDefaults() map[string]map[string]defaulter {
	pull := map[string]defaulter{"imagePullPolicy": pullPolicyOf("image")}
	count := map[string]defaulter{"count": when("allocationMode", literal(`1`), "", "ExactCount")}
	rolling := map[string]defaulter{"rollingUpdate": when("type", jsondoc.EmptyObject, "", "RollingUpdate")}
	return map[string]map[string]defaulter{
		"core/v1.Container":          pull,
		"core/v1.EphemeralContainer": pull,
		"core/v1.ImageVolumeSource":  {"pullPolicy": pullPolicyOf("reference")},
		"core/v1.PodSpec":            {"serviceAccount": copyOf("serviceAccountName"), "serviceAccountName": copyOf("serviceAccount")},
		"core/v1.Volume":             {"emptyDir": emptyDirWithoutSource},
		"core/v1.ServicePort":        {"targetPort": copyOf("port")},
		"core/v1.ServiceSpec": {
			"allocateLoadBalancerNodePorts": when("type", literal(`true`), "LoadBalancer"),
			"externalTrafficPolicy":         constant(literal(`"Cluster"`)),
			"internalTrafficPolicy":         constant(literal(`"Cluster"`)),
			"sessionAffinityConfig":         when("sessionAffinity", jsondoc.EmptyObject, "ClientIP"),
		},
		"core/v1.LimitRangeItem": {
			"default":        containerLimits("default", "max"),
			"defaultRequest": containerLimits("defaultRequest", "default", "max", "min"),
		},
		"core/v1.ReplicationControllerSpec": {"selector": copyOf("template", "metadata", "labels")},

		"apps/v1.DeploymentStrategy":        rolling,
		"apps/v1.DaemonSetUpdateStrategy":   rolling,
		"apps/v1.StatefulSetUpdateStrategy": rolling,
		"networking/v1.NetworkPolicySpec":   {"policyTypes": policyTypes},
		"rbac/v1.Subject":                   {"apiGroup": when("kind", literal(`"rbac.authorization.k8s.io"`), "User", "Group")},
		"resource/v1.ExactDeviceRequest":    count,
		"resource/v1.DeviceSubRequest":      count,

		"autoscaling/v2.HorizontalPodAutoscalerBehavior": {"scaleUp.stabilizationWindowSeconds": constant(literal(`0`))},
		"apiextensions/v1.CustomResourceDefinitionNames": {
			"singular": fromKind(strings.ToLower),
			"listKind": fromKind(func(kind string) string { return kind + "List" }),
		},

		// These hold for a Pod or a Job itself, and not in a template.
		"v1 Pod": {
			"spec.enableServiceLinks":                constant(literal(`true`)),
			"spec.containers.resources.requests":     firstOf("requests", "limits"),
			"spec.initContainers.resources.requests": firstOf("requests", "limits"),
		},
		"batch/v1 Job": {
			"metadata.labels":           templateLabels,
			"spec.backoffLimit":         ifSet("backoffLimitPerIndex", literal(`2147483647`), literal(`6`)),
			"spec.completionMode":       constant(literal(`"NonIndexed"`)),
			"spec.completions":          ifSet("parallelism", jsondoc.Node{}, literal(`1`)),
			"spec.manualSelector":       constant(literal(`false`)),
			"spec.parallelism":          constant(literal(`1`)),
			"spec.podReplacementPolicy": ifSet("podFailurePolicy", literal(`"Failed"`), literal(`"TerminatingOrFailed"`)),
			"spec.suspend":              constant(literal(`false`)),
		},
		"v1 ReplicationController": {"metadata.labels": templateLabels},
		// A VolumeAttachment holds the same struct, without these.
		"v1 PersistentVolume": {
			"spec.persistentVolumeReclaimPolicy": constant(literal(`"Retain"`)),
			"spec.volumeMode":                    constant(literal(`"Filesystem"`)),
		},
	}
}

func defaultRules() (rules []rule) {
	add := func(owner, path string, compute defaulter) {
		rules = append(rules, rule{owner, path, func(f *Field) { f.Default = compute }})
	}
	for owner, text := range constantDefaults {
		values, _ := jsondoc.Parse([]byte(text)) // a test checks that each parses
		for value := range values.Children {
			add(owner, value.Name(), constant(value))
		}
	}
	for owner, fields := range computedDefaults() {
		for path, compute := range fields {
			add(owner, path, compute)
		}
	}
	for _, list := range []string{"containers", "initContainers", "ephemeralContainers"} {
		for _, handler := range []string{"livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"} {
			add("v1 Pod", "spec."+list+"."+handler+".httpGet.protocol", constant(literal(`"HTTP1"`)))
		}
	}
	return rules
}
