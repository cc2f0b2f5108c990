package peers

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

var values = strings.Split(`yes|No|on|y|~|null||0644|0o17|0x1F|1_000|+1|08|1e3|1.|.5|1.10|1.2.3|12:30|2001-01-01|9007199254740993|0b11|1Gi|"yes"|'0644'|`+
	`!!str 12|! 12|!!binary aGk=|é 🚀|"\u00e9\t"|a # comment|'{{ .Release.Name }}-x'|[a, ~, 1]|{a: 1, 2: b, on: c}|{<<: {a: 1, b: 2}, a: 3}|{a: 3, <<: {a: 1}}|{a: 1, a: 2}|`+
	`[&x {a: 1}, *x]`, "|")

var blocks = []string{"|\n    one\n    two", "|+\n    kept\n", "|-\n    --- not a separator", ">\n    folded\n    line", "\n  - a\n  -\n  - b: c", "'two\n    lines'"}

func randomObject(s *randobj.Source) string {
	text := "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: a}\nspec:"
	for _, key := range []string{"a", "1.23456789", "no", "z"}[s.IntN(4):] {
		text += "\n  " + key + ": " + randobj.Pick(s, randobj.Pick(s, values, values, blocks)...)
	}
	return text + "\n"
}

func randomFile(t *testing.T, s *randobj.Source) string {
	const inJSON = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"a": 1, "a": 1.0, "b": null, "c": "\u00e9"}}` + "\n"
	text := randobj.Pick(s, "", "", "---\n", "# comment\n")
	for i := range 1 + s.IntN(3) {
		if i > 0 {
			text += randobj.Pick(s, "---\n", "---\n---\n", "--- # next\n", "---# Source: a\n", "...\n---\n", "---\n# nothing\n---\n")
		}
		switch s.IntN(6) {
		case 0:
			text += inJSON
		case 1:
			text += "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {a: yes}}\n"
		case 2:
			text += "apiVersion: v1\nitems:\n"
			for range 1 + s.IntN(3) {
				text += "- " + strings.ReplaceAll(strings.TrimSuffix(randomObject(s), "\n"), "\n", "\n  ") + "\n"
			}
			text += "kind: List\n" + randobj.Pick(s, "", "metadata: {name: all}\n")
		default:
			text += randomObject(s)
		}
	}
	text = randobj.Pick(s, text, text, strings.TrimSuffix(text, "\n"), strings.ReplaceAll(text, "\n", "\r\n"), inJSON+inJSON)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return randobj.Pick(s, text, text, "\ufeff"+text, wide)
}

func TestWeReadWhatKubectlReads(t *testing.T) {
	source, name, compared := randobj.New(1), filepath.Join(t.TempDir(), "file.yaml"), 0
	for range 3000 {
		text := randomFile(t, source)
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &resource.FilenameOptions{Filenames: []string{name}}).Flatten().Do().Infos()
		if err != nil {
			// After a first document in JSON, kubectl refuses some separators. There is then nothing to agree with.
			require.Regexp(t, "json: offset|invalid character", err.Error(), "%q", text)
			continue
		}
		compared++
		objects, err := manifest.Reader{}.Load(name)
		require.NoError(t, err, "%q", text)
		require.Len(t, objects, len(infos), "%q", text)
		for i, o := range objects {
			// Where that separator ends no YAML document, kubectl takes it for a key, which a server then refuses.
			delete(infos[i].Object.(*unstructured.Unstructured).Object, "---# Source")
			theirs, err := json.Marshal(infos[i].Object)
			require.NoError(t, err)
			ours, err := json.Marshal(o.Unstructured())
			require.NoError(t, err)
			require.Equal(t, string(theirs), string(ours), "%q", text)
		}
	}
	require.Greater(t, compared, 2900)
}
