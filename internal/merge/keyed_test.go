package merge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// Each list is written as its variables, with spaces between them. We last applied live.
func TestWhenTheOrderOfEnvCounts(t *testing.T) {
	for _, row := range []struct{ reason, live, desired, want string }{
		{"no variable depends on another", "A=1 B=2", "B=2 A=1", "A=1 B=2"},
		{"a new value keeps live's order", "A=1 B=2", "B=3 A=1", "A=1 B=3"},
		{"so does a removal", "A=1 B=2 C=3", "C=3 A=1", "A=1 C=3"},
		{"live's order has no place for a new variable", "A=1 B=2", "B=2 C=3 A=1", "B=2 C=3 A=1"},
		{"desired has a reference", "A=1 B=2", "B=2 A=$(B)", "B=2 A=$(B)"},
		{"live has one", "A=1 B=$(A)", "B=2 A=1", "B=2 A=1"},
		{"Kubernetes does not expand a shell's variable", "A=1 B=$A", "B=$A A=1", "A=1 B=$A"},
		{"a name repeats", "A=1 B=2 A=3", "B=2 A=1 A=3", "B=2 A=1 A=3"},
	} {
		for _, containers := range []string{"containers", "initContainers", "ephemeralContainers"} {
			pod := func(env string) node {
				var variables []string
				for variable := range strings.FieldsSeq(env) {
					name, value, _ := strings.Cut(variable, "=")
					variables = append(variables, "{name: "+name+", value: '"+value+"'}")
				}
				return parse(t, "spec: {"+containers+": [{name: app, env: ["+strings.Join(variables, ", ")+"]}]}")
			}
			var w jsondoc.Writer
			Rules{Root: rootOf(t, "v1 Pod")}.Merge(&w, pod(row.live), pod(row.desired), pod(row.live), new(witness))
			require.Equal(t, string(pod(row.want).Raw()), string(w.Buf), row.reason)
		}
	}
}

// Each list is written as the names of its containers, one letter each.
func TestWhichItemsOfAKeyedListStayAndInWhatOrder(t *testing.T) {
	containers := func(names string) string {
		var items []string
		for _, name := range names {
			items = append(items, "{name: "+string(name)+"}")
		}
		return "initContainers: [" + strings.Join(items, ", ") + "]"
	}
	for _, row := range []struct{ reason, last, desired, live, want string }{
		{"an item that we never applied stays", "a", "a", "ax", "ax"},
		{"an item that we dropped goes", "ab", "a", "abx", "ax"},
		{"an item that someone removed comes back", "ab", "ab", "a", "ab"},
		{"an injected first item stays ahead of a new one", "a", "ba", "xa", "xba"},
		{"a foreign item stays among its neighbours", "ab", "abc", "axb", "axbc"},
		{"our order wins where the order has a meaning", "ab", "ba", "ab", "ba"},
	} {
		t.Run(row.reason, mergeRow{
			kind: pod, last: containers(row.last), desired: containers(row.desired),
			live: containers(row.live), want: containers(row.want),
		}.check)
	}
}

func TestAPortFollowsItsName(t *testing.T) {
	const last, desired = "ports: [{name: web, port: 80}]", "ports: [{name: web, port: 81}]"
	checkMerges(t, []mergeRow{
		{
			reason: "it keeps its node port, and loses the defaults of its old number",
			kind:   service, last: last, desired: desired,
			live: "ports: [{name: web, port: 80, targetPort: 80, protocol: TCP, nodePort: 30000}]",
			want: "ports: [{name: web, port: 81, nodePort: 30000}]",
		},
		{
			reason: "it displaces the port that has its new number",
			kind:   service, last: last, desired: desired, want: desired,
			live: "ports: [{name: web, port: 80}, {name: theirs, port: 81}]",
		},
	})
}
