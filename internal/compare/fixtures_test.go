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
	"github.com/objectmatcher/objectmatcher/internal/schema"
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
