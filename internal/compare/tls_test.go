package compare

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhenAnEmptyValueReplacesAStoredOne(t *testing.T) {
	const (
		tls               = "type: kubernetes.io/tls, "
		empty, issued     = "data: {tls.key: ''}", "data: {tls.key: a2V5}"
		erased, untouched = `""`, `"a2V5"`
	)
	for _, row := range []struct{ reason, last, live, desired, want string }{
		{"an issuer filled our placeholder", tls + empty, tls + issued, tls + empty, untouched},
		{"the issuer was there first", "", tls + issued, tls + empty, untouched},
		{"the placeholder is new in desired", tls, tls + issued, tls + empty, untouched},
		{"it is in stringData", "", tls + issued, tls + "stringData: {tls.key: ''}", untouched},
		{"it is a null", "", tls + issued, tls + "data: {tls.key: null}", untouched},
		{"desired leaves the type out", "", tls + issued, empty, untouched},
		{"we applied a value, and now empty it", tls + issued, tls + issued, tls + empty, erased},
		{"also one in stringData", tls + "stringData: {tls.key: key}", tls + issued, tls + empty, erased},
		{"a key that is missing is added", tls + empty, tls, tls + empty, erased},
		{"a value of ours wins", tls + empty, tls + issued, tls + "data: {tls.key: bmV3}", `"bmV3"`},
		{"a stranger's password goes", empty, "type: Opaque, " + issued, empty, erased},
		{"also from a Secret that is to become a TLS one", "", "type: Opaque, " + issued, tls + empty, erased},
	} {
		t.Run(row.reason, func(t *testing.T) {
			live := object(t, "v1 Secret", row.live)
			if row.last != "" {
				setLastApplied(t, live, object(t, "v1 Secret", row.last))
			}
			o := outcomeOf(t, newComparer(), live, object(t, "v1 Secret", row.desired), Call{})
			require.Equal(t, row.want == untouched, o.Quiet())
			replacement, err := o.Replacement()
			require.NoError(t, err)
			for _, written := range []node{o.Merged, o.Wanted(), replacement} {
				require.Equal(t, row.want, string(written.At("data", "tls.key").Raw()))
			}
		})
	}
}
