package compare

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/change"
)

func TestHowAChangeIsShown(t *testing.T) {
	const was, is = "data: {a: eA==}", "data: {a: eQ==}"
	by := func(name, fields string) []writer { return []writer{{name, "Update", fields}} }
	for _, row := range []struct {
		reason string
		scene
		want change.Change
	}{
		{
			"it names the writer of the live value",
			scene{kind: configMapKind, live: was, desired: is, writers: by("admin", "f:data: {f:a: {}}")},
			change.Change{Old: "eA==", New: "eQ==", Manager: "admin"},
		},
		{
			"it says whether that was the caller",
			scene{
				kind: configMapKind, live: was, desired: is, writers: by("us", "f:data: {f:a: {}}"),
				call: Call{Manager: "us"},
			},
			change.Change{Old: "eA==", New: "eQ==", Manager: "us", Ours: true},
		},
		{
			"it masks a Secret's values",
			scene{kind: secretKind, live: was, desired: is}, change.Change{Old: "redacted", New: "redacted"},
		},
		{
			"it does not blame the creator of a keyed list for its order",
			scene{
				kind: podKind, live: "spec: {containers: [{name: a}, {name: b}]}",
				desired: "spec: {containers: [{name: b}, {name: a}]}",
				writers: by("admin", `f:spec: {f:containers: {.: {}, 'k:{"name":"a"}': {}}}`),
			},
			change.Change{
				Old: []any{map[string]any{"name": "a"}, map[string]any{"name": "b"}},
				New: []any{map[string]any{"name": "b"}, map[string]any{"name": "a"}},
			},
		},
	} {
		o := row.compare(t)
		shown := o.Show(o.Changes())
		require.Len(t, shown, 1, row.reason)
		row.want.Path, row.want.Op = shown[0].Path, shown[0].Op
		require.Equal(t, row.want, shown[0], row.reason)
	}
}

func TestAChangeCanBeLeftOutOfTheWrite(t *testing.T) {
	o := scene{kind: configMapKind, live: "data: {a: x, b: x}", desired: "data: {a: z, b: z}"}.compare(t)
	require.Equal(t, "data.b", changedPaths(o.Without(o.Changes()[:1])))
	require.Equal(t, "data.a data.b", changedPaths(o))
}
