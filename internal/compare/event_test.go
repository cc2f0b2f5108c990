package compare

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatAWatchPredicateSeesBeyondAWrite(t *testing.T) {
	const (
		same    = "metadata: {uid: u, resourceVersion: '9'}, "
		later   = "metadata: {uid: u, resourceVersion: '10'}, "
		earlier = "metadata: {uid: u, resourceVersion: '8'}, "
		another = "metadata: {uid: v, resourceVersion: '10'}, "
		deleted = "metadata: {uid: u, resourceVersion: '10', deletionTimestamp: '2020-01-01T00:00:00Z'}, "

		spec, pending, running = "spec: {hostname: a}, ", "status: {phase: Pending}", "status: {phase: Running}"
	)
	for _, row := range []struct{ reason, desired, hidden, want string }{
		{"a later version has a new status", later + spec + running, "", "status.phase"},
		{"a filter hides that", later + spec + running, "status", ""},
		{"a later version is being deleted", deleted + spec + pending, "", "metadata.deletionTimestamp"},
		{"a later version has lost a field", later + "spec: {}, " + pending, "", "spec.hostname"},
		{"a new resourceVersion alone says nothing", later + spec + pending, "", ""},
		{"a copy of live with a fresh spec has lost nothing", same + "spec: {}", "", ""},
		{"nor has one with an empty status", same + spec + "status: {}", "", ""},
		{"a status that the caller has set in a copy counts", same + spec + running, "", "status.phase"},
		{"an earlier version is no event", earlier + spec + running, "", ""},
		{"another object is no event", another + spec + running, "", ""},
		{"an object that was never stored is no event", spec + running, "", ""},
	} {
		t.Run(row.reason, func(t *testing.T) {
			s := scene{kind: podKind, live: same + spec + pending, desired: row.desired, hidden: row.hidden}
			event, err := s.compare(t).Event(object(t, podKind, s.live), object(t, podKind, s.desired))
			require.NoError(t, err)
			var got string
			if event != nil {
				got = changedPaths(event)
			}
			require.Equal(t, row.want, got)
		})
	}
}
