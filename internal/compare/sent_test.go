package compare

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatLastAppliedHoldsOfAValueThatAFilterHides(t *testing.T) {
	const atomicList = "f:spec: {f:list: {}}"
	list := func(key, hidden string) string { return "spec: {list: [{key: " + key + ", a: " + hidden + "}]}" }
	app := func(image string) string { return "spec: {containers: [{name: app, image: " + image + "}]}" }
	for _, row := range []struct {
		reason string
		scene
		afterPatch, afterCreate string
	}{
		{
			"a patch does not send it, and a create sends live's",
			scene{
				kind: bareKind, hidden: "spec.a", last: "spec: {a: 1}", live: "spec: {a: 2}",
				desired: "spec: {a: 3, b: 1}",
			},
			"spec: {a: 1, b: 1}", "spec: {a: 2, b: 1}",
		},
		{
			"what was never sent has no entry",
			scene{
				kind: bareKind, hidden: "spec.a", last: "spec: {b: 1}", live: "spec: {b: 1}",
				desired: "spec: {a: 3, b: 1}",
			},
			"spec: {b: 1}", "spec: {b: 1}",
		},
		{
			"a removal that is held back keeps its entry, so that it is made later",
			scene{
				kind: bareKind, hidden: "spec.a", last: "spec: {a: 1}", live: "spec: {a: 1}", desired: "spec: {b: 1}",
			},
			"spec: {a: 1, b: 1}", "spec: {a: 1, b: 1}",
		},
		{
			"so does the removal of a Secret's key, without its value",
			scene{
				kind: secretKind, hidden: "data.a", last: "data: {a: eA==}", live: "data: {a: eA==}",
				desired: "data: {b: eA==}",
			},
			"data: {a: redacted, b: redacted}", "data: {a: redacted, b: redacted}",
		},
		{
			"a list that is sent whole takes live's value along",
			scene{
				kind: bareKind, hidden: "spec.list[*].a", last: list("1", "1"), live: list("1", "2"),
				desired: list("2", "3"),
			},
			list("2", "2"), list("2", "2"),
		},
		{
			"a live value that we own is what the server made of the earlier entry",
			scene{
				kind: bareKind, hidden: "spec.list[*].a", last: list("1", "1"), live: list("1", "2"),
				desired: list("2", "3"),
				writers: []writer{{"us", "Update", atomicList}}, call: Call{Manager: "us"},
			},
			list("2", "1"), list("2", "1"),
		},
		{
			"an item of a keyed list keeps its own entry",
			scene{kind: podKind, hidden: "spec.containers[*].image", last: app("a"), live: app("b"), desired: app("c")},
			app("a"), app("b"),
		},
	} {
		t.Run(row.reason, func(t *testing.T) {
			o := row.compare(t)
			patched, err := o.Annotated()
			require.NoError(t, err)
			requireMembers(t, row.afterPatch, lastAppliedOf(t, patched))
			created, err := o.Replacement()
			require.NoError(t, err)
			requireMembers(t, row.afterCreate, lastAppliedOf(t, created))
		})
	}
}
