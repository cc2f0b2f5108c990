package annotation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

func TestARecordShrinksOnlyAsFarAsItMust(t *testing.T) {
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
		value, err := Form{DefaultKey, row.compact}.Fit(schema.KindNamed("v1", "ConfigMap"), configMap(row.keys, row.size), jsondoc.EmptyObject)
		require.NoError(t, err, reason)
		_, last, err := Decode(new(jsondoc.Doc), value)
		require.NoError(t, err, reason)
		require.Equal(t, row.keys, last.Get("data").Len(), reason)
		require.Equal(t, row.keepsValues, len(last.Get("data").First().Text()) == row.size, reason)
		require.Equal(t, row.zipped, !IsPlain(value), reason)
	}
}
