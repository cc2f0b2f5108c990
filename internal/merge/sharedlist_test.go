package merge

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// ownersOfList gives the FieldsV1 under spec.l to us and to another writer.
func ownersOfList(t testing.TB, ours, theirs string) *witness {
	var entries []ownership.Entry
	for manager, fields := range map[string]string{"us": ours, "other": theirs} {
		if fields != "" {
			entries = append(entries, ownership.Entry{Manager: manager, Fields: parse(t, "f:spec: {f:l: {"+fields+"}}").Raw()})
		}
	}
	tree := ownership.Read(entries)
	tree.Recognise(schema.Any, "key", node{}, node{}, "us")
	return &witness{tree: tree}
}

// withList returns an object with this YAML at spec.l, or with nothing there for "-".
func withList(t testing.TB, list string) node {
	if list == "-" {
		return parse(t, "spec: {}")
	}
	return parse(t, "spec: {l: "+list+"}")
}

func TestListsThatOnlyManagedFieldsShowToBeShared(t *testing.T) {
	const (
		a, b, x  = `'k:{"id":"a"}': {.: {}},`, `'k:{"id":"b"}': {.: {}},`, `'k:{"id":"x"}': {.: {}},`
		noteOnA  = `'k:{"id":"a"}': {f:note: {}},`
		tcp, udp = `'k:{"port":53,"via":"TCP"}': {.: {}},`, `'k:{"port":53,"via":"UDP"}': {.: {}},`
		web      = `'k:{"port":80,"via":"TCP"}': {.: {}},`
		twins    = "[{port: 53, via: UDP}, {port: 53, via: TCP}]"
	)
	// Desired is last, and want is live, where they are left out.
	for reason, row := range map[string]struct{ kind, last, desired, live, ours, theirs, want string }{
		"their item is no drift":       {last: "[{id: a}]", live: "[{id: a}, {id: x}]", ours: a, theirs: x},
		"nor is any order":             {last: "[{id: a}, {id: b}]", live: "[{id: x}, {id: b}, {id: a}]", ours: a + b, theirs: x},
		"nor a default in our item":    {last: "[{id: a}]", live: "[{id: x}, {id: a, d: 1}]", ours: a, theirs: x},
		"nor their member in our item": {last: "[{id: a}]", live: "[{id: x}, {id: a, note: t}]", ours: a, theirs: noteOnA + x},
		"a write puts theirs after ours": {
			last: "[{id: a}]", desired: "[{id: b}, {id: a}]", live: "[{id: x}, {id: a}]", ours: a, theirs: x, want: "[{id: b}, {id: a}, {id: x}]",
		},
		"an order that we change is written": {
			last: "[{id: a}, {id: b}]", desired: "[{id: b}, {id: a}]", live: "[{id: a}, {id: x}, {id: b}]", ours: a + b, theirs: x,
			want: "[{id: b}, {id: a}, {id: x}]",
		},
		"unless it is there already": {
			last: "[{id: a}, {id: b}]", desired: "[{id: b}, {id: a}]", live: "[{id: x}, {id: b}, {id: a}]", ours: a + b, theirs: x,
		},
		"an item that someone removed comes back": {last: "[{id: a}]", live: "[{id: x}]", theirs: x, want: "[{id: a}, {id: x}]"},
		"an item that we dropped goes, whoever edited it": {
			last: "[{id: a}]", desired: "[]", live: "[{id: a, note: t}, {id: x}]", ours: a, theirs: noteOnA + x, want: "[{id: x}]",
		},
		"so does one of our own that last-applied lacks": {
			last: "-", desired: "[{id: b}]", live: "[{id: a}, {id: b}, {id: x}]", ours: a + b, theirs: x, want: "[{id: b}, {id: x}]",
		},
		"unless they have a part in it": {last: "-", desired: "[]", live: "[{id: a, note: t}]", ours: a, theirs: noteOnA},
		"what admission added stays":    {last: "[{id: a}]", live: "[{id: a}, {id: hook}, {id: x}]", ours: a, theirs: x},
		"their item that we want is shared": {
			last: "[]", desired: "[{id: x, v: 2}]", live: "[{id: x, v: 1, note: t}]", theirs: x, want: "[{id: x, v: 2, note: t}]",
		},
		"an item that they touched merges member by member": {
			last: "[{id: a, old: 1}]", desired: "[{id: a, v: 2}]", live: "[{id: a, old: 1, note: t}]", ours: a, theirs: noteOnA,
			want: "[{id: a, v: 2, note: t}]",
		},
		"any other is replaced, and loses its old defaults": {
			last: "[{id: a, v: 1}]", desired: "[{id: a, v: 2}]", live: "[{id: a, v: 1, d: 1}, {id: x}]", ours: a, theirs: x,
			want: "[{id: a, v: 2}, {id: x}]",
		},
		"a list inside an item is shared too": {
			last: "[{id: a, l: [p]}]", desired: "[{id: a, l: [q]}]", live: "[{id: a, l: [t, p]}]",
			ours: `'k:{"id":"a"}': {.: {}, f:l: {'v:"p"': {}}}`, theirs: `'k:{"id":"a"}': {f:l: {'v:"t"': {}}}`, want: "[{id: a, l: [q, t]}]",
		},

		"a dropped list keeps their items":     {last: "[{id: a}]", desired: "-", live: "[{id: a}, {id: x}]", ours: a, theirs: x, want: "[{id: x}]"},
		"and goes if there are none":           {last: "[{id: a}]", desired: "-", live: "[{id: a, note: t}]", ours: a, theirs: noteOnA, want: "-"},
		"an empty list that they filled stays": {last: "[]", desired: "-", live: "[{id: x}]", ours: ".: {}", theirs: x},
		"a null drops only our items":          {last: "[{id: a}]", desired: "null", live: "[{id: a}, {id: x}]", ours: a, theirs: x, want: "[{id: x}]"},
		"and is sent if that leaves no others": {last: "[{id: a}]", desired: "null", live: "[{id: a, note: t}]", ours: a, theirs: noteOnA, want: "null"},

		"a key that we leave out matches our item first":       {last: "[{port: 53}]", live: twins, ours: tcp, theirs: udp},
		"also when we drop it":                                 {last: "[{port: 53}]", desired: "[]", live: twins, ours: tcp, theirs: udp, want: "[{port: 53, via: UDP}]"},
		"and else theirs, which the server would refuse twice": {last: "[]", desired: "[{port: 53}]", live: "[{port: 53, via: TCP}]", theirs: tcp},
		"a null key is left out":                               {last: "[{port: 53, via: null}]", live: twins, ours: tcp, theirs: udp},
		"an exact key goes first": {
			last: "[]", desired: "[{port: 53}, {port: 53, via: UDP}]", live: "[{port: 53, via: UDP}]", theirs: udp,
			want: "[{port: 53}, {port: 53, via: UDP}]",
		},
		"then the item that spells out more": {
			last: "[]", desired: "[{v: 1}, {port: 53, v: 2}]", live: "[{port: 53, via: TCP}, {port: 80, via: TCP}]", theirs: tcp + web,
			want: "[{port: 80, via: TCP, v: 1}, {port: 53, via: TCP, v: 2}]",
		},
		"of two of ours, the one that we sent in the same way": {
			last: "[{port: 53, via: UDP}, {port: 53}]", desired: "[{port: 53}]", live: "[{port: 53, via: UDP}, {port: 53, via: TCP, note: t}]",
			ours: tcp + udp, theirs: `'k:{"port":53,"via":"TCP"}': {f:note: {}}`, want: "[{port: 53, via: TCP, note: t}]",
		},
		"a key that we stop setting is left to the server": {
			last: "[{port: 53, via: UDP}]", desired: "[{port: 53}]", live: "[{port: 53, via: UDP}, {port: 80, via: TCP}]", ours: udp, theirs: web,
			want: "[{port: 53}, {port: 80, via: TCP}]",
		},
		"unless its default might collide with their item": {
			last: "[{port: 53, via: UDP}]", desired: "[{port: 53, v: 1}]", live: twins, ours: udp, theirs: tcp,
			want: "[{port: 53, via: UDP, v: 1}, {port: 53, via: TCP}]",
		},
		"an item that is no object matches nothing": {last: "[]", desired: "[7]", live: "[{id: x}]", theirs: x, want: "[7, {id: x}]"},

		"a set keeps their values": {last: "[a]", desired: "[b]", live: "[x, a]", ours: `'v:"a"': {}`, theirs: `'v:"x"': {}`, want: "[b, x]"},
		"and never has one twice":  {last: "[1]", desired: "[1, 2]", live: "[2, 1]", ours: `'v:1': {}`, theirs: `'v:2': {}`},
		"its order means nothing":  {last: "[1, 2]", desired: "[2, 1]", live: "[1, 2, 3]", ours: `'v:1': {}, 'v:2': {}`, theirs: `'v:3': {}`},
		"an object in a set may have gained defaults": {
			last: "[{o: {a: 1}}]", live: "[{z: 1}, {o: {a: 1, d: 1}}]", ours: `'v:{"o":{"a":1,"d":1}}': {}`, theirs: `'v:{"z":1}': {}`,
		},
		"and is not made into their twin": {
			last: "[{a: 1, d: 2}]", desired: "[{a: 1}]", live: "[{a: 1, d: 2}, {a: 1, d: 1}]",
			ours: `'v:{"a":1,"d":2}': {}`, theirs: `'v:{"a":1,"d":1}': {}`,
		},

		"an atomic list is ours whole":  {last: "[a]", live: "[a, x]", theirs: ".: {}", want: "[a]"},
		"so is one with only our items": {last: "[{id: a}, {id: b}]", live: "[{id: b}, {id: a}]", ours: a + b, want: "[{id: a}, {id: b}]"},
		"a schema has the last word":    {kind: "a.b/v1 Gadget", last: "[{id: a}]", live: "[{id: a}, {id: x}]", ours: a, theirs: x, want: "[{id: a}]"},
		"as has a built-in kind":        {kind: "v1 Pod", last: "[{id: a}]", live: "[{id: a}, {id: x}]", ours: a, theirs: x, want: "[{id: a}]"},
	} {
		t.Run(reason, func(t *testing.T) {
			rules, seen := Rules{Root: rootOf(t, cmp.Or(row.kind, "a.b/v1 Unknown"))}, ownersOfList(t, row.ours, row.theirs)
			desired, want := withList(t, cmp.Or(row.desired, row.last)), withList(t, cmp.Or(row.want, row.live))
			var first, next jsondoc.Writer
			rules.Merge(&first, withList(t, row.last), desired, withList(t, row.live), seen)
			require.Equal(t, string(want.Raw()), string(first.Buf))
			rules.Merge(&next, desired, desired, want, seen)
			require.Equal(t, string(want.Raw()), string(next.Buf), "one write must settle")
		})
	}
}

