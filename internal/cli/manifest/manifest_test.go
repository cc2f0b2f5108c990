package manifest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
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
		"byte-order marks":                   "\ufeff" + cleanYAML + "---\n\ufeff" + cleanYAML,
		"a separator with a comment on it":   "---# Source: a\n" + cleanYAML + "---# Source: b\n" + cleanYAML,
		"no final newline":                   strings.TrimSpace(two),
		"YAML in braces":                     strings.Replace(cleanJSON, `"kind":`, "kind: ", 1) + "\n---\n" + cleanJSON + " # a comment",
		"a List with a name":                 `{"apiVersion":"v1","kind":"List","metadata":{"name":"all"},"items":[` + cleanJSON + "," + cleanJSON + "]}",
		"UTF-16 from PowerShell":             inUTF16(binary.LittleEndian, "\ufeff"+strings.ReplaceAll(two, "\n", "\r\n")),
		"big-endian UTF-16":                  inUTF16(binary.BigEndian, "\ufeff"+cleanJSON+cleanJSON),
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
		objects, err := Reader{}.Parse("f", []byte(text))
		require.NoError(t, err, form)
		require.Len(t, objects, 2, form)
		for _, o := range objects {
			require.Equal(t, cleanJSON, string(o.JSON.Raw()), form)
		}
	}
}

func TestFilesReadAsKubectlReadsThem(t *testing.T) {
	files, err := filepath.Glob("../../../testdata/cases/yaml/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, name := range files {
		want, err := os.ReadFile(strings.TrimSuffix(name, ".yaml") + ".kubectl.json")
		require.NoError(t, err)
		objects, err := Reader{Warn: func(warning error) { t.Error(warning) }}.Load(name)
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(objects[0].JSON.Raw()), name)
	}
}

func TestTemplatesAndNullsAreData(t *testing.T) {
	objects, err := Reader{}.Parse("f", []byte("apiVersion: a/v1\nkind: AllowList\nmetadata: {name: a}\nitems:\n- x\nvalues:\n  name: '{{ .Release.Name }}-secret'\n  unset:\n"))
	require.NoError(t, err)
	require.Equal(t, map[string]any{"name": "{{ .Release.Name }}-secret", "unset": nil}, objects[0].Unstructured().Object["values"])
	require.NotContains(t, string(objects[0].JSON.Raw()), "unset", "canonical JSON drops it")
}

func TestWhatKubectlLosesInSilenceGetsAWarning(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\n"
	for text, want := range map[string]string{
		cleanYAML + cleanYAML:                          `f:10: duplicate key "kind", first at line 2; the last one wins. If two objects run together`,
		"---\n" + pod + "---\n" + pod + "a: 1\na: 2\n": `f:8: duplicate key "a", first at line 7`,
		"kind: List\nitems:\n- {apiVersion: v1, kind: Pod}\n- apiVersion: v1\n  kind: Pod\n  a: 1\n  a: 2\n": `f:7: duplicate key "a", first at line 6`,
		`{"apiVersion":"v1","kind":"Pod","a":1,"a":2}`:                                                       "f:1: a: duplicate key; the last one wins",
		pod + "...\n" + pod:          "f:1: only the first document here is read",
		pod + "password: !hunter2\n": "f:3: the value starts with !",
	} {
		var warnings []error
		objects, err := Reader{Warn: func(warning error) { warnings = append(warnings, warning) }}.Parse("f", []byte(text))
		require.NoError(t, err)
		require.ErrorContains(t, errors.Join(warnings...), want)
		require.NotContains(t, errors.Join(warnings...).Error(), "hunter")
		require.NotEqual(t, "1", objects[len(objects)-1].JSON.Get("a").Text(), "the last wins")
	}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	for _, value := range []string{
		"*hunter2", "!!int hunter2", "{[hunter2]: a}", "{~: hunter2}", "{{hunter2: a}: b}", "&hunter2 [*hunter2]", "a\n--- hunter2", "'hunter2", "hunter2: a",
	} {
		_, err := Reader{}.Parse("f", []byte("apiVersion: v1\nkind: Secret\nstringData:\n  password: "+value+"\n"))
		require.Regexp(t, `^f:\d+: `, err, value)
		require.NotContains(t, err.Error(), "hunter")
	}
}

func TestInputPastALimitIsRefusedWithin256MiB(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\n"
	for want, text := range map[string]string{
		"YAML is larger than 8 MiB":       head + "list:\n" + strings.Repeat("- a\n", 34<<18),
		"JSON is larger than 32 MiB":      `{"apiVersion":"v1","kind":"ConfigMap","list":[` + strings.Repeat("1,", 17<<20) + "1]}",
		"aliases expand to too much data": head + "a: &a " + strings.Repeat("x", 100<<10) + "\nb: [" + strings.Repeat("*a,", 5000) + "]",
	} {
		var before, after runtime.MemStats
		content := []byte(text)
		runtime.ReadMemStats(&before)
		_, err := Reader{}.Parse("f", content)
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, want)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<20), want)
	}
}

