package schema

import (
	"slices"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// The tables in this file say what struct tags do not. Most map the owner of a rule,
// a struct or a kind, to space-separated field paths. A test checks every name in them.

// ordered lists the keyed lists whose order has a meaning.
var ordered = map[string]string{
	"core/v1.PodSpec":            "containers initContainers ephemeralContainers hostAliases",
	"core/v1.Container":          "env",
	"core/v1.EphemeralContainer": "env",

	"admissionregistration/v1.MutatingWebhookConfiguration":  "webhooks",
	"admissionregistration/v1.ValidatingAdmissionPolicySpec": "variables",
}

// variables lists the ordered lists of environment variables, whose order often has no effect.
var variables = map[string]string{"core/v1.Container": "env", "core/v1.EphemeralContainer": "env"}

// variablesNeedOrder reports whether a variable may refer to an earlier one, or override it.
func variablesNeedOrder(env []jsondoc.Node) bool {
	names := make(map[string]bool, len(env))
	for _, variable := range env {
		name := variable.Get("name").Text()
		if names[name] || strings.Contains(variable.Get("value").Text(), "$(") {
			return true
		}
		names[name] = true
	}
	return false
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
	{owner: "v1 Pod", path: "spec.tolerations", keys: "key operator value effect"},
	// OpenShift appends a pull secret of its own.
	{owner: "core/v1.ServiceAccount", path: "imagePullSecrets", keys: "name"},
}

// sharedBlocks lists the pointer structs whose members stand alone, so that another
// writer's may stay when ours go. Any other goes whole.
var sharedBlocks = []string{
	"core/v1.PodSecurityContext", "core/v1.SecurityContext", "core/v1.Capabilities", "core/v1.SELinuxOptions",
	"core/v1.WindowsSecurityContextOptions", "core/v1.Lifecycle", "core/v1.PodDNSConfig", "core/v1.ResourceRequirements",
	"core/v1.Affinity", "core/v1.NodeAffinity", "core/v1.PodAffinity", "core/v1.PodAntiAffinity",
	"apps/v1.RollingUpdateDeployment", "apps/v1.RollingUpdateDaemonSet", "apps/v1.RollingUpdateStatefulSetStrategy",
	"apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy",
	"autoscaling/v2.HorizontalPodAutoscalerBehavior", "autoscaling/v2.HPAScalingRules",
}

// replicas lists the sizes of workloads.
var replicas = map[string]string{
	"apps/v1.DeploymentSpec":            "replicas",
	"apps/v1.StatefulSetSpec":           "replicas",
	"apps/v1.ReplicaSetSpec":            "replicas",
	"core/v1.ReplicationControllerSpec": "replicas",
}

// picked lists the fields whose value the server, its admission or a built-in controller chooses.
var picked = map[string]string{
	"core/v1.ServiceSpec":               "clusterIP clusterIPs ipFamilies ipFamilyPolicy healthCheckNodePort",
	"core/v1.ServicePort":               "nodePort",
	"core/v1.Endpoints":                 "subsets",
	"core/v1.NamespaceSpec":             "finalizers",
	"core/v1.NodeSpec":                  "podCIDR podCIDRs providerID",
	"core/v1.Taint":                     "timeAdded",
	"core/v1.PersistentVolumeSpec":      "claimRef claimRef.uid claimRef.resourceVersion claimRef.kind claimRef.apiVersion",
	"resource/v1.DeviceTaint":           "timeAdded",
	"autoscaling/v2.HPAScalingRules":    "policies",
	"apiregistration/v1.APIServiceSpec": "caBundle",

	"autoscaling/v2.HorizontalPodAutoscalerSpec":   "metrics",
	"admissionregistration/v1.WebhookClientConfig": "caBundle",
	"apiextensions/v1.WebhookClientConfig":         "caBundle",

	"v1 Pod": "spec.nodeName spec.priorityClassName spec.priority spec.preemptionPolicy spec.overhead spec.imagePullSecrets " +
		"spec.serviceAccount spec.serviceAccountName spec.ephemeralContainers " +
		"spec.containers.ports.hostPort spec.initContainers.ports.hostPort " + keysOf("metadata.annotations", "kubernetes.io/limit-ranger"),
	"v1 PersistentVolumeClaim": "spec.volumeName spec.storageClassName spec.dataSource spec.dataSourceRef " + keysOf("metadata.annotations", "pv.kubernetes.io/bind-completed",
		"pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node", "volume.kubernetes.io/storage-provisioner",
		"volume.beta.kubernetes.io/storage-provisioner"),
	"v1 PersistentVolume": keysOf("metadata.annotations", "pv.kubernetes.io/bound-by-controller"),
	"batch/v1 Job": "spec.selector " + keysOf("spec.selector.matchLabels", jobLabels...) +
		keysOf("metadata.labels", jobLabels...) + keysOf("spec.template.metadata.labels", jobLabels...),
}

var jobLabels = []string{"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"}

// keysOf writes the paths of entries of a map.
func keysOf(path string, keys ...string) (paths string) {
	for _, key := range keys {
		paths += path + jsondoc.MemberStep(key) + " "
	}
	return paths
}

// extended lists the values to which the server adds after defaulting.
var extended = map[string]string{
	"core/v1.ServiceSpec":   "clusterIPs ipFamilies", // the second family of a dual-stack Service
	"core/v1.NamespaceSpec": "finalizers",
	// A Pod's resources are completed from its limits and a LimitRange, and a term's matchLabelKeys are copied into its selector.
	"v1 Pod": "spec.resources spec.containers.resources spec.initContainers.resources " +
		"spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution " +
		"spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution " +
		"spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution " +
		"spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution " +
		"spec.topologySpreadConstraints.labelSelector.matchExpressions",
}

// serverItems lists the keyed lists to which Kubernetes adds items, and tells those by a member.
var serverItems = []struct {
	owner, paths, member string
	matches              func(text string) bool
}{
	{"v1 Pod", "spec.volumes spec.containers.volumeMounts spec.initContainers.volumeMounts", "name", startsWith("kube-api-access-")},
	{"v1 Pod", "spec.tolerations", "key", startsWith("node.kubernetes.io/")},
	{"core/v1.NodeSpec", "taints", "key", startsWith("node.kubernetes.io/")},
	{"meta/v1.ObjectMeta", "finalizers", "", func(name string) bool {
		domain, _, qualified := strings.Cut(name, "/")
		return !qualified || strings.HasSuffix("."+domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io")
	}},
}

func startsWith(prefix string) func(string) bool {
	return func(text string) bool { return strings.HasPrefix(text, prefix) }
}

// ignoredAlways lists the fields that the server sets or clears whatever is sent.
var ignoredAlways = map[string]string{
	"core/v1.PersistentVolumeClaim":                 "apiVersion kind status", // in a StatefulSet's claim templates
	"certificates/v1.CertificateSigningRequestSpec": "username uid groups extra",
	"discovery/v1.Endpoint":                         "deprecatedTopology",

	"v1 ServiceAccount":  "secrets.apiVersion secrets.fieldPath secrets.kind secrets.namespace secrets.resourceVersion secrets.uid",
	"v1 Namespace":       keysOf("metadata.labels", "kubernetes.io/metadata.name"),
	"apps/v1 Deployment": keysOf("metadata.annotations", "deployment.kubernetes.io/revision"), // counters, which an exported manifest still has
	"apps/v1 DaemonSet":  keysOf("metadata.annotations", "deprecated.daemonset.template.generation"),

	// Version 1 shows in annotations what it has no field for. Of those it takes only metrics and behavior as input.
	"autoscaling/v1 HorizontalPodAutoscaler": autoscalerAnnotations("conditions", "current-metrics",
		"scale-down-tolerance", "scale-up-tolerance"),
	"autoscaling/v2 HorizontalPodAutoscaler": autoscalerAnnotations("conditions", "current-metrics",
		"scale-down-tolerance", "scale-up-tolerance", "metrics", "behavior"),
}

func autoscalerAnnotations(names ...string) (paths string) {
	for _, name := range names {
		paths += keysOf("metadata.annotations", "autoscaling.alpha.kubernetes.io/"+name)
	}
	return paths
}

// ignoredSometimes lists the fields that have no effect while a sibling is as given.
var ignoredSometimes = []struct {
	owner, path, sibling string
	when                 func(sibling jsondoc.Node) bool
}{
	{"core/v1.PodSpec", "serviceAccount", "serviceAccountName", func(name jsondoc.Node) bool { return !name.IsBlank() }},
	{"core/v1.ServiceSpec", "sessionAffinityConfig", "sessionAffinity", func(affinity jsondoc.Node) bool { return !affinity.Is(`"ClientIP"`) }},
	{"core/v1.ServiceSpec", "internalTrafficPolicy", "type", func(kind jsondoc.Node) bool { return kind.Is(`"ExternalName"`) }},
	// The control plane overwrites the rules of an aggregated role.
	{"rbac/v1.ClusterRole", "rules", "aggregationRule", jsondoc.Node.Exists},
}

// vanishing lists the pointers whose zero the server does not store.
var vanishing = map[string]string{"apiextensions/v1.CustomResourceConversion": "webhook"}

// following lists the defaults that would go stale when the fields they come from change.
var following = map[string]string{
	"core/v1.Container":                 "imagePullPolicy",
	"core/v1.ImageVolumeSource":         "pullPolicy",
	"core/v1.ReplicationControllerSpec": "selector",
	"networking/v1.NetworkPolicySpec":   "policyTypes",

	"apiextensions/v1.CustomResourceDefinitionNames": "singular listKind",
}

// aliases lists the fields that follow each other.
var aliases = map[string]string{"core/v1.PodSpec": "serviceAccount serviceAccountName"}

// fixed lists the exceptions to following: a Pod's image may change, but not its pull policy.
var fixed = map[string]string{"v1 Pod": "spec.containers.imagePullPolicy spec.initContainers.imagePullPolicy"}

// labelsFromTemplate lists the kinds that, without labels of their own, get their pod template's.
const labelsFromTemplate = "v1 ReplicationController, batch/v1 Job"

func always(jsondoc.Node) bool { return true }

func fieldRules() []rule {
	rules := slices.Concat(
		rulesOf(ordered, func(f *Field) { f.listRules().Ordered = true }),
		rulesOf(variables, func(f *Field) { f.listRules().orderedWhen = variablesNeedOrder }),
		rulesOf(replicas, func(f *Field) { f.Replicas = true }),
		rulesOf(picked, func(f *Field) { f.pickedWhen = always }),
		rulesOf(extended, func(f *Field) { f.Extended = true }),
		rulesOf(ignoredAlways, func(f *Field) { f.ignoredWhen = always }),
		rulesOf(vanishing, func(f *Field) { f.ZeroMayVanish = true }),
		rulesOf(following, func(f *Field) { f.Follows = true }),
		rulesOf(aliases, func(f *Field) { f.Follows, f.Alias = true, true }),
		rulesOf(fixed, func(f *Field) { f.Follows = false }),
		[]rule{
			{"core/v1.ServiceSpec", "clusterIP", func(f *Field) { f.Irremovable = staysHeadless }},
			{"core/v1.ServiceSpec", "clusterIPs", func(f *Field) { f.Irremovable = staysHeadless }},
			{"meta/v1.ObjectMeta", "ownerReferences", func(f *Field) {
				rules := f.listRules()
				rules.StoredOnce, rules.Succeeds = true, sameController
			}},
		})
	for _, row := range listKeys {
		rules = append(rules, rule{row.owner, row.path, func(f *Field) {
			list := f.listRules()
			list.Keys, list.Label, list.EmptyLabelCounts = strings.Fields(row.keys), row.label, row.emptyLabelCounts
		}})
	}
	for _, row := range serverItems {
		rules = append(rules, rulesOf(map[string]string{row.owner: row.paths}, func(f *Field) {
			f.listRules().ServerAdds = func(item jsondoc.Node) bool { return row.matches(item.Get(row.member).Or(item).Text()) }
		})...)
	}
	for _, row := range ignoredSometimes {
		rules = append(rules, rule{row.owner, row.path, func(f *Field) {
			f.ignoredWhen = func(parent jsondoc.Node) bool { return row.when(parent.Get(row.sibling)) }
		}})
	}
	return rules
}

// staysHeadless holds because only a Service that becomes an ExternalName one gives up its cluster IP.
func staysHeadless(address, spec jsondoc.Node) bool {
	return address.First().Or(address).Is(`"None"`) && !spec.Get("type").Is(`"ExternalName"`)
}

// SameOwner reports whether two owner references name one owner, which may have been made anew under another UID.
func SameOwner(a, b jsondoc.Node) bool {
	group := func(ref jsondoc.Node) string { return TypeMeta{APIVersion: ref.Get("apiVersion").Text()}.Group() }
	return group(a) == group(b) && a.Get("kind").Equal(b.Get("kind")) && a.Get("name").Equal(b.Get("name"))
}

// sameController lets a reference to the controller replace its older one, as an object can have only one.
func sameController(a, b jsondoc.Node) bool {
	return IsController(a) && IsController(b) && SameOwner(a, b)
}

// IsController reports whether an owner reference names the object's controller.
func IsController(reference jsondoc.Node) bool { return reference.Get("controller").Is("true") }

// OwnerReferences returns an object's list of owner references, or the zero Node.
func OwnerReferences(object jsondoc.Node) jsondoc.Node {
	return object.At("metadata", "ownerReferences").Only(jsondoc.List)
}

// ControllerOf returns an object's reference to its controller, or the zero Node.
func ControllerOf(object jsondoc.Node) jsondoc.Node {
	for reference := range OwnerReferences(object).Children {
		if IsController(reference) {
			return reference
		}
	}
	return jsondoc.Node{}
}
