package decide

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/compare"
)

func TestWhenACachedObjectIsNotEnough(t *testing.T) {
	option := func(w *world) {
		w.filters = []compare.Filter{func(current, modified []byte) ([]byte, []byte, error) { return current, modified, nil }}
	}
	cached := func(strip string, want Step) step {
		return func(w *world) {
			facts := w.facts()
			facts.FromServer = false
			require.Equal(w, want, NewPlan(w.compare(w.edited(w.stored, strip)), facts).Next())
		}
	}
	const noOwners, noData = "{metadata: {managedFields: null}}", "{data: null}"
	change := desire("{data: {a: bmV3}}")
	play(t, "{apiVersion: v1, kind: Secret, data: {a: b2xk}}",
		story("it lacks managedFields, and a write is due", created, change, cached(noOwners, ReadServer)),
		story("an idle object costs no request", created, option, cached(noOwners, Nothing)),
		story("it lacks a value that an option may guard", created, option, cached(noData, ReadServer)),
		story("or has blanked one", created, option, cached("{data: {a: ''}}", ReadServer)),
		story("without an option desired wins anyway", created, cached(noData, Write)),
		story("a value that it shows was not stripped", created, option, change, cached("{}", Write)),
		story("an empty value is meant", desire("{data: {a: ''}}"), created, cached(noData, Write)),
	)
	play(t, "{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, data: {tls.key: ''}}",
		story("it lacks a key that an issuer may have filled", created, cached(noData, ReadServer)),
		story("a placeholder that it shows costs no request", created, cached("{}", Nothing)),
		story("a real value wins anyway", created, desire("{data: {tls.key: a2V5}}"), cached(noData, Write)),
	)
}
