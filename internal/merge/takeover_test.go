package merge

import (
	"testing"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
)

// Every text is under spec. Former is the FieldsV1 of the manager that we take over from.
func TestWhatIsInheritedFromAFormerManager(t *testing.T) {
	const app = `'k:{"name":"app"}'`
	for reason, row := range map[string]struct{ kind, desired, live, former, want string }{
		"their item, and not someone else's": {
			kind: pod, live: "containers: [{name: app, image: a}, {name: proxy, image: p}]",
			former: "f:containers: {" + app + ": {.: {}, f:name: {}, f:image: {}}}",
			want:   "containers: [{name: app, image: a}]",
		},
		"not the defaults in their write": {
			kind: pod, live: "dnsPolicy: ClusterFirst, hostname: h", former: "f:dnsPolicy: {}, f:hostname: {}",
			want: "hostname: h",
		},
		"their edit of an item that we want, with the item's key": {
			kind: pod, desired: "containers: [{name: app}]",
			live:   "containers: [{name: app, image: a, workingDir: /w}]",
			former: "f:containers: {" + app + ": {f:workingDir: {}}}",
			want:   "containers: [{name: app, workingDir: /w}]",
		},
		"not a sidecar that they only edited": {
			kind: pod, live: "hostname: h, containers: [{name: app, image: a}]",
			former: "f:hostname: {}, f:containers: {" + app + ": {f:image: {}}}", want: "hostname: h",
		},
		"a port with its name, and without its defaulted key": {
			kind: service, live: "ports: [{name: web, port: 80, protocol: TCP}]",
			former: `f:ports: {'k:{"port":80,"protocol":"TCP"}': {.: {}}}`, want: "ports: [{name: web, port: 80}]",
		},
		"all of an atomic map": {
			kind: pod, live: "nodeSelector: {a: b}", former: "f:nodeSelector: {}", want: "nodeSelector: {a: b}",
		},
		"not what admission put in a struct that they sent empty": {
			kind: pod, live: "securityContext: {runAsUser: 1}", former: "f:securityContext: {}",
			want: "securityContext: {}",
		},
	} {
		t.Run(reason, func(t *testing.T) {
			fields := parse(t, "f:spec: {"+row.former+"}")
			tree := ownership.Read([]ownership.Entry{{Manager: "helm", Fields: fields.Raw()}})
			rules := Rules{Root: rootOf(t, row.kind)}
			var w jsondoc.Writer
			rules.AppliedBy(&w, ownership.Named("helm"), tree, withSpec(t, row.desired), withSpec(t, row.live))
			requireSpec(t, row.want, w.Buf)
		})
	}
}
