package ownership

import (
	"testing"

	"github.com/stretchr/testify/require"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

func TestGiveBack(t *testing.T) {
	parse := func(text string) (value object) {
		data, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err)
		require.NoError(t, utiljson.Unmarshal(data, &value))
		return value
	}
	entry := func(writer, fields string) string { return "{manager: " + writer + ", fieldsV1: {" + fields + "}}" }
	const port, otherPort, ours = `'k:{"port":1}': {.: {}, 'f:port': {}}`, `'k:{"port":2}': {.: {}, 'f:port': {}}`, "'f:a': {}, 'f:b': {}"
	theirA := entry("them", "'f:a': {}")
	for _, test := range []struct{ reason, old, created, before, after, want string }{
		{"a carried value goes back", "a: 1", "a: 1, b: 1", theirA, entry("us", ours), theirA + "," + entry("us", "'f:b': {}")},
		{"one that we have changed is ours", "a: 1", "a: 2, b: 1", theirA, entry("us", ours), ""},
		{"one that was left out is nobody's", "a: 1", "b: 1", theirA, entry("us", "'f:b': {}"), ""},
		{"a shared one stays shared", "a: 1", "a: 1, b: 1", theirA + "," + entry("us", "'f:a': {}"), entry("us", ours), theirA + "," + entry("us", ours)},
		{"status is not carried", "a: 1", "a: 1, b: 1", entry("them, subresource: status", "'f:a': {}"), entry("us", ours), ""},
		{"it has been given back already", "a: 1", "a: 1, b: 1", theirA, theirA + "," + entry("us", "'f:b': {}"), ""},
		{
			"our own write through scale is a writer of its own", "a: 1", "a: 1", entry("us, subresource: scale", "'f:a': {}"), entry("us", "'f:a': {}"),
			entry("us, subresource: scale", "'f:a': {}"),
		},
		{
			"items go by their keys, and the list stays ours", "a: [{port: 1}]", "a: [{port: 2}, {port: 1}]",
			entry("them", "'f:a': {"+port+"}"), entry("us", "'f:a': {.: {}, "+port+", "+otherPort+"}"),
			entry("them", "'f:a': {"+port+"}") + "," + entry("us", "'f:a': {.: {}, "+otherPort+"}"),
		},
		{
			"those of a set by their values", "a: [x, z]", "a: [x, w]", entry("them", `'f:a': {.: {}, 'v:"x"': {}, 'v:"z"': {}}`), entry("us", `'f:a': {.: {}, 'v:"x"': {}, 'v:"w"': {}}`),
			entry("them", `'f:a': {.: {}, 'v:"x"': {}}`) + "," + entry("us", `'f:a': {'v:"w"': {}}`),
		},
	} {
		old := parse("{metadata: {managedFields: [" + test.before + "]}, " + test.old + "}")
		got := GiveBack("us", old, parse("{metadata: {managedFields: ["+test.after+"]}, "+test.created+"}"))
		require.ElementsMatch(t, parse("want: [" + test.want + "]")["want"], got, test.reason)
	}
}
