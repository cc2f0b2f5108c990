package merge

import (
	"testing"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

func TestWhichLiveValuesMaskingPutsIntoDesired(t *testing.T) {
	type view struct{ full, filtered string }
	for _, row := range []struct {
		reason, kind  string
		desired, live view
		want          string
	}{
		{"a hidden value is live's", bare, view{"a: 1, b: 1", "b: 1"}, view{"a: 2, b: 2", "b: 2"}, "a: 2, b: 1"},
		{"a hidden value that live lacks is not added", bare, view{"a: 1, b: 1", "b: 1"}, view{"b: 2", "b: 2"}, "b: 1"},
		{"a hidden value that desired lacks stays", bare, view{"b: 1", "b: 1"}, view{"a: 2", ""}, "a: 2, b: 1"},
		{"values that an option makes equal are live's", bare, view{"a: X", "a: x"}, view{"a: x", "a: x"}, "a: x"},
		{"a difference that outlasts normalising is sent", bare, view{"a: X", "a: x"}, view{"a: Z", "a: z"}, "a: X"},
		{
			"a hidden member follows its keyed item", pod,
			view{"containers: [{name: b}, {name: a}]", "containers: [{name: b}, {name: a}]"},
			view{"containers: [{name: a, image: x}]", "containers: [{name: a}]"},
			"containers: [{name: b}, {name: a, image: x}]",
		},
		{
			"a hidden member follows an item without keys that looks the same", bare,
			view{"l: [{k: b}, {k: a}]", "l: [{k: b}, {k: a}]"}, view{"l: [{k: a, v: 1}]", "l: [{k: a}]"},
			"l: [{k: b}, {k: a, v: 1}]",
		},
		{
			"an item that differs where nothing has moved is the old one, edited", bare,
			view{"l: [{k: b}]", "l: [{k: b}]"}, view{"l: [{k: a, v: 1}]", "l: [{k: a}]"}, "l: [{k: b, v: 1}]",
		},
		{
			"a list replaces a value of another type", bare,
			view{"l: [a]", "l: [a]"}, view{"l: {k: a, v: 1}", "l: {k: a}"}, "l: [a]",
		},
		{
			"a value of another type replaces a list", bare,
			view{"l: a", "l: a"}, view{"l: [a, x]", "l: [a]"}, "l: a",
		},
		{
			"a hidden item keeps its position", bare,
			view{"l: [a, c]", "l: [a, c]"}, view{"l: [a, x, b]", "l: [a, b]"}, "l: [a, x, c]",
		},
		{
			"a hidden arm of a one-of gives way to the one that desired sets", pod,
			view{"volumes: [{name: a, emptyDir: {}}]", "volumes: [{name: a, emptyDir: {}}]"},
			view{"volumes: [{name: a, hostPath: {path: /a}}]", "volumes: [{name: a}]"},
			"volumes: [{name: a, emptyDir: {}}]",
		},
	} {
		t.Run(row.reason, func(t *testing.T) {
			read := func(v view) View { return View{Full: withSpec(t, v.full), Filtered: withSpec(t, v.filtered)} }
			var w jsondoc.Writer
			Rules{Root: rootOf(t, row.kind)}.Mask(&w, read(row.desired), read(row.live))
			requireSpec(t, row.want, w.Buf)
		})
	}
}
