package applytest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestWhichObjectsArePlayed(t *testing.T) {
	at := func(namespace, name string) address {
		return address{ObjectKey: client.ObjectKey{Namespace: namespace, Name: name}}
	}
	playedFor := func(owner address, written ...address) []string {
		s := newScope()
		s.existing = map[address][]string{
			at("a", "owner"): nil, at("a", "other"): nil, at("b", "other"): nil, at("", "stranger"): nil,
			at("", "owner"): nil, at("", "child"): {"owner"}, at("c", "grandchild"): {"child"}, at("c", "other"): nil,
		}
		s.addArea(owner.ObjectKey)
		for _, at := range written {
			s.add(at)
		}
		var names []string
		for at := range s.played {
			names = append(names, displayName(at.ObjectKey))
		}
		return names
	}
	require.ElementsMatch(t, []string{"a/owner", "a/other"}, playedFor(at("a", "owner")))
	require.ElementsMatch(t, []string{"a/owner", "a/other", "b/new", "b/other", "new"},
		playedFor(at("a", "owner"), at("b", "new"), at("", "new")))
	require.ElementsMatch(t, []string{"owner", "child", "c/grandchild", "c/other"}, playedFor(at("", "owner")))
}
