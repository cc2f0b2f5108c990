package decide

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhatPruneDeletes(t *testing.T) {
	const ours = "{ownerReferences: [{uid: owner, controller: true}], annotations: {applied: x}}"
	kind, rule := Kind{Kind: "ConfigMap"}, &Pruning{Owner: &metav1.ObjectMeta{UID: "owner"}, Annotation: "applied"}
	rule.Keep(kind, &metav1.ObjectMeta{Namespace: "shop", Name: "wanted"})
	rule.Keep(kind, &metav1.ObjectMeta{Name: "anywhere"})
	rule.Keep(Kind{Kind: "Secret"}, &metav1.ObjectMeta{Namespace: "shop", Name: "a"})
	for _, test := range []struct {
		reason, metadata string
		goes             bool
	}{
		{"it is ours, and only another kind is wanted under its name", "{}", true},
		{"another owner controls it", "{ownerReferences: [{uid: other, controller: true}, {uid: owner}]}", false},
		{"nobody controls it", "{ownerReferences: null}", false},
		{"we did not apply it", "{annotations: null}", false},
		{"someone asked to keep it", "{annotations: {objectmatcher/keep: 'true'}}", false},
		{"it is going already", "{deletionTimestamp: '2026-01-01T00:00:00Z'}", false},
		{"it is wanted", "{name: wanted}", false},
		{"it is wanted only in another namespace", "{name: wanted, namespace: other}", true},
		{"the server dropped its namespace", "{name: wanted, namespace: null}", false},
		{"the client filled in its namespace", "{name: anywhere}", false},
	} {
		w := newWorld(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop}}")
		stored := w.edited(w.edited(w.desired, "metadata: "+ours), "metadata: "+test.metadata)
		require.Equal(t, test.goes, rule.IsUnwanted(kind, stored), test.reason)
	}
}
