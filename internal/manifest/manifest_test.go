package manifest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/canonical"
)

const (
	cleanYAML = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    é 🚀\n    two\n"
	cleanJSON = `{"apiVersion":"v1","data":{"text":"é 🚀\ntwo\n"},"kind":"ConfigMap","metadata":{"name":"a"}}`
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	two := cleanYAML + "---\n" + cleanYAML
	item := "- " + strings.ReplaceAll(strings.TrimSpace(cleanYAML), "\n", "\n  ") + "\n"
	bare := `{"data":{"text":"é 🚀\ntwo\n"},"metadata":{"name":"a"}}`
	for form, text := range map[string]string{
		"comments and empty documents":       "# top\n---\n---\n" + cleanYAML + "...\n--- # next\n" + cleanYAML + "---\n# nothing\n",
		"CRLF":                               strings.ReplaceAll(two, "\n", "\r\n"),
		"byte-order marks":                   "\ufeff" + cleanYAML + "\ufeff---\n" + cleanYAML,
		"UTF-16 from PowerShell":             inUTF16(binary.LittleEndian, "\ufeff"+strings.ReplaceAll(two, "\n", "\r\n")),
		"UTF-16 without a mark":              inUTF16(binary.BigEndian, cleanJSON+cleanJSON),
		"concatenated JSON":                  cleanJSON + "\n\t" + cleanJSON,
		"JSON in YAML documents":             cleanJSON + "\n---\n" + cleanJSON,
		"a List from kubectl":                "apiVersion: v1\nitems:\n" + item + "# between\n\n" + item + "kind: List\nmetadata: {}\n",
		"a List with an alias between items": "kind: List\nitems:\n- &one " + cleanJSON + "\n- *one\n",
		"a List and a further document":      "kind: List\nitems:\n" + item + "---\n" + cleanYAML,
		"a JSON array":                       "[" + cleanJSON + "," + cleanJSON + "]",
		"a List":                             `{"apiVersion":"v1","kind":"List","items":[` + cleanJSON + "," + cleanJSON + "]}",
		"a typed list":                       `{"apiVersion":"v1","kind":"ConfigMapList","items":[` + bare + "," + bare + "]}",
		"anchors and merges":                 "kind: List\nbase: &b {kind: Other, apiVersion: v1}\nitems:\n- &one {<<: [*b, " + bare + "], kind: ConfigMap}\n- *one\n",
	} {
		objects, err := Parse("f", []byte(text))
		require.NoError(t, err, form)
		require.Len(t, objects, 2, form)
		for _, o := range objects {
			require.Equal(t, cleanJSON, string(o.JSON.Raw()), form)
		}
	}
}

func TestScalarsReadAsKubectlReadsThem(t *testing.T) {
	for _, scalar := range strings.Fields(`yes No on OFF y n true ~ null 0644 0o17 0x1F 1_000 +1 -0 08 1e3 1. .5 1.10 1.2.3 12:30 2001-01-01
		2001-01-01T00:00:00Z 9007199254740993 18446744073709551615 1e999 0b11 -0b11 _1 1Gi 500m "yes" '0644' !!str_12 !!binary_aGk= = Infinity 0x1p4`) {
		text := []byte("apiVersion: v1\nkind: K\nv: [" + strings.ReplaceAll(strings.ReplaceAll(scalar, "str_", "str "), "ry_", "ry ") + "]\n")
		theirs, err := yaml.YAMLToJSON(text)
		require.NoError(t, err)
		want, err := canonical.Transform(theirs)
		require.NoError(t, err)
		objects, err := Parse("f", text)
		require.NoError(t, err)
		require.Equal(t, string(want), string(objects[0].JSON.Raw()), scalar)
	}
}

func TestBrokenFilesNameThePlaceAndTheCause(t *testing.T) {
	bomb, merges := "a0: &a0 [x, x]\n", "a0: &a0 {}\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"":                                                 "f: the file is empty",
		"# only a comment\n":                               "f: the file is empty",
		"just words\n":                                     "f:1: the document is not a Kubernetes object",
		cleanYAML + "---\napiVersion: v1\n":                "f:10: the document has no kind",
		"kind: List\nitems: [{kind: Pod}]\n":               "f:1, items[0]: the document has no apiVersion",
		cleanYAML + cleanYAML:                              `f:9: duplicate key "apiVersion", first at line 1; is a "---" line missing`,
		cleanJSON + "\n" + `{"a":{"b":1,"b":2}}`:           "f:2: a.b: duplicate key",
		"kind: Pod\nmetadata:\n\tname: a\n":                "f:3: the line is indented with a tab",
		"kind: Pod\nspec:\n  a: {{ .Values.a }}":           "f:3: this looks like an unrendered template",
		"{{- if .Values.on }}\nkind: Pod\n":                "f:1: this looks like an unrendered template",
		"kind: Pod\nimage: web:{{ .Values.tag }}":          "f:2: this looks like an unrendered template",
		"{\n\"kind\": \"Pod\",\n\"a\": [1":                 "f:3: invalid JSON: the text ends early",
		"kind: Pod\nname: caf\xe9\n":                       "f:2: the file is not UTF-8",
		"kind: Pod\npassword: *hunter2\n":                  "invalid YAML: unknown anchor referenced",
		"kind: Pod\npassword: !hunter2\n":                  "f:2: the value starts with !",
		"kind: Pod\nratio: .nan\n":                         "f:2: NaN",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: 123}": "f:1: name is not a string",
		"apiVersion: v1\nkind: pod":                        "f:1: the kind pod is spelled Pod",
		"apiVersion: v1\nkind: Pod.":                       `f:1: "Pod." is not a valid kind`,
		"```yaml\n" + cleanYAML:                            "f:1: the line is a Markdown code fence",
		"// note\n{\n\"kind\": \"Pod\"}":                   "f:1: neither YAML nor JSON has // comments",
		"apiVersion:\u00a0v1\nkind: Pod":                   "f:1: a no-break space",
		"kind: List\nitems:\n- a: 1\n- a: 1\n  a: 2\n":     "f:5: duplicate key",
		"a: &a [*a]\n":                                     "an alias refers to itself",
		bomb:                                               "aliases expand to too much data",
		merges:                                             "aliases expand to too much data",
	} {
		_, err := Parse("f", []byte(text))
		require.ErrorContains(t, err, want)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"b.YML": cleanYAML, "a/c.json": cleanJSON, "notes.md": "{", ".git/x.yaml": "{"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	objects, err := Load(dir, nil)
	require.NoError(t, err)
	require.Len(t, objects, 2)

	require.NoError(t, os.Truncate(filepath.Join(dir, "b.YML"), maxInput+1))
	for name, stdin := range map[string]io.Reader{dir: bytes.NewReader(nil), "-": endless{}} {
		_, err = Load(name, stdin)
		require.ErrorContains(t, err, "larger than the limit of 200 MiB")
	}
	_, err = Load(t.TempDir(), nil)
	require.ErrorContains(t, err, "no .yaml, .yml or .json files")
}
