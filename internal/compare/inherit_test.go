package compare

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatIsInheritedFromTheControllersEarlierCode(t *testing.T) {
	const (
		controlled = "metadata: {ownerReferences: [{kind: Site, name: a, uid: u, controller: true}]}, "
		reference  = `f:metadata: {f:ownerReferences: {'k:{"uid":"u"}': {}}}, `

		config, service = "v1 ConfigMap", "v1 Service"
		data, dataA     = "data: {a: x, b: x}", "f:data: {f:a: {}}"

		oldService = "spec: {selector: {old: a}, ports: [{name: web, port: 80}, {name: old, port: 9}], externalIPs: [a]}"
		newService = "spec: {selector: {new: a}, ports: [{name: web, port: 80}]}"
		selector   = "f:selector: {}, "
		ports      = `f:ports: {'k:{"port":80}': {.: {}, f:name: {}}, 'k:{"port":9}': {.: {}, f:name: {}}}, `
		allOfIt    = reference + "f:spec: {" + selector + ports + "f:externalIPs: {}}"
		oldPort    = "spec.ports[port=9,protocol=TCP] "
	)
	applied := func(fields string) writer { return writer{"operator", "Apply", fields} }
	updated := func(fields string) writer { return writer{"operator", "Update", fields} }
	for _, row := range []struct {
		reason, kind, live, desired, last string
		desiredMetadata                   string
		writers                           []writer
		takeover                          []string
		notAsked                          bool
		want                              string
	}{
		{
			reason: "what server-side apply sent and desired has dropped goes, and another writer's field stays",
			kind:   config, live: data, want: "data.a",
			writers: []writer{applied(reference + dataA), {"admin", "Update", "f:data: {f:b: {}}"}},
		},
		{
			reason: "an Update under the same name is another entry",
			kind:   config, live: data, want: "data.a",
			writers: []writer{applied(reference + dataA), updated("f:data: {f:b: {}}")},
		},
		{
			reason: "its items in a list without a schema are not spared as another writer's",
			kind:   "example.com/v1 Gadget", live: "spec: {zones: [a, b]}", desired: "spec: {zones: [a]}", want: "spec.zones",
			writers: []writer{applied(reference + `f:spec: {f:zones: {'v:"a"': {}, 'v:"b"': {}}}`)},
		},
		{
			reason: "WithTakeover adds its managers",
			kind:   config, live: data, takeover: []string{"helm"}, want: "data.a data.b",
			writers: []writer{applied(reference + dataA), {"helm", "Update", "f:data: {f:b: {}}"}},
		},
		{
			reason: "nothing is inherited unless the caller asks",
			kind:   config, live: data, notAsked: true, writers: []writer{applied(reference + dataA)},
		},
		{
			reason: "last-applied outranks it",
			kind:   config, live: data, last: "data: {b: x}", want: "data.b", writers: []writer{applied(reference + dataA)},
		},
		{
			reason: "of two entries that own the reference, either may be a stranger's",
			kind:   config, live: data, writers: []writer{applied(reference + dataA), {"backup", "Apply", reference}},
		},
		{
			reason: "an entry that does not own the reference is a stranger's",
			kind:   config, live: data, writers: []writer{applied(dataA)},
		},
		{reason: "without managedFields nothing is known", kind: config, live: data},
		{
			reason: "a kept child names no controller, and inherits all the same",
			kind:   config, live: data, desiredMetadata: "metadata: {}, ", writers: []writer{applied(reference + dataA)},
			want: "data.a metadata.ownerReferences[uid=u]",
		},
		{
			reason: "an earlier owner of the same name is another controller",
			kind:   config, live: data, writers: []writer{applied(reference + dataA)},
			desiredMetadata: "metadata: {ownerReferences: [{kind: Site, name: a, uid: v, controller: true}]}, ",
			want:            "metadata.ownerReferences[uid=u] metadata.ownerReferences[uid=v]",
		},
		{
			reason: "an Update may have generated its value once",
			kind:   config, live: data, writers: []writer{updated(reference + dataA)},
		},
		{
			reason: "of a Service, an Update leaves us the selector and the ports alone",
			kind:   service, live: oldService, desired: newService, writers: []writer{updated(allOfIt)},
			want: oldPort + "spec.selector.new spec.selector.old",
		},
		{
			reason: "they stay where desired does not give them",
			kind:   service, live: oldService, desired: "spec: {selector: {}}", writers: []writer{updated(allOfIt)},
		},
		{
			reason: "a selector that another writer has changed is not the Update's",
			kind:   service, live: oldService, desired: newService, want: oldPort + "spec.selector.new",
			writers: []writer{updated(reference + "f:spec: {" + ports + "}"), {"argo", "Update", "f:spec: {" + selector + "}"}},
		},
		{
			reason: "the entry into which the server folds old ones holds several writers' work",
			kind:   service, live: oldService, desired: newService, want: "spec.selector.new",
			writers: []writer{{"ancient-changes", "Update", allOfIt}},
		},
		{
			reason: "another group's Service is not meant",
			kind:   "example.com/v1 Service", live: "spec: {selector: {old: a}}", desired: "spec: {selector: {new: a}}",
			writers: []writer{updated(reference + "f:spec: {f:selector: {f:old: {}}}")}, want: "spec.selector.new",
		},
	} {
		t.Run(row.reason, func(t *testing.T) {
			live := object(t, row.kind, controlled+row.live)
			setWriters(t, live, row.writers...)
			if row.last != "" {
				setLastApplied(t, live, object(t, row.kind, row.last))
			}
			desired := object(t, row.kind, cmp.Or(row.desiredMetadata, controlled)+row.desired)
			c := newComparer()
			c.Takeover = row.takeover
			require.Equal(t, row.want, changedPaths(outcomeOf(t, c, live, desired, Call{Inherits: !row.notAsked})))
		})
	}
}

