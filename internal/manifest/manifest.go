// Package manifest reads Kubernetes objects from files as people save them.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Object is one object, and where it came from.
type Object struct {
	// Source is such as "app.yaml:12" or "dump.json:1, items[3]".
	Source string
	JSON   jsondoc.Node

	schema.TypeMeta
	Namespace, Name string
}

func (o Object) String() string {
	return strings.TrimSpace(o.Kind + " " + path.Join(o.Namespace, o.Name))
}

// Unstructured returns a new copy of the object.
func (o Object) Unstructured() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: o.JSON.Value().(map[string]any)}
}

// Errorf returns an error that names the object and its source.
func (o Object) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", o.Source, o, fmt.Errorf(format, args...))
}

// document is one YAML document or top-level JSON value.
type document struct {
	line int
	json []byte
}

// lineError is an error at a line of the file.
type lineError struct {
	line  int
	cause string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.cause) }

// Parse reads the objects in the content of the file called name. Lists are
// flattened. A file without any document is an error, and an empty list is not.
func Parse(name string, content []byte) ([]Object, error) {
	documents, err := split(content)
	if located := new(lineError); errors.As(err, &located) {
		return nil, fmt.Errorf("%s:%w", name, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s: the file is empty: it holds no objects", name)
	}
	var objects []Object
	for _, d := range documents {
		source := fmt.Sprintf("%s:%d", name, d.line)
		root, err := new(jsondoc.Doc).ParseUpTo(d.json, 2*maxInput)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		if objects, err = flatten(objects, Object{Source: source, JSON: root}); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func split(content []byte) ([]document, error) {
	text, err := toUTF8(content)
	if err != nil {
		return nil, err
	}
	if start := bytes.TrimSpace(text); len(start) == 0 || start[0] != '{' && start[0] != '[' || bytes.HasPrefix(start, []byte("{{")) {
		return splitYAML(text)
	}
	documents, jsonErr := splitJSON(text)
	if jsonErr == nil {
		return documents, nil
	}
	// YAML can start with a brace too.
	if documents, err := splitYAML(text); err == nil {
		return documents, nil
	}
	return nil, jsonErr
}

// flatten appends o, or its items if it is a list. o's kind, if set, is the one its list implies.
func flatten(objects []Object, o Object) (_ []Object, err error) {
	items, itemKind := o.JSON, ""
	if o.JSON.Kind() != jsondoc.List {
		if err := o.identify(); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Source, err)
		}
		var isList bool
		if itemKind, isList = strings.CutSuffix(o.Kind, "List"); !isList || o.Name != "" {
			return append(objects, o), nil
		}
		if items = o.JSON.Get("items"); items.Exists() && items.Kind() != jsondoc.List {
			return nil, fmt.Errorf("%s: items is not a list", o.Source)
		}
	}
	for i, item := range items.Items() {
		if item.Kind() == jsondoc.List {
			return nil, fmt.Errorf("%s, items[%d]: %w", o.Source, i, errNotAnObject)
		}
		inner := Object{Source: fmt.Sprintf("%s, items[%d]", o.Source, i), JSON: item}
		if itemKind != "" {
			inner.APIVersion, inner.Kind = o.APIVersion, itemKind
		}
		if objects, err = flatten(objects, inner); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

var errNotAnObject = errors.New("the document is not a Kubernetes object: expected a map with apiVersion and kind")

// identify reads and checks the fields that name the object.
func (o *Object) identify() error {
	if o.JSON.Kind() != jsondoc.Object {
		return errNotAnObject
	}
	metadata := o.JSON.Get("metadata")
	if metadata.Exists() && metadata.Kind() != jsondoc.Object {
		return errors.New("metadata is not a map")
	}
	for _, f := range []struct {
		parent   jsondoc.Node
		key      string
		into     *string
		required bool
	}{
		{o.JSON, "kind", &o.Kind, true},
		{o.JSON, "apiVersion", &o.APIVersion, true},
		{metadata, "name", &o.Name, false},
		{metadata, "namespace", &o.Namespace, false},
	} {
		switch value := f.parent.Get(f.key); {
		case value.Exists() && value.Kind() != jsondoc.String:
			return fmt.Errorf("%s is not a string; put it in quotes", f.key)
		case value.Text() != "":
			*f.into = value.Text()
		case *f.into != "":
			o.JSON = jsondoc.With(o.JSON, jsondoc.AppendString(nil, *f.into), f.key)
		case f.required && o.Kind != "List":
			return fmt.Errorf("the document has no %s", f.key)
		}
	}
	return checkKind(o.TypeMeta)
}

var validKind = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

// checkKind refuses a kind that no server has, since the object would silently pair with nothing.
func checkKind(meta schema.TypeMeta) error {
	want := meta.Spelling()
	if strings.HasPrefix(meta.APIVersion, "argoproj.io/") && strings.EqualFold(meta.Kind, "Rollout") {
		want = "Rollout"
	}
	if !validKind.MatchString(meta.Kind) {
		return fmt.Errorf("%q is not a valid kind", meta.Kind)
	}
	if want != meta.Kind {
		return fmt.Errorf("the kind %s is spelled %s", meta.Kind, want)
	}
	return nil
}
