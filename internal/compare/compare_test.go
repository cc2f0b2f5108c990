package compare

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatAWriteWouldChange(t *testing.T) {
	exclusive := func(path string) Call {
		return Call{Filters: []Filter{(&Option{Name: ExclusivePaths, Paths: []string{path}}).Function()}}
	}
	const labelled = "metadata: {labels: {mark: a, other: a}}"
	for _, row := range []struct {
		reason string
		scene
		want string
	}{
		{
			"a key that we dropped goes",
			scene{kind: configMapKind, last: "data: {a: x}", live: "data: {a: x, b: x}"}, "data.a",
		},
		{"without an annotation nothing is dropped", scene{kind: configMapKind, live: "data: {a: x}"}, ""},
		{
			"stringData is compared as data",
			scene{kind: secretKind, live: "data: {a: eA==}", desired: "stringData: {a: x}"}, "",
		},
		{
			"a null in a built-in kind is no value",
			scene{kind: podKind, live: "spec: {hostname: a}", desired: "spec: null"}, "",
		},
		{
			"a null that was sent is not sent again",
			scene{kind: bareKind, last: "spec: {a: null}", live: "spec: {}", desired: "spec: {a: null}"}, "",
		},
		{
			"a filter hides one difference and not another",
			scene{kind: configMapKind, live: "data: {a: x, b: x}", desired: "data: {a: z, b: z}", hidden: "data.a"},
			"data.b",
		},
		{
			"a filter finds a Secret's key under stringData",
			scene{kind: secretKind, live: "data: {a: eA==}", desired: "stringData: {a: z}", hidden: "stringData.a"}, "",
		},
		{
			"no filter hides the mark of a child",
			scene{
				kind: configMapKind, live: "metadata: {labels: {x: a}}", desired: labelled, hidden: "metadata.labels",
				call: Call{Mark: "mark"},
			},
			"metadata.labels.mark",
		},
		{
			"under an exclusive path another writer's key goes",
			scene{kind: configMapKind, live: "data: {a: x, b: x}", desired: "data: {a: x}", call: exclusive("data")},
			"data.b",
		},
		{
			"the labels of a kind without a schema can be exclusive, since they have no defaults",
			scene{
				kind: bareKind, live: labelled, desired: "metadata: {labels: {mark: a}}",
				call: exclusive("metadata.labels"),
			},
			"metadata.labels.other",
		},
	} {
		t.Run(row.reason, func(t *testing.T) {
			o := row.compare(t)
			require.Equal(t, row.want, changedPaths(o))
			require.Equal(t, row.want == "", o.Quiet())
		})
	}
}

func TestWhenAComparisonFails(t *testing.T) {
	failing := func(_, _ []byte) ([]byte, []byte, error) { return nil, nil, errors.New("no") }
	returnsList := func(current, _ []byte) ([]byte, []byte, error) { return current, []byte("[]"), nil }
	exclusive := (&Option{Name: ExclusivePaths, Paths: []string{"spec"}}).Function()
	fromLive := (&Option{Name: FromLive}).Function()
	for _, row := range []struct {
		reason, metadata string
		filters          []Filter
		want             string
	}{
		{"the annotation cannot be read", annotatedWith("{"), nil, "remove the annotation"},
		{"a filter fails, although nothing differs", "", []Filter{hiding(t, "a"), failing}, "option 2: no"},
		{"a filter returns no object", "", []Filter{returnsList}, "after the options: modified: not a JSON object"},
		{"drift cannot be told from a default", "", []Filter{exclusive}, ErrNeedsSchema.Error()},
		{"FromLive needs a client", "", []Filter{fromLive}, "FromLive works only in package apply"},
	} {
		desired, err := newComparer().Read(object(t, bareKind, "spec: {a: 1}"))
		require.NoError(t, err)
		_, err = desired.Compare(object(t, bareKind, row.metadata+"spec: {a: 1}"), Call{Filters: row.filters})
		require.ErrorContains(t, err, row.want, row.reason)
		desired.Release()
	}
}
