package decide

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichObjectsAreAStrangers(t *testing.T) {
	us := []string{"operator", "helm"}
	for _, test := range []struct {
		reason, manager, metadata string
		isStrangers               bool
	}{
		{"a user made it", "kubectl", "", true},
		{"kubectl's last-applied is not ours", "kubectl", "annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}", true},
		{"this program made it with CreateOrUpdate", "operator", "", false},
		{"the operator takes over from Helm", "helm", "", false},
		{"Apply made it under another program name, and its annotation was stripped", "renamed:banzaicloud.com/last-applied", "", false},
		{"a backup tool restored what we applied", "restore", "annotations: {banzaicloud.com/last-applied: '{}'}", false},
		{"it has an owner, so other rules apply", "kubectl", "ownerReferences: [{uid: a}]", false},
	} {
		w := newWorld(t, "{apiVersion: v1, kind: Secret, data: {a: YQ==}}")
		require.NoError(t, w.store(test.manager, w.edited(w.desired, "metadata: {"+test.metadata+"}")))
		require.Equal(t, test.isStrangers, errors.Is(CheckNotAStrangers(w.compare(w.stored), us), ErrOwned), test.reason)
		w.stored.SetUID("")
		require.NoError(t, CheckNotAStrangers(w.compare(w.stored), us), "a fake client records no writers")
	}
}
