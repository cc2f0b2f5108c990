package noop

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// row is one question. Sent and live are members of the object, or of the place that its test names. Live is sent unless given.
// Ours and others are the paths in an entry of managedFields, with spaces between them and slashes within.
type row struct {
	reason       string
	sent, live   string
	ours, others string
	skips        bool
}

const skips, sends = true, false

func parse(t *testing.T, text string) jsondoc.Node {
	converted, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err, text)
	node, err := new(jsondoc.Doc).ParseWithNulls(converted)
	require.NoError(t, err)
	return node
}

func entry(t *testing.T, manager, apiVersion, under, paths string) ownership.Entry {
	fields := map[string]any{}
	for path := range strings.FieldsSeq(paths) {
		at := fields
		for step := range strings.SplitSeq(under+path, "/") {
			if step != "." && !strings.Contains(step, ":") {
				step = "f:" + step
			}
			if at[step] == nil {
				at[step] = map[string]any{}
			}
			at = at[step].(map[string]any)
		}
	}
	text, err := json.Marshal(fields)
	require.NoError(t, err)
	return ownership.Entry{Manager: manager, Operation: "Apply", APIVersion: apiVersion, Fields: text}
}

const gadgets = `{spec: {group: example.com, names: {kind: Gadget}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {
	status: {type: object}, spec: {properties: {
	size: {format: quantity}, note: {type: string}, free: {x-kubernetes-preserve-unknown-fields: true},
	whole: {x-kubernetes-map-type: atomic, properties: {a: {type: string}, b: {default: 1}}},
	each: {additionalProperties: {x-kubernetes-map-type: atomic, properties: {a: {type: string}}}},
	tags: {x-kubernetes-list-type: set, items: {type: string}},
	ports: {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [number, kind], items: {properties: {number: {}, kind: {default: tcp}}}}}}}}}}]}}`

// question builds a row's request for a kind such as "v1 Service". Under is a path that ends in a slash, or empty.
func question(t *testing.T, kind, under string, r row) Apply {
	apiVersion, name, _ := strings.Cut(kind, " ")
	object := func(members string) jsondoc.Node {
		steps := strings.FieldsFunc(under, func(r rune) bool { return r == '/' })
		members = strings.Join(append(steps, members), ": {") + strings.Repeat("}", len(steps))
		whole := parse(t, "{apiVersion: "+apiVersion+", kind: "+name+", "+members+"}")
		return jsondoc.With(whole, whole.At("metadata", "name").Or(parse(t, "app")).Raw(), "metadata", "name")
	}
	resolver, like := new(schema.Resolver), new(unstructured.Unstructured)
	require.NoError(t, resolver.AddCRD(parse(t, gadgets)))
	like.SetAPIVersion(apiVersion)
	like.SetKind(name)
	a := Apply{Manager: "us", Body: object(r.sent), Live: object(cmp.Or(r.live, r.sent)), Root: resolver.RootOf(like), Linked: schema.Any}
	for manager, paths := range map[string]string{"us": r.ours, "them": r.others} {
		if paths != "" {
			a.Entries = append(a.Entries, entry(t, manager, apiVersion, under, paths))
		}
	}
	return a
}

func check(t *testing.T, kind, under string, rows []row) {
	for _, r := range rows {
		t.Run(r.reason, func(t *testing.T) { require.Equal(t, r.skips, question(t, kind, under, r).ChangesNothing()) })
	}
}

const deployment, podSpec = "apps/v1 Deployment", "spec/template/spec/"

func TestTheFieldsMustBeExactlyOurs(t *testing.T) {
	check(t, deployment, "spec/", []row{
		{"the same again", "replicas: 2", "", "replicas", "", skips},
		{"others' fields and defaults are not ours to mind", "replicas: 2", "replicas: 2, paused: true", "replicas", "paused", skips},
		{"a value differs", "replicas: 2", "replicas: 3", "replicas", "", sends},
		{"a dropped field would be pruned", "replicas: 2", "replicas: 2, paused: true", "replicas paused", "", sends},
		{"an equal value would become ours too", "replicas: 2, paused: true", "", "replicas", "paused", sends},
		{"an empty struct is owned itself", "strategy: {}", "strategy: {type: Recreate}", "strategy", "strategy/type", skips},
		{"an empty struct would become ours", "replicas: 2, strategy: {}", "", "replicas", "", sends},
		{"a struct with members is not owned itself", "strategy: {type: Recreate}", "", "strategy/. strategy/type", "", sends},
		{"without entries nothing is known", "replicas: 2", "", "", "", sends},
	})
	check(t, deployment, "", []row{
		{"the server drops a status", "spec: {replicas: 2}, status: {replicas: 0}", "spec: {replicas: 2}, status: {replicas: 2}", "spec/replicas", "", skips},
		{"but may refuse it first", "spec: {replicas: 2}, status: {bogus: 1}", "spec: {replicas: 2}, status: {replicas: 2}", "spec/replicas", "", sends},
		{"and a time too", "metadata: {creationTimestamp: bad}", "metadata: {creationTimestamp: x}", "", "spec/paused", sends},
		{"a null time is nobody's", "metadata: {creationTimestamp: null}", "metadata: {creationTimestamp: x}", "", "spec/paused", skips},
		{"an empty map is not stored", "metadata: {labels: {}}", "metadata: {}", "metadata/labels", "", skips},
		{"an empty label is stored", "metadata: {labels: {a: ''}}", "metadata: {}", "metadata/labels/a", "", sends},
		{"managedFields in a body are an error", "metadata: {managedFields: [{}]}", "", "", "spec/paused", sends},
	})
	check(t, "v1 ConfigMap", "", []row{{"a kind without a status refuses one", "data: {a: b}, status: {}", "data: {a: b}", "data/a", "", sends}})
}

