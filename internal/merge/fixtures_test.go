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

const (
	pod        = "v1 Pod"
	service    = "v1 Service"
	deployment = "apps/v1 Deployment"
	gadget     = "a.b/v1 Gadget"  // which has gadgetCRD
	bare       = "a.b/v1 Unknown" // which has no schema
)

const gadgetCRD = `{spec: {group: a.b, names: {kind: Gadget}, versions: [{name: v1, schema: {openAPIV3Schema: {
  properties: {spec: {properties: {
    backup: {required: [bucket], properties: {bucket: {}, note: {}}},
    tls: {properties: {cert: {}, note: {}, mode: {default: strict}}},
    limit: {nullable: true},
    steps: {type: array, items: {properties: {run: {}, note: {}, shell: {default: sh}}}}
  }}}}}}]}}`

func parse(t testing.TB, text string) node {
	converted, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	n, err := new(jsondoc.Doc).ParseWithNulls(converted)
	require.NoError(t, err)
	return n
}

// withSpec returns an object whose spec has these members.
func withSpec(t testing.TB, members string) node { return parse(t, "spec: {"+members+"}") }

func requireSpec(t testing.TB, members string, written []byte) {
	t.Helper()
	require.Equal(t, string(withSpec(t, members).Raw()), string(written))
}

func rootOf(t testing.TB, kind string) *schema.Root {
	kinds := new(schema.Resolver)
	require.NoError(t, kinds.AddCRD(parse(t, gadgetCRD)))
	apiVersion, kind, _ := strings.Cut(kind, " ")
	id := schema.Identity{TypeMeta: schema.TypeMeta{APIVersion: apiVersion, Kind: kind}}
	root, err := kinds.Resolve(id, id)
	require.NoError(t, err)
	return root
}

// witness gives the merge its managedFields, and counts how often it is asked.
type witness struct {
	tree  *ownership.Tree
	asked int
}

func (w *witness) Owners() *ownership.Tree { w.asked++; return w.tree }

// owners gives each manager's FieldsV1 under spec. The caller is "us", and "scale" writes through that subresource.
type owners map[string]string

// mergeRow is one merge. Each document is given as the members of its spec.
type mergeRow struct {
	reason, kind              string
	last, desired, live, want string
	owners                    owners
	// rules need no Root.
	rules Rules
}

func (row mergeRow) check(t *testing.T) {
	rules := row.rules
	rules.Root = rootOf(t, row.kind)
	last, live := withSpec(t, row.last), withSpec(t, row.live)
	var entries []ownership.Entry
	for manager, fields := range row.owners {
		entry := ownership.Entry{Manager: manager, Operation: "Update", Fields: parse(t, "f:spec: {"+fields+"}").Raw()}
		if manager == "scale" {
			entry.Subresource = manager
		}
		entries = append(entries, entry)
	}
	tree := ownership.Read(entries)
	if tree != nil {
		tree.Recognise(rules.Root.Type, "key", last, live, "us")
	}
	var w jsondoc.Writer
	rules.Merge(&w, last, withSpec(t, row.desired), live, &witness{tree: tree})
	requireSpec(t, row.want, w.Buf)
}

func checkMerges(t *testing.T, rows []mergeRow) {
	for _, row := range rows {
		t.Run(row.reason, row.check)
	}
}
