package schema

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
)

// The tables in this file say which members of a struct cannot stand together.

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
