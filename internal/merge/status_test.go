package merge

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// The kind has no status subresource, so a write sets its status. Live has the value x under the member a.
func TestWhenAZeroOverwritesAStatus(t *testing.T) {
	for _, row := range []struct {
		reason, parent, desired string
		typed, isOurs, stays    bool
	}{
		{
			reason: "a Go zero leaves another writer's status alone",
			parent: "status", desired: "''", typed: true, stays: true,
		},
		{reason: "so does a zero time", parent: "status", desired: zeroTime, typed: true, stays: true},
		{reason: "so does a struct of zeros", parent: "status", desired: "{b: 0}", typed: true, stays: true},
		{reason: "a value is meant", parent: "status", desired: "z", typed: true},
		{reason: "a zero in an unstructured object is meant", parent: "status", desired: "''"},
		{reason: "a zero clears a status of ours", parent: "status", desired: "''", typed: true, isOurs: true},
		{reason: "a zero in spec is meant", parent: "spec", desired: "''", typed: true},
	} {
		object := func(value string) node { return parse(t, row.parent+": {a: "+value+"}") }
		fields := parse(t, "f:"+row.parent+": {f:a: {}}")
		tree := ownership.Read([]ownership.Entry{{Manager: "m", Fields: fields.Raw()}})
		if row.isOurs {
			tree.Recognise(schema.Any, "key", node{}, object("x"), "m")
		}
		var w jsondoc.Writer
		rules := Rules{Root: &schema.Root{Type: schema.Any}, Typed: row.typed}
		rules.Merge(&w, node{}, object(row.desired), object("x"), &witness{tree: tree})
		want := object(row.desired)
		if row.stays {
			want = object("x")
		}
		require.Equal(t, string(want.Raw()), string(w.Buf), row.reason)
	}
}
