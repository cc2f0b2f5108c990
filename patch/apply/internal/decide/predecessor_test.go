package decide

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func TestHowLongAPredecessorIsRemembered(t *testing.T) {
	start := time.Unix(1e9, 0)
	ownedBy := func(uid types.UID) metav1.Object {
		return &metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: uid, Controller: ptr.To(true)}}}
	}
	old := new(unstructured.Unstructured)
	old.SetUID("old")
	old.SetResourceVersion("1")
	remembered := NewPredecessor(old, false, ownedBy("a"), start).AtCall(ownedBy("a"), nil, start.Add(time.Hour))
	for _, test := range []struct {
		reason string
		owner  types.UID
		live   metav1.Object
		after  time.Duration
		want   bool
	}{
		{"each call starts the hour anew", "a", nil, 2 * time.Hour, true},
		{"nobody has asked for an hour", "a", nil, 2*time.Hour + time.Second, false},
		{"another owner inherits nothing", "b", nil, time.Hour, false},
		{"the delete may still land", "a", &metav1.ObjectMeta{UID: "old", ResourceVersion: "1"}, time.Hour, true},
		{"it has", "a", &metav1.ObjectMeta{UID: "old", ResourceVersion: "2", DeletionTimestamp: new(metav1.Time)}, time.Hour, true},
		{"it no longer can", "a", &metav1.ObjectMeta{UID: "old", ResourceVersion: "2"}, time.Hour, false},
		{"the successor has yet to be completed", "a", &metav1.ObjectMeta{UID: "new", ResourceVersion: "3"}, time.Hour, true},
	} {
		require.Equal(t, test.want, remembered.AtCall(ownedBy(test.owner), test.live, start.Add(test.after)).Object != nil, test.reason)
	}
}
