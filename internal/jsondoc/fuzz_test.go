package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzParse holds the reader against encoding/json, and the scanner against the rewriter.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		``, `null`, ` 1`, `-`, `-0`, `01`, `1.`, `1e400`, `1.5e-7`, `18446744073709551616`, `tru`, `[1,]`, `[null,{}]`, `{"a":1,}`,
		`{"":0,"\"":1,"#":2}`, `{"b":{"d":null,"c":[]},"a":"\u00e9\ud800\udc00\ud800x"}`, `{"a":1,"a":2}`, "{\"\xff\":1,\"\xfe\":2}",
		`"{\"kind\":\"Pod\",\"a\":\"\\\"\",\"spec\":{}}\n\u001f"`, `"\"\"\"\"\"\"\"\"\"x\\"`, "\"\x1f\"", "[1]\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var sent string
		require.NoError(t, json.Unmarshal(AppendString(nil, string(text)), &sent))
		require.Equal(t, ValidText(string(text)), sent)

		var want any
		wantErr := json.Unmarshal(text, &want)
		root, err := Parse(text)
		if errors.Is(err, ErrDuplicateKey) {
			require.True(t, json.Valid(text))
			return
		}
		require.Equal(t, wantErr == nil, err == nil, "encoding/json: %v, ours: %v", wantErr, err)
		if err != nil {
			return
		}
		rewritten, err := rewrite(text, MaxSize, dropNulls)
		require.NoError(t, err)
		require.Equal(t, string(rewritten), string(root.Raw()))
		require.Equal(t, bytes.Equal(rewritten, text), new(Doc).scan(text, MaxDepth))

		var got, decoded any
		require.NoError(t, json.Unmarshal(root.Raw(), &got))
		require.Equal(t, withoutNulls(want), got)
		values, err := json.Marshal(root.Value())
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(values, &decoded))
		require.Equal(t, got, decoded)
	})
}

func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if withoutNulls(member) == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, item := range value {
			withoutNulls(item)
		}
	}
	return value
}
