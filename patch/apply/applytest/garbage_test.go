package applytest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func TestWhatAnOwnerAsksOfItsDependents(t *testing.T) {
	ref := metav1.OwnerReference{UID: "a"}
	require.Equal(t, ownerIsGone, stateOf(ref, nil))
	for metadata, want := range map[string]ownerState{
		"uid: b":                       ownerIsGone,
		"uid: a, finalizers: [orphan]": ownerStays,
		deleting + "uid: a, finalizers: [example.com/own]":    ownerStays,
		deleting + "uid: a, finalizers: [orphan]":             ownerOrphans,
		deleting + "uid: a, finalizers: [foregroundDeletion]": ownerWaits,
	} {
		require.Equal(t, want, stateOf(ref, stored(t, "Site", metadata, "")), metadata)
	}
}

func TestTheCollectorsNextStep(t *testing.T) {
	type states = []ownerState
	loose, blocking := []metav1.OwnerReference{{}}, []metav1.OwnerReference{{BlockOwnerDeletion: ptr.To(true)}}
	const one, two = "ownerReferences: [{name: a}]", "ownerReferences: [{name: a}, {name: b}]"
	const orphaning = deleting + "finalizers: [orphan, example.com/own]"
	const waiting = deleting + "finalizers: [foregroundDeletion]"
	const released = "keep owners [] and finalizers []"
	for name, test := range map[string]struct {
		metadata   string
		owners     states
		dependents []metav1.OwnerReference
		want       string
	}{
		"an object without owners stays":   {"", nil, nil, ""},
		"so does one whose owner stays":    {one, states{ownerStays}, nil, ""},
		"it goes after its owner":          {one, states{ownerIsGone}, blocking, "delete Background"},
		"it goes before one that waits":    {one, states{ownerWaits}, nil, "delete Background"},
		"and waits for its own dependents": {one, states{ownerWaits}, loose, "delete Foreground"},
		"its own orphan finalizer decides": {one + ", finalizers: [orphan]", states{ownerIsGone}, nil, "delete "},
		"it is deleted only once":          {deleting + one, states{ownerIsGone}, nil, ""},
		"an orphan loses its reference":    {one, states{ownerOrphans}, nil, released},
		"a second owner keeps it": {
			two, states{ownerWaits, ownerStays}, nil, "keep owners [b] and finalizers []"},
		"an owner waits until all are orphans": {orphaning, nil, loose, ""},
		"and then keeps others' finalizers": {
			orphaning, nil, nil, "keep owners [] and finalizers [example.com/own]"},
		"an owner waits for a blocking dependent": {waiting, nil, blocking, ""},
		"but for no other":                        {waiting, nil, loose, released},
		"a claim is let go": {
			deleting + "finalizers: [kubernetes.io/pvc-protection]", nil, nil, released},
		"a Pod is stopped": {
			deleting + "deletionGracePeriodSeconds: 30", nil, nil, "delete at once"},
	} {
		got := ""
		updated, deletion := collection(stored(t, "Pod", test.metadata, ""), test.owners, test.dependents)
		switch {
		case updated != nil:
			var owners []string
			for _, ref := range updated.GetOwnerReferences() {
				owners = append(owners, ref.Name)
			}
			got = fmt.Sprintf("keep owners %v and finalizers %v", owners, updated.GetFinalizers())
		case deletion != nil && deletion.GracePeriodSeconds != nil:
			got = "delete at once"
		case deletion != nil:
			got = "delete " + string(ptr.Deref(deletion.PropagationPolicy, ""))
		}
		require.Equal(t, test.want, got, name)
	}
}