func TestWhatNoTakeoverRemoves(t *testing.T) {
	const (
		metadata = "metadata: {annotations: {restartedAt: now}, labels: {old: a}}"
		owned    = "f:metadata: {f:annotations: {.: {}, f:restartedAt: {}}, f:labels: {.: {}, f:old: {}}}"
		template = "spec: {template: {" + metadata + "}}"
		ownedPod = "f:spec: {f:template: {" + owned + "}}"
		noPod    = "spec: {template: {}}"
	)
	for _, row := range []struct{ reason, kind, live, fields, desired, want string }{
		{"a Secret's key may be the only copy", "v1 Secret", "data: {a: eA==}", "f:data: {.: {}, f:a: {}}", "", ""},
		{"a ConfigMap's goes", "v1 ConfigMap", "data: {a: x}", "f:data: {.: {}, f:a: {}}", "", "data.a"},
		{"the time of a restart stays", "apps/v1 Deployment", template, ownedPod, noPod, "spec.template.metadata.labels.old"},
		{"also in a custom kind", "argoproj.io/v1alpha1 Rollout", template, ownedPod, noPod, "spec.template.metadata.labels"},
		{
			"and deeper down", "batch/v1 CronJob", "spec: {jobTemplate: {" + template + "}}",
			"f:spec: {f:jobTemplate: {" + ownedPod + "}}", "spec: {}", "spec.jobTemplate.spec.template.metadata.labels.old",
		},
		{
			"the object's own annotations go", "apps/v1 Deployment", metadata, owned, "",
			"metadata.annotations.restartedAt metadata.labels.old",
		},
	} {
		t.Run(row.reason, func(t *testing.T) {
			live := object(t, row.kind, row.live)
			setWriters(t, live, writer{"helm", "Update", row.fields})
			c := newComparer()
			c.Takeover = []string{"helm"}
			require.Equal(t, row.want, changedPaths(outcomeOf(t, c, live, object(t, row.kind, row.desired), Call{})))
		})
	}
}
