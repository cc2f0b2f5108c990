// Package patchcase reads the patch cases in testdata/cases, for the tests that run them
// on a real server and for those that replay what it stored. testdata/README.md explains the fields.
package patchcase

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// ID is the text that stands for a name unique to a run.
const ID = "case-id"

// Forms are the two ways in which callers hold an object.
var Forms = []string{"typed", "unstructured"}

// Case is one file.
type Case struct {
	About   string                       `json:"about"`
	Setup   []*unstructured.Unstructured `json:"setup"`
	Create  *unstructured.Unstructured   `json:"create"`
	Desired *unstructured.Unstructured   `json:"desired"`
	Others  []Edit                       `json:"others"`
	Want    string                       `json:"want"`
	After   map[string]any               `json:"after"`
	Only    string                       `json:"only"`
	Pad     *struct {
		Pointer string `json:"pointer"`
		Bytes   int    `json:"bytes"`
	} `json:"pad"`
}

// Edit is another writer's patch.
type Edit struct {
	Type        string          `json:"type"`
	Patch       json.RawMessage `json:"patch"`
	Subresource string          `json:"subresource"`
	Manager     string          `json:"manager"`
}

// PatchType converts Type.
func (e Edit) PatchType() types.PatchType {
	return map[string]types.PatchType{"merge": types.MergePatchType, "strategic": types.StrategicMergePatchType, "json": types.JSONPatchType}[e.Type]
}

// Names lists the cases in a testdata folder, as in "patch/some-case".
func Names(testdata string) (names []string) {
	for _, group := range []string{"patch", "ownership", "rewrites", "defaults"} {
		files, _ := filepath.Glob(filepath.Join(testdata, "cases", group, "*.yaml")) // the pattern is well-formed
		for _, file := range files {
			names = append(names, group+"/"+strings.TrimSuffix(filepath.Base(file), ".yaml"))
		}
	}
	return names
}

// ReadYAML decodes a file, with each old text in it replaced by the new one that follows it.
func ReadYAML(file string, into any, oldNew ...string) error {
	text, err := os.ReadFile(file)
	if err == nil {
		text, err = yaml.YAMLToJSON([]byte(strings.NewReplacer(oldNew...).Replace(string(text))))
	}
	if err == nil {
		err = utiljson.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// Load reads a case, and puts its objects in the namespace id.
func Load(testdata, name, id string) (*Case, error) {
	c := new(Case)
	if err := ReadYAML(filepath.Join(testdata, "cases", name+".yaml"), c, ID, id); err != nil {
		return nil, err
	}
	if c.Desired == nil {
		c.Desired = c.Create.DeepCopy()
	}
	for _, u := range append(c.Setup, c.Create, c.Desired) {
		u.SetNamespace(id)
	}
	if c.Pad == nil {
		return c, nil
	}
	for _, u := range []*unstructured.Unstructured{c.Create, c.Desired} {
		padded := fmt.Sprint(At(u, c.Pad.Pointer)) + c.padding()
		if err := unstructured.SetNestedField(u.Object, padded, strings.Split(c.Pad.Pointer, "/")[1:]...); err != nil {
			return nil, err
		}
	}
	if text, ok := c.After[c.Pad.Pointer].(string); ok {
		c.After[c.Pad.Pointer] = text + c.padding()
	}
	return c, nil
}

func (c *Case) padding() string { return Noise(c.Pad.Bytes) }

// Noise returns text that does not compress.
func Noise(size int) string {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(random) // which cannot fail
	return base64.StdEncoding.EncodeToString(random)[:size]
}

// InForm converts u. It returns nil where the form does not exist, as for a typed kind that scheme lacks.
func InForm(scheme *runtime.Scheme, form string, u *unstructured.Unstructured) (runtime.Object, error) {
	if form == "unstructured" {
		return u.DeepCopy(), nil
	}
	if !scheme.Recognizes(u.GroupVersionKind()) {
		return nil, nil
	}
	typed, err := scheme.New(u.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	text, err := u.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return typed, utiljson.Unmarshal(text, typed)
}

// Plain converts a value to what unstructured objects hold. It panics for one that has no JSON form.
func Plain(value any) (out any) {
	text, err := json.Marshal(value)
	if err == nil {
		err = utiljson.Unmarshal(text, &out)
	}
	if err != nil {
		panic(err)
	}
	return out
}

// At follows a JSON Pointer, and returns nil where there is nothing.
func At(obj any, pointer string) any {
	value := Plain(obj)
	for _, token := range strings.Split(pointer, "/")[1:] {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(token)]
		case []any:
			value = nil
			if i, err := strconv.Atoi(token); err == nil && i < len(parent) {
				value = parent[i]
			}
		default:
			return nil
		}
	}
	return value
}
