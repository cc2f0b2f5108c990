package children

import (
	"fmt"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func TestWhenAPassPrunes(t *testing.T) {
	settings, role, ingress := kinds.Kind{Kind: "ConfigMap"}, kinds.Kind{Group: "rbac.authorization.k8s.io", Kind: "Role"}, kinds.Kind{Kind: "Ingress"}
	for _, test := range []struct {
		reason   string
		progress Progress
		child    Health
		pruned   []kinds.Kind
		status   string
	}{
		{"all is well", Progress{Complete: true}, Health{}, []kinds.Kind{settings, role, ingress}, "Ready"},
		{"a child on hold keeps nobody waiting", Progress{Complete: true}, Health{Reason: "suspended", OnHold: true}, []kinds.Kind{settings, role, ingress}, "Ready"},
		{"the operator waits", Progress{Complete: true, OperatorWaits: true}, Health{}, []kinds.Kind{ingress}, "Progressing"},
		{"an early return", Progress{}, Health{}, []kinds.Kind{ingress}, "Progressing"},
		{"old pods may still mount it", Progress{Complete: true}, Health{Reason: "pods"}, []kinds.Kind{role, ingress}, "Progressing"},
		{"a broken workload keeps no access open", Progress{Complete: true}, Health{Reason: "Evicted", Failed: true}, []kinds.Kind{role, ingress}, "Failed"},
		{"the new role may be what failed", Progress{Complete: true, Erred: true}, Health{}, []kinds.Kind{ingress}, "Failed"},
		{"a child that was built wrongly may be any", Progress{Complete: true, Erred: true, BadInput: true}, Health{}, nil, "Failed"},
		{"a newer owner may want it", Progress{Complete: true, OwnerIsStale: true}, Health{}, nil, "Progressing"},
	} {
		p := test.progress
		p.Early = []kinds.Kind{ingress}
		require.Equal(t, test.child == Health{}, p.Note(Ref{Name: "a"}, test.child))
		var pruned []kinds.Kind
		for _, kind := range []kinds.Kind{settings, role, ingress} {
			if p.isDue(kind) {
				pruned = append(pruned, kind)
			}
		}
		require.Equal(t, test.pruned, pruned, test.reason)
		ready := p.Condition(metadata(t, "generation: 3"))
		require.Equal(t, test.status, ready.Reason, test.reason)
		require.Equal(t, test.status == "Ready", ready.Status == "True", test.reason)
		require.EqualValues(t, 3, ready.ObservedGeneration)
		require.Equal(t, "Deleting", p.Condition(metadata(t, isGoing)).Reason)
	}
}

func TestAChildOfUnknownScopeIsWantedAnywhere(t *testing.T) {
	var p Progress
	require.True(t, p.Name(Ref{Name: "a"}) && p.Name(Ref{Namespace: "x", Name: "b"}))
	require.False(t, p.Name(Ref{Name: "a"}))
	require.True(t, p.IsNamed(Ref{Namespace: "shop", Name: "a"}))
	require.False(t, p.IsNamed(Ref{Namespace: "shop", Name: "b"}))
}

func TestAChildsOwnWordsStayText(t *testing.T) {
	var p Progress
	p.Note(Ref{Kind: kinds.Pod, Name: "a\u202e"}, Health{Reason: "x\n\x1b[2J"})
	require.NotRegexp(t, "[\n\x1b\u202e]", p.Condition(nil).Message)
}

func TestTheMessageIsSortedAndBounded(t *testing.T) {
	pod := func(name string) Ref { return Ref{kinds.Kind{Kind: "Pod"}, "shop", name} }
	var p Progress
	p.NoteSpared(pod("not-reached"), Ref{})
	p.Complete = true
	p.Note(pod("b"), Health{Reason: "Unschedulable"})
	p.Note(pod("a"), Health{Reason: "Forbidden"})
	p.NoteGoing(pod("c"))
	p.NoteSpared(pod("d"), Ref{})
	const start = "Work is under way. Not ready: Pod shop/a (Forbidden), Pod shop/b (Unschedulable). Being deleted: Pod shop/c. "
	require.Equal(t, start+"Waiting to be pruned: Pod shop/d.", p.Condition(nil).Message)
	for i := range 200 {
		p.NoteSpared(pod(fmt.Sprint("ééé", i)), Ref{})
		message := p.Condition(nil).Message
		require.True(t, len(message) <= 1024 && utf8.ValidString(message) && message[:len(start)] == start, message)
	}
}
