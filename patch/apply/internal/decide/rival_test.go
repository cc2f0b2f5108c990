package decide

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhenAnotherOperatorSharesOurAnnotation(t *testing.T) {
	// It writes under our own name, so nothing in managedFields tells the two apart.
	rivalApplies := func(data string) step {
		return func(w *world) {
			ours, memory := w.desired, w.memory
			w.desired, w.memory = w.edited(w.edited(ours, "data: null"), "data: "+data), Memory{}
			require.Contains(w, w.reconcile(), "patched")
			w.desired, w.memory = ours, memory
		}
	}
	rival, repaired, owned := rivalApplies("{theirs: a}"), finds("patched"), finds("owned")
	contested := func(w *world) { require.Regexp(w, "^patched, contest", w.reconcile()) }
	play(t, "{apiVersion: v1, kind: ConfigMap, data: {ours: a}}",
		story("the third write in a minute is refused", created, rival, repaired, rival, repaired, rival, owned, holds("data: {theirs: a}")),
		story("a new release gets in once the old one has gone",
			created, rival, repaired, rival, repaired, rival, owned, after(59*time.Second), owned, after(time.Second), contested),
		story("an undo now and then is repaired", created, rival, repaired, after(40*time.Second), rival, repaired, after(40*time.Second), rival, contested),
		story("a write that removes nothing of the rival's is a contest",
			created, rivalApplies("{ours: b}"), repaired, rivalApplies("{ours: b}"), repaired, rivalApplies("{ours: b}"), contested),
		story("our own changes are never a rival's", created,
			desire("data: {ours: null, a: a}"), repaired, desire("data: {a: null, b: b}"), repaired, desire("data: {b: null, c: c}"), repaired),
	)
}
