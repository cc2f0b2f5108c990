package compare

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

const (
	configMapKind = "v1 ConfigMap"
	secretKind    = "v1 Secret"
	podKind       = "v1 Pod"
	bareKind      = "example.com/v1 Gadget" // which has no schema
)

// object reads an object of a kind such as "v1 Service" from the members of a YAML map.
func object(t *testing.T, kind, members string) *unstructured.Unstructured {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte("{" + members + "}"))
	require.NoError(t, err)
	u := new(unstructured.Unstructured)
	require.NoError(t, utiljson.Unmarshal(text, &u.Object))
	apiVersion, kind, _ := strings.Cut(kind, " ")
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	return u
}

// writer is an entry of managedFields, with the members of its FieldsV1 in YAML.
type writer struct{ name, operation, fields string }

func setWriters(t *testing.T, live *unstructured.Unstructured, writers ...writer) {
	t.Helper()
	var entries []metav1.ManagedFieldsEntry
	for _, w := range writers {
		entry := metav1.ManagedFieldsEntry{Manager: w.name, Operation: metav1.ManagedFieldsOperationType(w.operation)}
		require.NoError(t, yaml.Unmarshal([]byte("{"+w.fields+"}"), &entry.FieldsV1))
		entries = append(entries, entry)
	}
	live.SetManagedFields(entries)
}

func newComparer() *Comparer {
	return &Comparer{Annotation: annotation.Form{Key: annotation.DefaultKey}, Kinds: new(schema.Resolver)}
}

func setLastApplied(t *testing.T, live, last *unstructured.Unstructured) {
	t.Helper()
	text, err := last.MarshalJSON()
	require.NoError(t, err)
	require.NoError(t, newComparer().Annotate(live, text))
}

func outcomeOf(t *testing.T, c *Comparer, live, desired *unstructured.Unstructured, call Call) *Outcome {
	t.Helper()
	read, err := c.Read(desired)
	require.NoError(t, err)
	t.Cleanup(read.Release)
	o, err := read.Compare(live, call)
	require.NoError(t, err)
	return o
}

// changedPaths lists the paths that a write would change, separated by spaces.
func changedPaths(o *Outcome) string {
	var paths []string
	for _, c := range o.Changes() {
		paths = append(paths, c.Path.String())
	}
	return strings.Join(paths, " ")
}

// scene is one comparison. Each object is given as the members of a YAML map. Without last, live has no annotation.
type scene struct {
	kind, last, live, desired string
	// hidden is a path that a filter removes from both objects.
	hidden  string
	writers []writer
	call    Call
}

func (s scene) compare(t *testing.T) *Outcome {
	t.Helper()
	live := object(t, s.kind, s.live)
	if s.last != "" {
		setLastApplied(t, live, object(t, s.kind, s.last))
	}
	if s.writers != nil {
		setWriters(t, live, s.writers...)
	}
	if s.hidden != "" {
		s.call.Filters = append(s.call.Filters, hiding(t, s.hidden))
	}
	return outcomeOf(t, newComparer(), live, object(t, s.kind, s.desired), s.call)
}

// hiding returns a filter that removes a path from both objects.
func hiding(t *testing.T, text string) Filter {
	path, err := fieldpath.Parse(text)
	require.NoError(t, err)
	without := func(object []byte) []byte {
		var w jsondoc.Writer
		fieldpath.Remove(&w, jsondoc.MustParse(object), path)
		return w.Buf
	}
	return func(current, modified []byte) ([]byte, []byte, error) {
		return without(current), without(modified), nil
	}
}

// requireMembers checks the members of an object, apart from its apiVersion, kind and metadata.
func requireMembers(t *testing.T, members string, got node) {
	t.Helper()
	want, err := yaml.YAMLToJSON([]byte("{" + members + "}"))
	require.NoError(t, err)
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		got = with(got, node{}, key)
	}
	require.JSONEq(t, string(want), string(got.Raw()))
}

// lastAppliedOf decodes the annotation of an object.
func lastAppliedOf(t *testing.T, object node) node {
	t.Helper()
	value := object.At("metadata", "annotations", string(annotation.DefaultKey)).Text()
	_, last, err := annotation.Decode(new(jsondoc.Doc), value)
	require.NoError(t, err)
	return last
}

// annotatedWith returns the metadata of an object whose annotation has this very value.
func annotatedWith(value string) string {
	return "metadata: {annotations: {" + string(annotation.DefaultKey) + ": '" + value + "'}}, "
}