func TestWhatIsAtomicComesFromTheSchema(t *testing.T) {
	check(t, deployment, podSpec, []row{
		{"an empty atomic map replaces the stored one", "nodeSelector: {}", "nodeSelector: {a: b}", "nodeSelector", "", sends},
		{"an empty granular map does not, under an entry of the same shape", "overhead: {}", "overhead: {a: '1'}", "overhead", "", skips},
		{"an atomic map loses a member", "nodeSelector: {a: b}", "nodeSelector: {a: b, c: d}", "nodeSelector", "", sends},
		{"an atomic list loses an item", "tolerations: [{key: a}]", "tolerations: [{key: a}, {key: b}]", "tolerations", "", sends},
		{"a keyed list may have atomic items", "imagePullSecrets: [{name: a}]", "", `imagePullSecrets/k:{"name":"a"}`, "", skips},
		{"a field that is newer than the tables may be atomic", "novel: {}", "novel: {a: b}", "novel", "", sends},
	})
	check(t, "v1 Service", "spec/", []row{
		{"a selector is atomic, though not to the merge", "selector: {a: b}", "selector: {a: b, c: d}", "selector", "", sends},
	})
}

func TestKeyedItemsAreStoredOnceAndInOurOrder(t *testing.T) {
	const sent, ours = "volumes: [{name: a}, {name: b}]", `volumes/k:{"name":"a"}/. volumes/k:{"name":"a"}/name volumes/k:{"name":"b"}/. volumes/k:{"name":"b"}/name`
	check(t, deployment, podSpec, []row{
		{"others' items may stand between", sent, "volumes: [{name: x}, {name: a}, {name: z}, {name: b}]", ours, "", skips},
		{"an apply restores the order", sent, "volumes: [{name: b}, {name: a}]", ours, "", sends},
		{"an apply folds a repeated item", sent, "volumes: [{name: a}, {name: b}, {name: b}]", ours, "", sends},
		{"an item is missing", sent, "volumes: [{name: a}]", ours, "", sends},
		{"a dropped item would be pruned", "volumes: [{name: a}]", sent, ours, "", sends},
		{"a body that repeats an item is refused", "volumes: [{name: a}, {name: b}, {name: b}]", sent, ours, "", sends},
		{"an item without a key is refused, though one with a null was not", "imagePullSecrets: [{}]", "", `imagePullSecrets/k:{"name":null}`, "", sends},
		{"an empty list owns nothing", "volumes: [], hostPID: true", sent + ", hostPID: true", "hostPID", ours, skips},
	})
	const port = `ports/k:{"port":80,"protocol":"TCP"}/`
	check(t, "v1 Service", "spec/", []row{
		{"a missing key takes its default", "ports: [{port: 80}]", "ports: [{port: 80, protocol: TCP}]", port + ". " + port + "port", "", skips},
		{"an empty key makes another item", "ports: [{port: 80, protocol: ''}]", "ports: [{port: 80, protocol: TCP}]", port + ". " + port + "port " + port + "protocol", "", sends},
	})
	check(t, deployment, "metadata/", []row{
		{"a set's items are their own keys", "finalizers: [a]", "finalizers: [x, a]", `finalizers/v:"a"`, "", skips},
	})
}

