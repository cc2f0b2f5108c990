package ownership

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

func TestFieldsAreFoundHoweverTheServerSpellsThem(t *testing.T) {
	tree := Read([]Entry{
		{Manager: "first", Fields: []byte(`{"f:ports": {"k:{\"protocol\":\"TCP\", \"port\":80}": {"f:name": {}, ".": {}}}, "f:a\u0022<\u003e": {}}`)},
		{Manager: "second", Fields: []byte(`{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{"f:name":{}}},"f:set":{"v:\"a\"":{}}}`)},
	})
	ports := tree.Member([]byte("ports"))
	port := ports.Item(jsondoc.MustParse([]byte(`{"name":"http","port":80,"protocol":"TCP"}`)))
	require.False(t, ports.OwnedBy(Anyone), "neither writer lists the list itself")
	require.True(t, port.OwnedBy(Named("first")))
	require.False(t, port.OwnedBy(Named("second")))
	require.True(t, port.Member([]byte("name")).OwnedBy(Named("second")))
	require.True(t, tree.Member([]byte(`a\"<>`)).IsWhole())
	require.True(t, tree.Member([]byte("set")).Item(jsondoc.MustParse([]byte(`"a"`))).OwnedBy(Named("second")))
}

func TestOneMalformedEntryMakesAllCountAsAbsent(t *testing.T) {
	for _, text := range []string{``, `null`, `[]`, `{"f:a":1}`, `{"f:a":null}`, `{"a":{}}`, `{"k:{":{}}`, `{"f:a":{}`, `{"f:a":{"f:b`, `{"f:a" {}}`} {
		require.Nil(t, Read([]Entry{{Fields: []byte(`{"f:a":{}}`)}, {Fields: []byte(text)}}), text)
	}
}
