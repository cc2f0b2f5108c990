package fieldpath

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

const document = `{"m":{"a.b/c":1,"d":2},"ports":[{"port":53},{"name":"a,b","port":53,"protocol":"UDP"}]}`

var remainders = map[string]string{
	`m`:                                `{"ports":[{"port":53},{"name":"a,b","port":53,"protocol":"UDP"}]}`,
	`.m["a.b/c"]`:                      `{"m":{"d":2},"ports":[{"port":53},{"name":"a,b","port":53,"protocol":"UDP"}]}`,
	`[*][*]`:                           `{"m":{},"ports":[]}`,
	`ports[*].port`:                    `{"m":{"a.b/c":1,"d":2},"ports":[{},{"name":"a,b","protocol":"UDP"}]}`,
	`ports[1]`:                         `{"m":{"a.b/c":1,"d":2},"ports":[{"port":53}]}`,
	`ports[name="a,b"]`:                `{"m":{"a.b/c":1,"d":2},"ports":[{"port":53}]}`,
	`ports[port=53,protocol=UDP]`:      `{"m":{"a.b/c":1,"d":2},"ports":[{"port":53}]}`,
	`ports[port=53,protocol=TCP].port`: `{"m":{"a.b/c":1,"d":2},"ports":[{},{"name":"a,b","port":53,"protocol":"UDP"}]}`,
	`m.d.e[0]`:                         document,
}

var malformed = []string{``, `.`, `a.`, `a..b`, `a[`, `a[]`, `a[x]`, `a[-1]`, `a[x=]`, `a[x=1,]`, `a["x]`, `a]`, `a[0]b`, `a b`, `a.*`, `labels.example.com/x`}

func remove(p Path) string {
	var w jsondoc.Writer
	Remove(&w, jsondoc.MustParse([]byte(document)), p)
	return string(w.Buf)
}

func TestRemove(t *testing.T) {
	for text, want := range remainders {
		require.Equal(t, want, remove(MustParse(text)), text)
	}
	for _, text := range malformed {
		_, err := Parse(text)
		require.ErrorContains(t, err, "at offset", text)
	}
}

// FuzzParse checks that any path is refused or usable, and that any name survives being written as a path.
func FuzzParse(f *testing.F) {
	for text := range remainders {
		f.Add(text)
	}
	for _, text := range malformed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Parse(text); err == nil {
			rest := remove(p)
			require.Equal(t, rest, string(jsondoc.MustParse([]byte(rest)).Raw()))
			require.Equal(t, p.Exists(jsondoc.MustParse([]byte(document))), rest != document)
		}
		name := jsondoc.ValidText(text)
		p, err := Parse(jsondoc.MemberStep(name) + ItemStep([]Condition{{name, name}}))
		require.NoError(t, err)
		key := jsondoc.Escape(name)
		require.Equal(t, Path{{kind: byName, key: key}, {kind: byMembers, conditions: []Condition{{key, name}}}}, p)
	})
}
