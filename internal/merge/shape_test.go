package merge

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichObjectsServeEquallyWellAsLastApplied(t *testing.T) {
	for _, row := range []struct {
		reason, kind, a, b string
		same               bool
	}{
		{"values do not count", bare, "a: 1, b: [x]", "a: 2, b: [z]", true},
		{"a further member counts", bare, "a: 1", "a: 1, b: 1", false},
		{"a further item counts", bare, "a: [1]", "a: [1, 2]", false},
		{"an empty string is a placeholder", bare, "a: ''", "a: x", false},
		{"a null is no value", bare, "a: null", "a: 1", false},
		{"an object is no list", bare, "a: {}", "a: []", false},
		{"a zero that the server does not store is no member", pod, "hostNetwork: false", "", true},
		{"a struct of such zeros is no member", deployment, "strategy: {type: ''}", "", true},
		{"keyed items may move", pod, "volumes: [{name: a}, {name: b}]", "volumes: [{name: b}, {name: a}]", true},
		{"an item with another key is another item", pod, "volumes: [{name: a}]", "volumes: [{name: b}]", false},
	} {
		rules, a, b := Rules{Root: rootOf(t, row.kind)}, withSpec(t, row.a), withSpec(t, row.b)
		require.Equal(t, row.same, rules.SameShape(a, b), row.reason)
		require.Equal(t, row.same, rules.SameShape(b, a), row.reason)
	}
}
