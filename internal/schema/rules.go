package schema

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// The tables in this file say what struct tags do not. Each maps a struct of
// builtin.txt to space-separated field paths.

// ordered lists the keyed lists whose order has a meaning.
var ordered = map[string]string{
	"core/v1.PodSpec":            "containers initContainers ephemeralContainers hostAliases",
	"core/v1.Container":          "env",
	"core/v1.EphemeralContainer": "env",

	"admissionregistration/v1.MutatingWebhookConfiguration":  "webhooks",
	"admissionregistration/v1.ValidatingAdmissionPolicySpec": "variables",
}

// listKeys gives the lists whose key is not simply their patch merge key.
var listKeys = []struct {
	owner, path, keys string
	label             string
	emptyLabelCounts  bool
}{
	{owner: "core/v1.Container", path: "ports", keys: "containerPort protocol", label: "name"},
	{owner: "core/v1.EphemeralContainer", path: "ports", keys: "containerPort protocol"},
	{owner: "core/v1.ServiceSpec", path: "ports", keys: "port protocol", label: "name", emptyLabelCounts: true},
	{owner: "core/v1.PodSpec", path: "topologySpreadConstraints", keys: "topologyKey whenUnsatisfiable"},
	{owner: "core/v1.ResourceRequirements", path: "claims", keys: "name request"},
	// Admission adds taints and tolerations, and a Pod may never lose a toleration.
	{owner: "core/v1.NodeSpec", path: "taints", keys: "key effect"},
	{owner: "core/v1.Pod", path: "spec.tolerations", keys: "key operator value effect"},
}

// filled lists the fields, pointers aside, whose value the server or a controller picks.
var filled = map[string]string{
	"core/v1.ServiceSpec":               "clusterIP clusterIPs ipFamilies externalTrafficPolicy healthCheckNodePort",
	"core/v1.ServicePort":               "nodePort",
	"core/v1.Endpoints":                 "subsets",
	"core/v1.NamespaceSpec":             "finalizers",
	"core/v1.NodeSpec":                  "podCIDR providerID",
	"core/v1.Taint":                     "timeAdded",
	"core/v1.ServiceAccount":            "imagePullSecrets",
	"core/v1.PersistentVolumeClaim":     "spec.volumeName",
	"core/v1.PersistentVolumeSpec":      "claimRef.uid claimRef.resourceVersion claimRef.kind claimRef.apiVersion",
	"core/v1.Pod":                       "spec.nodeName spec.priorityClassName spec.containers.ports.hostPort spec.initContainers.ports.hostPort",
	"resource/v1.DeviceTaint":           "timeAdded",
	"autoscaling/v2.HPAScalingRules":    "policies",
	"apiregistration/v1.APIServiceSpec": "caBundle",

	"autoscaling/v2.HorizontalPodAutoscalerSpec":     "metrics",
	"admissionregistration/v1.WebhookClientConfig":   "caBundle",
	"apiextensions/v1.WebhookClientConfig":           "caBundle",
	"apiextensions/v1.CustomResourceDefinitionNames": "singular listKind",
}

// extended lists the values to which the server adds after defaulting.
var extended = map[string]string{
	"core/v1.ServiceSpec":   "clusterIPs ipFamilies", // the second family of a dual-stack Service
	"core/v1.NamespaceSpec": "finalizers",
	// A term's matchLabelKeys are copied into its selector.
	"core/v1.Pod": "spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution " +
		"spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution " +
		"spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution " +
		"spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution " +
		"spec.topologySpreadConstraints.labelSelector.matchExpressions",
}

// discarded lists the fields that the server sets whatever is sent.
var discarded = map[string]string{
	"core/v1.PersistentVolumeClaim":                 "apiVersion kind status", // in a StatefulSet's claim templates
	"certificates/v1.CertificateSigningRequestSpec": "username uid groups extra",
}

// following lists the defaults that would go stale when the fields they come from change.
var following = map[string]string{
	"core/v1.PodSpec":                 "serviceAccount serviceAccountName",
	"networking/v1.NetworkPolicySpec": "policyTypes",
}