func TestOnlyAListMayPassTheLimitOnYAML(t *testing.T) {
	half := "- {apiVersion: v1, kind: Pod, a: " + strings.Repeat("x", maxYAML/2) + "}\n"
	for reason, text := range map[string]string{
		"another kind with items":     "apiVersion: a/v1\nkind: Menu\nitems:\n" + half + half,
		"its kind comes last":         "apiVersion: a/v1\nitems:\n" + strings.Repeat("- "+strings.Repeat("a", 61)+"\n", 2*maxYAML/64) + "kind: Menu\n",
		"a kind named like a list":    "apiVersion: a/v1\nkind: AllowList\nmetadata: {name: a}\nitems:\n- a\n" + half + half,
		"items further in":            "apiVersion: a/v1\nkind: Menu\nspec:\n items:\n " + half + " " + half,
		"one item of a List":          "kind: List\nitems:\n- a: " + strings.Repeat("x", maxYAML) + "\n",
		"a List apart from its items": "kind: List\nitems:\n" + half + "a: " + strings.Repeat("x", maxYAML) + "\n",
	} {
		var before, after runtime.MemStats
		content := []byte(text)
		runtime.ReadMemStats(&before)
		_, err := Reader{}.Parse("f", content)
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, "YAML is larger than 8 MiB", reason)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<20), reason)
	}
	objects, err := Reader{}.Parse("f", []byte("items: # all of them\n\n# the first\n"+half+half+"kind: List\n"))
	require.NoError(t, err)
	require.Len(t, objects, 2)
}

func TestBrokenFilesNameThePlaceAndTheCause(t *testing.T) {
	bomb, merges := "a0: &a0 [x, x]\n", "a0: &a0 {}\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"":                                       "f: the file is empty",
		"# only a comment\n":                     "f: the file is empty",
		"just words\n":                           "f:1: the document is not a Kubernetes object",
		cleanYAML + "---\napiVersion: v1\n":      "f:10: the document has no kind",
		"kind: List\nitems: [{kind: Pod}]\n":     "f:1, items[0]: the document has no apiVersion",
		cleanJSON + "\n" + `{"a":1,}`:            "f:2: invalid JSON",
		"kind: Pod\nmetadata:\n\tname: a\n":      "f:3: the line is indented with a tab",
		"kind: Pod\nspec:\n  a: {{ .Values.a }}": "f:3: this looks like an unrendered template",
		"{{- if .Values.on }}\nkind: Pod\n":      "f:1: this looks like an unrendered template",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: 'a-{{ .Values.tag }}'}": "f:1: name: this looks like an unrendered template",
		"{\n\"kind\": \"Pod\",\n\"a\": [1":                                   "f:3: invalid JSON: the text ends early",
		"kind: Pod\nname: caf\xe9\n":                                         "f:2: the file is not UTF-8",
		"kind: Pod\npassword: *hunter2\n":                                    "f:1: invalid YAML: unknown anchor",
		"kind: Pod\nratio: .nan\n":                                           "f:1: invalid YAML: unsupported value",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: 123}":                   "f:1: name is not a string",
		"apiVersion: v1\nkind: pod":                                          "f:1: the kind pod is spelled Pod",
		"apiVersion: v1\nkind: Pod.":                                         `f:1: "Pod." is not a valid kind`,
		"```yaml\n" + cleanYAML:                                              "f:1: the line is a Markdown code fence",
		"// note\n{\n\"kind\": \"Pod\"}":                                     "f:1: neither YAML nor JSON has // comments",
		"apiVersion:\u00a0v1\nkind: Pod":                                     "f:1: a no-break space",
		"kind: List\nitems:\n- a: 1\n- a: 1\n  b: c: d\n":                    "f:5: invalid YAML",
		"a: &a [*a]\n":                                                       "f:1: invalid YAML",
		bomb:                                                                 "aliases expand to too much data",
		merges:                                                               "aliases expand to too much data",
	} {
		_, err := Reader{}.Parse("f", []byte(text))
		require.ErrorContains(t, err, want)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"b.YML": cleanYAML, "a/c.json": cleanJSON, "empty.yaml": "", "z.yaml": "# nothing", "notes.md": "{", ".git/x.yaml": "{"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	objects, err := Reader{}.Load(dir)
	require.NoError(t, err)
	require.Len(t, objects, 2)

	require.NoError(t, os.Truncate(filepath.Join(dir, "b.YML"), maxInput+1))
	for name, stdin := range map[string]io.Reader{dir: bytes.NewReader(nil), "-": endless{}} {
		_, err = Reader{Stdin: stdin}.Load(name)
		require.ErrorContains(t, err, "larger than the limit of 200 MiB")
	}
	_, err = Reader{}.Load(t.TempDir())
	require.ErrorContains(t, err, "no .yaml, .yml or .json files")
}