func TestOnlyKnownDefaultsExplainWhatIsStored(t *testing.T) {
	check(t, "networking.k8s.io/v1 NetworkPolicy", "spec/", []row{
		{"a default inside an atomic list", "egress: [{ports: [{port: 1}]}]", "egress: [{ports: [{port: 1, protocol: TCP}]}]", "egress", "", skips},
		{"another value there is from an earlier body", "egress: [{ports: [{port: 1}]}]", "egress: [{ports: [{port: 1, protocol: UDP}]}]", "egress", "", sends},
		{"an empty list is not stored", "egress: [{to: []}]", "egress: [{}]", "egress", "", skips},
		{"an empty pointer is", "egress: [{to: [{podSelector: {}}]}]", "egress: [{to: [{}]}]", "egress", "", sends},
		{"and is no missing one", "egress: [{to: [{}]}]", "egress: [{to: [{podSelector: {}}]}]", "egress", "", sends},
	})
	const port = `ports/k:{"port":80,"protocol":"TCP"}/`
	const target = port + ". " + port + "port " + port + "targetPort"
	check(t, "v1 Service", "spec/", []row{
		{"a zero takes its default", "ports: [{port: 80, targetPort: 0}]", "ports: [{port: 80, targetPort: 80}]", target, "", skips},
		{"a zero undoes an earlier value", "ports: [{port: 80, targetPort: 0}]", "ports: [{port: 80, targetPort: 81}]", target, "", sends},
		{"what the server picks is not foreseen", "clusterIP: ''", "clusterIP: 10.0.0.1", "clusterIP", "", sends},
		{"defaulting a type may default its siblings", "type: ''", "type: ClusterIP", "type", "", sends},
		{"not every type has this default", "externalTrafficPolicy: ''", "externalTrafficPolicy: Cluster", "externalTrafficPolicy", "", sends},
	})
	check(t, "batch/v1 Job", "spec/", []row{{"this default brings another", "parallelism: null", "parallelism: 1", "parallelism", "", sends}})
	check(t, deployment, podSpec, []row{
		{"a false is not stored", "hostPID: false", "priority: 1", "hostPID", "", skips},
		{"unless it is a pointer's", "hostUsers: false", "priority: 1", "hostUsers", "", sends},
		{"a null removes", "priority: null", "priority: 1", "priority", "", sends},
		{"a default must follow from the body too", "serviceAccount: '', serviceAccountName: ''", "serviceAccount: a, serviceAccountName: a",
			"serviceAccount serviceAccountName", "", sends},
	})
	check(t, "certificates.k8s.io/v1 CertificateSigningRequest", "spec/", []row{
		{"empty bytes are no null", "request: null", "request: ''", "request", "", sends},
	})
	check(t, "storage.k8s.io/v1 VolumeAttachment", "spec/source/inlineVolumeSpec/", []row{
		{"a struct has its defaults in one kind alone", "volumeMode: null", "volumeMode: Filesystem", "volumeMode", "", sends},
	})
	const stamped = "volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeMode: Filesystem}, status: {phase: "
	check(t, "apps/v1 StatefulSet", "spec/", []row{
		{"the server stamps a claim template", "volumeClaimTemplates: [{status: {}}]", stamped + "Pending}}]", "volumeClaimTemplates", "", skips},
		{"the merge ignores this, and an apply does not", "volumeClaimTemplates: [{}]", stamped + "Bound}}]", "volumeClaimTemplates", "", sends},
	})
}

func TestQuantitiesCompareBySpelling(t *testing.T) {
	check(t, "v1 ResourceQuota", "spec/hard/", []row{
		{"the server tidies this one", "a: 1024Mi", "a: 1Gi", "a", "", skips},
		{"and a number", "a: 0.5", "a: 500m", "a", "", skips},
		{"but keeps this spelling of the same amount", "a: 1073741824", "a: 1Gi", "a", "", sends},
	})
}

func TestASharedValueMatchesToTheLetter(t *testing.T) {
	check(t, "v1 ResourceQuota", "spec/hard/", []row{
		{"an equal value stays shared", "a: 1Gi", "", "a", "a", skips},
		{"another spelling is a conflict", "a: 1024Mi", "a: 1Gi", "a", "a", sends},
	})
	check(t, deployment, podSpec, []row{
		{"so is a zero that is not stored", "hostPID: false", "priority: 1", "hostPID", "hostPID", sends},
		{"and an empty map that is not", "overhead: {}", "priority: 1", "overhead", "overhead", sends},
		{"and a null, which not every server writes", "priority: null", "", "priority", "priority", sends},
	})
}

func TestStringDataIsStoredUnderData(t *testing.T) {
	check(t, "v1 Secret", "", []row{
		{"it is stored", "stringData: {a: b}", "data: {a: Yg==}", "stringData/a", "", skips},
		{"a writer of data takes nothing from our entry", "stringData: {a: b}", "data: {a: Yw==}", "stringData/a", "data/a", sends},
		{"nor does one who removes it", "stringData: {a: ''}", "data: {}", "stringData/a", "", sends},
		{"the server never has it to the letter", "stringData: {a: b}", "data: {a: Yg==}", "stringData/a", "stringData/a", sends},
		{"nor the map that another manager applied empty", "stringData: {a: b}", "data: {a: Yg==}", "stringData/a", "stringData", sends},
	})
}

