package annotation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

func TestLastAppliedShrinksOnlyAsFarAsItMust(t *testing.T) {
	configMap := func(keys, size int) []byte {
		entries := make([]string, keys)
		for i := range entries {
			entries[i] = fmt.Sprintf(`"k%05d":"%s"`, i, strings.Repeat("v", size))
		}
		return []byte(`{"data":{` + strings.Join(entries, ",") + `}}`)
	}
	for reason, row := range map[string]struct {
		keys, size          int
		compact             bool
		keepsValues, zipped bool
	}{
		"up to 64 KiB it stays as it is":     {keys: 1, size: 64<<10 - len(`{"data":{"k00000":""}}`), keepsValues: true},
		"past that long strings go":          {keys: 1, size: 64 << 10},
		"then short ones":                    {keys: 2000, size: 40},
		"then it is zipped":                  {keys: 5000, size: 40, zipped: true},
		"a compact one never has a long one": {keys: 1, size: 65, compact: true},
		"but keeps the short ones":           {keys: 1, size: 64, compact: true, keepsValues: true},
		"and takes the later steps too":      {keys: 5000, size: 40, compact: true, zipped: true},
	} {
		value, err := Form{Key: DefaultKey, Compact: row.compact}.Fit(schema.KindNamed("v1", "ConfigMap"), configMap(row.keys, row.size), jsondoc.EmptyObject)
		require.NoError(t, err, reason)
		_, last, err := Decode(new(jsondoc.Doc), value)
		require.NoError(t, err, reason)
		require.Equal(t, row.keys, last.Get("data").Len(), reason)
		require.Equal(t, row.keepsValues, len(last.Get("data").First().Text()) == row.size, reason)
		require.Equal(t, row.zipped, !IsPlain(value), reason)
	}
}

func TestADigestStandsForItsStringAlone(t *testing.T) {
	parse := func(text string) jsondoc.Node {
		return jsondoc.MustParse([]byte(strings.ReplaceAll(text, "LONG", strings.Repeat("a", 65))))
	}
	value, err := Form{Key: DefaultKey, Compact: true, Digests: true}.Fit(schema.KindNamed("v1", "ConfigMap"), parse(`{"data":{"a":"LONG"}}`).Raw(), jsondoc.EmptyObject)
	require.NoError(t, err)
	const standIn = `"redacted635361c48bb9eab1"` // as sha256sum gives it
	require.Equal(t, `{"data":{"a":`+standIn+`}}`, value)
	for _, test := range []struct {
		reason, applied, value string
		matches                bool
	}{
		{"the same string", standIn, `"LONG"`, true},
		{"another string", standIn, `"LONGa"`, false},
		{"inside a list of objects", `[{"a":` + standIn + `,"b":1}]`, `[{"a":"LONG","b":1}]`, true},
		{"under another key", `{"a":` + standIn + `}`, `{"b":"LONG"}`, false},
		{"with an item more", `[` + standIn + `]`, `["LONG",1]`, false},
		{"with an item less", `[` + standIn + `,1]`, `["LONG"]`, false},
		{"no digest", `"redacted"`, `"LONG"`, false},
		{"no digest, and the very same word", `["redacted"]`, `["redacted"]`, false},
		{"both missing", ``, ``, true},
	} {
		require.Equal(t, test.matches, Matches(parse(test.applied), parse(test.value)), test.reason)
	}
}
