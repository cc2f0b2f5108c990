package compare

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatDiffersBetweenTwoVersions(t *testing.T) {
	for _, row := range []struct{ reason, before, after, want string }{
		{"a lost default counts", "spec: {dnsPolicy: ClusterFirst}", "spec: {}", "spec.dnsPolicy"},
		{"status counts", "status: {phase: Pending}", "status: {phase: Running}", "status.phase"},
		{"the resourceVersion does not", "metadata: {resourceVersion: '1'}", "metadata: {resourceVersion: '2'}", ""},
		{"what a filter hides does not", "spec: {hostname: a}", "spec: {hostname: b}", ""},
	} {
		before, after := object(t, podKind, row.before), object(t, podKind, row.after)
		got := "not called"
		filters := []Filter{hiding(t, "spec.hostname")}
		require.NoError(t, newComparer().Versions(before, after, filters, func(o *Outcome) { got = changedPaths(o) }))
		require.Equal(t, row.want, got, row.reason)
	}
}