func TestCustomKindsGoByTheirCRD(t *testing.T) {
	const port = `ports/k:{"kind":"tcp","number":1}/`
	check(t, "example.com/v1 Gadget", "spec/", []row{
		{"a default inside an atomic value", "whole: {a: x}", "whole: {a: x, b: 1}", "whole", "", skips},
		{"an atomic value loses a member", "whole: {}", "whole: {a: x, b: 1}", "whole", "", sends},
		{"so does an atomic entry of a map", "each: {k: {}}", "each: {k: {a: x}}", "each/k", "", sends},
		{"a quantity is only text", "size: 1024Mi", "size: 1Gi", "size", "", sends},
		{"a zero is stored", "note: ''", "size: 1", "note", "", sends},
		{"a free-form object is owned itself, and member by member", "free: {a: {b: 1}}", "free: {a: {b: 1, c: 2}}", "free/a/. free/a/b", "", skips},
		{"keys are sorted and defaulted", "ports: [{number: 1}]", "ports: [{number: 1, kind: tcp}]", port + ". " + port + "number", "", skips},
		{"an empty list is stored", "tags: [], note: a", "note: a", "note", "", sends},
	})
	check(t, "example.com/v1 Gadget", "", []row{
		{"a status without a subresource is a field", "status: {a: 1}", "status: {a: 2}", "status/a", "", sends},
	})
	check(t, "example.com/v1 Unknown", "spec/", []row{{"without a schema nothing is known", "note: a", "", "note", "", sends}})
}

func TestWhatIsAlwaysSent(t *testing.T) {
	check(t, deployment, "metadata/", []row{
		{"the object's own names", "uid: a, namespace: b", "", "", "labels", skips},
		{"a namespace that the kind does not have", "namespace: b", "uid: a", "", "labels", skips},
		{"a resourceVersion", "resourceVersion: '1'", "", "", "labels", sends},
		{"a terminating object", "uid: a", "uid: a, deletionTimestamp: x", "", "labels", sends},
		{"another UID", "uid: a", "uid: b", "", "labels", sends},
		{"another name", "name: a", "name: b", "", "labels", sends},
		{"another namespace", "namespace: a", "namespace: b", "", "labels", sends},
	})
	for reason, spoil := range map[string]func(*Apply){
		"a body without its kind":     func(a *Apply) { a.Body = jsondoc.With(a.Body, nil, "kind") },
		"a body that is not JSON":     func(a *Apply) { a.Body = jsondoc.Node{} },
		"an entry in another version": func(a *Apply) { a.Entries[0].APIVersion = "apps/v2" },
		"an entry from an Update":     func(a *Apply) { a.Entries[0].Operation = "Update" },
		"an entry for a subresource":  func(a *Apply) { a.Entries[0].Subresource = "scale" },
		"a malformed entry": func(a *Apply) {
			a.Entries = append(a.Entries, ownership.Entry{APIVersion: "apps/v1", Fields: []byte("[")})
		},
		"kubectl's annotation, which the server rewrites": func(a *Apply) {
			a.Manager, a.Entries[0].Manager = "kubectl", "kubectl"
			a.Live = jsondoc.With(a.Live, []byte(`"x"`), "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
		},
	} {
		a := question(t, deployment, "spec/", row{sent: "replicas: 2", ours: "replicas"})
		require.True(t, a.ChangesNothing())
		spoil(&a)
		require.False(t, a.ChangesNothing(), reason)
	}
}

func TestAGoTypeProvesNothingAboutWhatItLacks(t *testing.T) {
	type olderType struct {
		Metadata struct{} `json:"metadata"`
		Spec     struct {
			Replicas *int   `json:"replicas"`
			Note     string `json:"note"`
			Selector struct {
				MatchLabels map[string]string `json:"matchLabels"`
			} `json:"selector"`
		} `json:"spec"`
	}
	for kind, rows := range map[string][]row{
		deployment: {
			{"it has this field", "replicas: 2", "", "replicas", "", skips},
			{"it would not show a true", "paused: false", "replicas: 2", "paused", "", sends},
			{"nor expressions that an earlier body had", "selector: {matchLabels: {a: b}}", "", "selector", "", sends},
		},
		"example.com/v1 Gadget": {{"a custom kind's is never believed", "note: a", "", "note", "", sends}},
	} {
		for _, r := range rows {
			a := question(t, kind, "spec/", r)
			require.True(t, a.ChangesNothing(), r.reason)
			a.Linked = schema.Linked(reflect.TypeFor[olderType]())
			require.Equal(t, r.skips, a.ChangesNothing(), r.reason)
		}
	}
}