func TestTakingOverASharedListInheritsOnlyTheFormerManagersItems(t *testing.T) {
	var w jsondoc.Writer
	owners := ownersOfList(t, `.: {}, 'v:"a"': {}`, `'v:"x"': {}`).tree
	Rules{Root: rootOf(t, "a.b/v1 Unknown")}.AppliedBy(&w, ownership.Named("us"), owners, withList(t, "-"), withList(t, "[a, x]"))
	require.JSONEq(t, `{"spec":{"l":["a"]}}`, string(w.Buf))
}

func BenchmarkSharedListGrowth(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		var desired, live, ours, theirs strings.Builder
		for port := range size {
			fmt.Fprintf(&desired, "{port: %d},", port)
			fmt.Fprintf(&live, "{port: %d, via: UDP}, {port: %[1]d, via: TCP},", port)
			fmt.Fprintf(&ours, `'k:{"port":%d,"via":"TCP"}': {},`, port)
			fmt.Fprintf(&theirs, `'k:{"port":%d,"via":"UDP"}': {},`, port)
		}
		rules, seen := Rules{Root: rootOf(b, "a.b/v1 Unknown")}, ownersOfList(b, ours.String(), theirs.String())
		want, have := withList(b, "["+desired.String()+"]"), withList(b, "["+live.String()+"]")
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				var w jsondoc.Writer
				rules.Merge(&w, want, want, have, seen)
				require.Equal(b, have.Raw(), w.Buf)
			}
		})
	}
}
