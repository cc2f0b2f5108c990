package compare

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhenTheAnnotationIsStale(t *testing.T) {
	const (
		a, changedA, ab = "data: {a: eA==}", "data: {a: eQ==}", "data: {a: eA==, b: eA==}"

		plain     = `{"apiVersion":"v1","data":{"a":"eA=="},"kind":"ConfigMap"}`
		withValue = `{"apiVersion":"v1","data":{"a":"eA=="},"kind":"Secret"}`
	)
	encoded := base64.StdEncoding.EncodeToString([]byte(plain))
	for _, row := range []struct {
		reason string
		scene
		stale bool
	}{
		{"it holds desired", scene{kind: configMapKind, last: a, live: a, desired: a}, false},
		{
			"it has another value for the same field",
			scene{kind: configMapKind, last: changedA, live: a, desired: a}, false,
		},
		{"it is missing", scene{kind: configMapKind, live: a, desired: a}, true},
		{"it lacks a field", scene{kind: configMapKind, last: a, live: ab, desired: ab}, true},
		{"it has a field that desired dropped", scene{kind: configMapKind, last: ab, live: a, desired: a}, true},
		{
			"a filter holds that removal back",
			scene{kind: configMapKind, last: ab, live: ab, desired: a, hidden: "data.b"}, false,
		},
		{"it is encoded without need", scene{kind: configMapKind, live: annotatedWith(encoded) + a, desired: a}, true},
		{"it shows a Secret's value", scene{kind: secretKind, live: annotatedWith(withValue) + a, desired: a}, true},
	} {
		t.Run(row.reason, func(t *testing.T) {
			o := row.compare(t)
			require.True(t, o.Quiet())
			require.Equal(t, row.stale, o.Stale)
		})
	}
}
