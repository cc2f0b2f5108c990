package diff

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

func paths(changes []Change) (all []string) {
	for _, c := range changes {
		all = append(all, c.Path.String())
	}
	return all
}

func TestAllDescriptionsOfAStepAgree(t *testing.T) {
	source, deployment := randobj.New(1), schema.KindNamed("apps/v1", "Deployment").Type
	text := func(d *appsv1.Deployment) node {
		out, err := encode.Append(nil, d, encode.Object)
		require.NoError(t, err)
		return jsondoc.MustParse(out)
	}
	for range 1000 {
		object := new(appsv1.Deployment)
		source.Fill(object)
		from := text(object)
		for range 1 + source.IntN(5) {
			source.Mutate(object)
		}
		to := text(object)

		operations, err := jsonpatch.DecodePatch(JSONPatch(deployment, from, to, source.IntN(2) == 0))
		require.NoError(t, err)
		patched, err := operations.Apply(from.Raw())
		require.NoError(t, err)
		require.JSONEq(t, string(to.Raw()), string(patched))

		changes := Changes(deployment, from, to)
		require.Equal(t, from.Equal(to), len(changes) == 0)
		for _, c := range changes {
			require.Equal(t, c.Old, schema.NewFinder(from).At(c.Path), c.Path.String())
		}
		cut := source.IntN(len(changes) + 1)
		var w jsondoc.Writer
		TakeBack(&w, deployment, from, to, changes[:cut])
		require.ElementsMatch(t, paths(changes[cut:]), paths(Changes(deployment, from, jsondoc.MustParse(w.Buf))), "%s\n%s", from.Raw(), w.Buf)
	}
}

func TestSetsNull(t *testing.T) {
	for to, want := range map[string]bool{
		`{"a":null,"b":2}`: false, `{"b":1}`: false, `{"a":null,"b":[null]}`: false, `{"a":null,"b":null}`: true, `{"a":null,"b":[{"c":null}]}`: true,
	} {
		require.Equal(t, want, SetsNull(jsondoc.MustParse([]byte(`{"a":null,"b":1}`)), jsondoc.MustParse([]byte(to))), to)
	}
}
