package merge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

func parse(t testing.TB, text string) node {
	converted, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	n, err := new(jsondoc.Doc).ParseWithNulls(converted)
	require.NoError(t, err)
	return n
}

// witness counts how often it is asked.
type witness struct {
	tree  *ownership.Tree
	asked int
}

func (w *witness) Owners() *ownership.Tree { w.asked++; return w.tree }

const gadgetCRD = `{spec: {group: a.b, names: {kind: Gadget}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {
  backup: {required: [bucket], properties: {bucket: {}, note: {}}}, tls: {properties: {cert: {}, note: {}, mode: {default: strict}}}}}}}}}]}}`

func rootOf(t testing.TB, kind string) *schema.Root {
	kinds := new(schema.Resolver)
	require.NoError(t, kinds.AddCRD(parse(t, gadgetCRD)))
	apiVersion, kind, _ := strings.Cut(kind, " ")
	id := schema.Identity{TypeMeta: schema.TypeMeta{APIVersion: apiVersion, Kind: kind}}
	root, err := kinds.Resolve(id, id)
	require.NoError(t, err)
	return root
}

// In each row we applied last under spec, and now want an empty spec. Owners gives each manager's FieldsV1 under spec.
func TestWhatBecomesOfWhatDesiredDropped(t *testing.T) {
	type owners = map[string]string
	const pod, gadget, bare = "v1 Pod", "a.b/v1 Gadget", "a.b/v1 Unknown"
	for reason, row := range map[string]struct {
		kind, last, live, want string
		owners                 owners
	}{
		"a value goes, whoever changed it":           {bare, "a: 1", "a: 2", "", owners{"other": "f:a: {}"}},
		"but not one changed through a subresource":  {bare, "a: 1", "a: 2", "a: 2", owners{"scale": "f:a: {}"}},
		"a placeholder that another filled stays":    {bare, "a: ''", "a: x", "a: x", owners{"other": "f:a: {}"}},
		"also when nothing says who did":             {bare, "a: []", "a: [x]", "a: [x]", nil},
		"one that our own write filled goes":         {bare, "a: ''", "a: x", "", owners{"us": "f:a: {}"}},
		"and so does one that is still empty":        {bare, "a: ''", "a: ''", "", owners{"us": "f:a: {}"}},
		"an injected caBundle stays":                 {bare, "caBundle: Cg==", "caBundle: eA==", "caBundle: eA==", owners{"other": "f:caBundle: {}"}},
		"replicas stay without managedFields":        {"apps/v1 StatefulSet", "replicas: 3", "replicas: 0", "replicas: 0", nil},
		"as does a size that replaced our 0":         {"v1 ReplicationController", "replicas: 0", "replicas: 4", "replicas: 4", nil},
		"a block takes its defaults with it":         {bare, "b: {a: 1}", "b: {a: 1, d: 2}", "", owners{"us": "f:b: {f:a: {}, f:d: {}}"}},
		"also those under our earlier name":          {bare, "b: {a: 1}", "b: {a: 2, d: 2}", "", owners{"old:key": "f:b: {f:d: {}}", "other": "f:b: {f:a: {}}"}},
		"without managedFields they stay":            {bare, "b: {a: 1}", "b: {a: 1, d: 2}", "b: {d: 2}", nil},
		"malformed managedFields count as none":      {bare, "b: {a: 1}", "b: {a: 1, d: 2}", "b: {d: 2}", owners{"us": "f:b: {f:a: {}, f:d: 1}"}},
		"another writer's member stays":              {bare, "b: {a: 1}", "b: {a: 1, d: 2, t: 3}", "b: {t: 3}", owners{"us": "f:b: {f:a: {}, f:d: {}}", "other": "f:b: {f:t: {}}"}},
		"also in an entry that was folded with ours": {bare, "b: {a: 1}", "b: {a: 1, t: 3}", "b: {t: 3}", owners{"ancient-changes": "f:b: {f:a: {}, f:t: {}}"}},
		"without a schema, so does nobody's":         {bare, "b: {a: 1}", "b: {a: 1, u: 2}", "b: {u: 2}", owners{"us": "f:b: {f:a: {}}"}},
		"with a schema, nobody's goes":               {gadget, "tls: {cert: a}", "tls: {cert: a, note: b}", "", owners{"us": "f:tls: {f:cert: {}}"}},
		"a default is nobody's work":                 {gadget, "tls: {cert: a}", "tls: {cert: a, mode: strict}", "", owners{"us": "f:tls: {f:cert: {}}", "other": "f:tls: {f:mode: {}}"}},
		"a block needs a member with a value":        {bare, "b: {a: 1}", "b: {a: 1, t: {}}", "", owners{"us": "f:b: {f:a: {}}", "other": "f:b: {f:t: {}}"}},
		"and the members that it requires":           {gadget, "backup: {bucket: a}", "backup: {bucket: a, note: b}", "", owners{"us": "f:backup: {f:bucket: {}}", "other": "f:backup: {f:note: {}}"}},
		"an atomic block goes whole":                 {bare, "b: {a: 1}", "b: {a: 1, t: 2}", "", owners{"other": "f:b: {}"}},
		"labels are no block":                        {bare, "labels: {a: x}", "labels: {a: x, b: x}", "labels: {b: x}", owners{"us": "f:labels: {f:a: {}, f:b: {}}"}},
		"a block inside a block goes by its own way": {pod, "securityContext: {seccompProfile: {type: Localhost}}", "securityContext: {runAsUser: 1, seccompProfile: {type: Localhost, localhostProfile: p}}", "securityContext: {runAsUser: 1}", owners{"us": "f:securityContext: {f:seccompProfile: {f:type: {}}}", "other": "f:securityContext: {f:runAsUser: {}, f:seccompProfile: {f:localhostProfile: {}}}"}},
		"a null goes":                {bare, "a: null", "a: null", "", nil},
		"a value in its place stays": {bare, "a: null", "a: 1", "a: 1", nil},
	} {
		t.Run(reason, func(t *testing.T) {
			root := rootOf(t, row.kind)
			spec := func(text string) node { return parse(t, "spec: {"+text+"}") }
			var entries []ownership.Entry
			for manager, fields := range row.owners {
				entry := ownership.Entry{Manager: manager, Operation: "Update", Fields: parse(t, "f:spec: {"+fields+"}").Raw()}
				if manager == "scale" {
					entry.Subresource = manager
				}
				entries = append(entries, entry)
			}
			seen := &witness{tree: ownership.Read(entries)}
			if seen.tree != nil {
				seen.tree.Recognise(root.Type, "key", spec(row.last), spec(row.live), "us")
			}
			var w jsondoc.Writer
			Rules{Root: root}.Merge(&w, spec(row.last), spec(""), spec(row.live), seen)
			require.Equal(t, string(spec(row.want).Raw()), string(w.Buf))
		})
	}
}

func TestManagedFieldsAreNotReadUnlessSomethingWasDropped(t *testing.T) {
	applied, seen := parse(t, "spec: {replicas: 1, template: {spec: {containers: [{name: a, image: 'a:1'}]}}}"), new(witness)
	live := parse(t, "spec: {replicas: 2, paused: true, template: {spec: {containers: [{name: a, image: 'a:2', imagePullPolicy: IfNotPresent}, {name: b}]}}}")
	Rules{Root: schema.KindNamed("apps/v1", "Deployment")}.Merge(new(jsondoc.Writer), applied, applied, live, seen)
	require.Zero(t, seen.asked)
}
