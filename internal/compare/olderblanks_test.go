package compare

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhenBlanksAreHeldBack(t *testing.T) {
	const (
		last      = `{"apiVersion":"v1","data":{"a":"x"},"kind":"ConfigMap"}`
		withBlank = "data: {a: x, b: ''}"
	)
	ours, older := annotatedWith(last), annotatedWith(base64.StdEncoding.EncodeToString([]byte(last)))
	for _, row := range []struct {
		reason, metadata, desired string
		forOlderCode, stale       bool
		want                      string
	}{
		{reason: "the older library never sent the blank", metadata: older, desired: withBlank},
		{reason: "a 0 is no blank", metadata: older, desired: "data: {a: x, b: '0'}", stale: true, want: "data.b"},
		{
			reason:   "it goes out with a real change",
			metadata: older, desired: "data: {a: z, b: ''}", stale: true, want: "data.a data.b",
		},
		{
			reason:   "under our own annotation it is a change",
			metadata: ours, desired: withBlank, stale: true, want: "data.b",
		},
		{
			reason:  "without an annotation the caller may be taking over",
			desired: withBlank, stale: true, want: "data.b",
		},
		{reason: "code for the older library is not taking over", desired: withBlank, forOlderCode: true, stale: true},
	} {
		t.Run(row.reason, func(t *testing.T) {
			c := newComparer()
			c.ForOlderCode = row.forOlderCode
			live := object(t, configMapKind, row.metadata+"data: {a: x}")
			desired := object(t, configMapKind, row.desired)
			o := outcomeOf(t, c, live, desired, Call{})
			require.NoError(t, o.HoldBackBlanks())
			require.Equal(t, row.want, changedPaths(o))
			require.Equal(t, row.stale, o.Stale)
		})
	}
}
