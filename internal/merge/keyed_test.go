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