// oneOfs lists members that exclude each other. A leading "-" names all the others.
var oneOfs = map[string]string{
	"core/v1.Volume":           "-name",
	"core/v1.Probe":            "exec grpc httpGet tcpSocket",
	"core/v1.LifecycleHandler": "-",
	"core/v1.EnvVar":           "value valueFrom",
	"core/v1.EnvVarSource":     "-",
	"core/v1.PodResourceClaim": "resourceClaimName resourceClaimTemplateName",

	"policy/v1.PodDisruptionBudgetSpec":            "minAvailable maxUnavailable",
	"networking/v1.IngressBackend":                 "service resource",
	"networking/v1.ServiceBackendPort":             "name number",
	"admissionregistration/v1.WebhookClientConfig": "url service",
	"admissionregistration/v1.ParamRef":            "name selector",
	"apiextensions/v1.WebhookClientConfig":         "url service",
}

// switches gives, for a member such as type, the paths that only some of its values allow.
var switches = []struct {
	owners, field string
	arms          map[string]string
}{
	{"apps/v1.DeploymentStrategy apps/v1.DaemonSetUpdateStrategy apps/v1.StatefulSetUpdateStrategy", "type",
		map[string]string{"rollingUpdate": "RollingUpdate"}},
	{"core/v1.SeccompProfile core/v1.AppArmorProfile", "type", map[string]string{"localhostProfile": "Localhost"}},
	{"core/v1.ServiceSpec", "sessionAffinity", map[string]string{"sessionAffinityConfig": "ClientIP"}},
	{"core/v1.ServiceSpec", "type", map[string]string{
		"clusterIP clusterIPs ipFamilies ipFamilyPolicy internalTrafficPolicy": "ClusterIP NodePort LoadBalancer",
		"ports[*].nodePort externalTrafficPolicy":                              "NodePort LoadBalancer",
		"allocateLoadBalancerNodePorts healthCheckNodePort":                    "LoadBalancer",
		"loadBalancerClass loadBalancerSourceRanges":                           "LoadBalancer",
		"externalName": "ExternalName",
	}},
	{"apiextensions/v1.CustomResourceConversion", "strategy", map[string]string{"webhook": "Webhook"}},
	{"flowcontrol/v1.PriorityLevelConfigurationSpec", "type", map[string]string{"limited": "Limited", "exempt": "Exempt"}},
	{"flowcontrol/v1.LimitResponse", "type", map[string]string{"queuing": "Queue"}},
}

func always(jsondoc.Node) bool { return true }

func (c *catalog) addRules() {
	set := func(table map[string]string, change func(*Field)) {
		for owner, paths := range table {
			for _, f := range c.edit(owner, paths) {
				change(f)
			}
		}
	}
	// Dotted paths copy structs, so the rules for whole structs come first.
	c.addChoices()
	c.structs["core/v1.PodSpec"].Fields["serviceAccount"].Discarded = func(spec jsondoc.Node) bool {
		return !spec.Get("serviceAccountName").IsBlank()
	}
	c.structs["core/v1.ServiceSpec"].Fields["sessionAffinityConfig"].Discarded = func(spec jsondoc.Node) bool {
		return !spec.Get("sessionAffinity").Is(`"ClientIP"`)
	}
	c.structs["rbac/v1.ClusterRole"].Fields["rules"].Filled = func(role jsondoc.Node) bool {
		return role.Get("aggregationRule").Exists()
	}
	set(ordered, func(f *Field) { f.Type.Ordered = true })
	set(following, func(f *Field) { f.Follows = true })
	set(discarded, func(f *Field) { f.Discarded = always })
	for _, list := range listKeys {
		f := c.edit(list.owner, list.path)[0]
		f.Type = f.Type.clone()
		f.Type.Keys, f.Type.Label, f.Type.EmptyLabelCounts = strings.Fields(list.keys), list.label, list.emptyLabelCounts
	}
	set(filled, func(f *Field) { f.Filled = always })
	set(extended, func(f *Field) { f.Extended = true })
}

func (c *catalog) addChoices() {
	for owner, names := range oneOfs {
		t := c.structs[owner]
		arms := strings.Fields(names)
		if except, ok := strings.CutPrefix(names, "-"); ok {
			arms = nil
			for key := range t.Fields {
				if key != except {
					arms = append(arms, key)
				}
			}
		}
		t.OneOf = arms
	}
	for _, row := range switches {
		s := Switch{Field: row.field}
		for paths, values := range row.arms {
			for path := range strings.FieldsSeq(paths) {
				s.Arms = append(s.Arms, Arm{fieldpath.MustParse(path), strings.Fields(values)})
			}
		}
		for owner := range strings.FieldsSeq(row.owners) {
			c.structs[owner].Switches = append(c.structs[owner].Switches, s)
		}
	}
}
