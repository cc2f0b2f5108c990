package schema

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// constantDefaults holds the server's fixed defaults up to Kubernetes 1.37. It is
// complete for pod templates and for everything inside an unkeyed list. Tests in
// integration/ hold it against the server's own defaulting.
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
	"core/v1.PersistentVolumeSpec":          `{"persistentVolumeReclaimPolicy":"Retain"}`,
	"core/v1.ServiceSpec":                   `{"sessionAffinity":"None","type":"ClusterIP"}`,
	"core/v1.ServicePort":                   tcp,
	"core/v1.EndpointPort":                  tcp,
	"core/v1.Secret":                        `{"type":"Opaque"}`,

	"apps/v1.DeploymentStrategy":        rollingUpdate,
	"apps/v1.DaemonSetUpdateStrategy":   rollingUpdate,
	"apps/v1.StatefulSetUpdateStrategy": rollingUpdate,
	"apps/v1.StatefulSetSpec":           `{"podManagementPolicy":"OrderedReady"}`,

	"apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy": `{"whenDeleted":"Retain","whenScaled":"Retain"}`,

	"batch/v1.CronJobSpec":                            `{"concurrencyPolicy":"Allow"}`,
	"batch/v1.PodFailurePolicyOnPodConditionsPattern": `{"status":"True"}`,

	"admissionregistration/v1.RuleWithOperations":      `{"scope":"*"}`,
	"admissionregistration/v1.NamedRuleWithOperations": `{"scope":"*"}`,
	"apiextensions/v1.CustomResourceConversion":        `{"strategy":"None"}`,

	"discovery/v1.EndpointPort":           `{"name":"","protocol":"TCP"}`,
	"networking/v1.NetworkPolicyPort":     tcp,
	"rbac/v1.RoleRef":                     `{"apiGroup":"rbac.authorization.k8s.io"}`,
	"flowcontrol/v1.FlowSchemaSpec":       `{"matchingPrecedence":1000}`,
	"flowcontrol/v1.QueuingConfiguration": `{"handSize":8,"queueLengthLimit":50,"queues":64}`,
	"storage/v1.CSIDriverSpec":            `{"volumeLifecycleModes":["Persistent"]}`,
	"resource/v1.ExactDeviceRequest":      `{"allocationMode":"ExactCount"}`,
	"resource/v1.DeviceSubRequest":        `{"allocationMode":"ExactCount"}`,
	"resource/v1.DeviceToleration":        `{"operator":"Equal"}`,
}

const (
	containerDefaults = `{"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}`
	tcp               = `{"protocol":"TCP"}`
	fileMode          = `{"defaultMode":420}`
	iscsi             = `{"iscsiInterface":"default"}`
	rbd               = `{"keyring":"/etc/ceph/keyring","pool":"rbd","user":"admin"}`
	scaleIO           = `{"fsType":"xfs","storageMode":"ThinProvisioned"}`
	rollingUpdate     = `{"type":"RollingUpdate"}`
)

type defaulter = func(parent jsondoc.Node) jsondoc.Node

// computedDefaults holds the defaults that depend on other fields.
func computedDefaults() map[string]map[string]defaulter {
	pull := map[string]defaulter{"imagePullPolicy": pullPolicyOf("image")}
	count := map[string]defaulter{"count": when("allocationMode", literal(`1`), "", "ExactCount")}
	return map[string]map[string]defaulter{
		"core/v1.Container":          pull,
		"core/v1.EphemeralContainer": pull,
		"core/v1.ImageVolumeSource":  {"pullPolicy": pullPolicyOf("reference")},
		"core/v1.PodSpec":            {"serviceAccount": copyOf("serviceAccountName"), "serviceAccountName": copyOf("serviceAccount")},
		"core/v1.Volume":             {"emptyDir": emptyDirWithoutSource},
		"core/v1.ServicePort":        {"targetPort": copyOf("port")},
		"core/v1.LimitRangeItem": {
			"default":        containerLimits("default", "max"),
			"defaultRequest": containerLimits("defaultRequest", "default", "max", "min"),
		},
		"networking/v1.NetworkPolicySpec": {"policyTypes": policyTypes},
		"rbac/v1.Subject":                 {"apiGroup": when("kind", literal(`"rbac.authorization.k8s.io"`), "User", "Group")},
		"resource/v1.ExactDeviceRequest":  count,
		"resource/v1.DeviceSubRequest":    count,
	}
}

func (c *catalog) addDefaults() {
	for name, text := range constantDefaults {
		values, _ := jsondoc.Parse([]byte(text))
		for value := range values.Children {
			c.structs[name].Fields[value.Name()].Default = constant(value)
		}
	}
	for name, fields := range computedDefaults() {
		for key, compute := range fields {
			c.structs[name].Fields[key].Default = compute
		}
	}
	for _, t := range c.structs {
		t.listDefaults()
	}
}

func literal(text string) jsondoc.Node { return jsondoc.MustParse([]byte(text)) }

func constant(value jsondoc.Node) defaulter {
	return func(jsondoc.Node) jsondoc.Node { return value }
}

// when gives value while the sibling key holds one of the texts.
func when(key string, value jsondoc.Node, texts ...string) defaulter {
	return func(parent jsondoc.Node) jsondoc.Node {
		if slices.Contains(texts, parent.Get(key).Text()) {
			return value
		}
		return jsondoc.Node{}
	}
}

func copyOf(key string) defaulter {
	return func(parent jsondoc.Node) jsondoc.Node {
		if value := parent.Get(key); !value.IsBlank() {
			return value
		}
		return jsondoc.Node{}
	}
}

var (
	emptyObject      = literal(`{}`)
	ingressOnly      = literal(`["Ingress"]`)
	ingressAndEgress = literal(`["Ingress","Egress"]`)
)

func emptyDirWithoutSource(volume jsondoc.Node) jsondoc.Node {
	for m := range volume.Children {
		if string(m.Key()) != "name" {
			return jsondoc.Node{}
		}
	}
	return emptyObject
}

func policyTypes(spec jsondoc.Node) jsondoc.Node {
	if spec.Get("egress").First().Exists() {
		return ingressAndEgress
	}
	return ingressOnly
}

// containerLimits takes each resource from the first of the sibling maps that has it.
func containerLimits(keys ...string) defaulter {
	return func(item jsondoc.Node) jsondoc.Node {
		if !item.Get("type").Is(`"Container"`) {
			return jsondoc.Node{}
		}
		all := emptyObject
		for _, key := range keys {
			var w jsondoc.Writer
			w.Open('{')
			for j := jsondoc.NewJoin(all, item.Get(key)); j.Next(); {
				if j.A.Exists() {
					j.B = j.A
				}
				w.Member(j.B)
			}
			w.Close('}')
			all = jsondoc.MustParse(w.Buf)
		}
		return all
	}
}
