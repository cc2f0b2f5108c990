// Package manifest reads Kubernetes objects from files as kubectl does, with its libraries.
// What it adds is limits, warnings, and errors that say where and never quote a value.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Object is one object, and where it came from.
type Object struct {
	// Source is such as "app.yaml:12" or "dump.json:1, items[3]".
	Source string
	// JSON is canonical, and withNulls is the object as written.
	JSON, withNulls jsondoc.Node

	schema.TypeMeta
	Namespace, Name string
}

func (o Object) String() string {
	return strings.TrimSpace(o.Kind + " " + path.Join(o.Namespace, o.Name))
}

// Unstructured returns a new copy of the object.
func (o Object) Unstructured() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: o.withNulls.Value().(map[string]any)}
}

// Errorf returns an error that names the object and its source.
func (o Object) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", o.Source, o, fmt.Errorf(format, args...))
}

// ErrEmpty is the error for input without any document. An empty list is not that.
var ErrEmpty = errors.New("the file is empty: it holds no objects")

// OpenAPIKind is the Kind of an Object that is an OpenAPI document.
const OpenAPIKind = "OpenAPI document"

// Reader reads objects. The zero value drops warnings.
type Reader struct {
	Stdin io.Reader
	// Warn gets what kubectl would accept in silence, though it may lose something.
	Warn func(error)
	// OpenAPI lets OpenAPI documents through.
	OpenAPI bool
	// NeedsObjects makes an empty list an error, for a command whose verdict on nothing would read as "all is well".
	NeedsObjects bool
}

func (r Reader) warn(warning error) {
	if r.Warn != nil {
		r.Warn(warning)
	}
}

// Parse reads the objects in the content of the file called name. Lists are flattened.
func (r Reader) Parse(name string, content []byte) (objects []Object, err error) {
	var s splitter
	documents, problem := s.split(content)
	if problem != nil {
		return nil, fmt.Errorf("%s:%w", name, problem)
	}
	for _, warning := range s.warnings {
		r.warn(fmt.Errorf("%s:%w", name, warning))
	}
	documents = slices.DeleteFunc(documents, func(d document) bool { return string(bytes.TrimSpace(d.json)) == "null" })
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s: %w", name, ErrEmpty)
	}
	for _, d := range documents {
		source := fmt.Sprintf("%s:%d", name, d.line)
		root, warning, err := index(d.json)
		if warning != nil {
			r.warn(fmt.Errorf("%s: %w", source, warning))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		if r.OpenAPI && root.Get("openapi").Exists() && !root.Get("kind").Exists() {
			kind := schema.TypeMeta{Kind: OpenAPIKind}
			objects = append(objects, Object{Source: source, JSON: root, withNulls: root, TypeMeta: kind})
			continue
		}
		objects, err = flatten(objects, Object{Source: source, withNulls: root})
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// flatten appends o, or its items if it is a list. o's kind, if set, is the one its list implies.
func flatten(objects []Object, o Object) (_ []Object, err error) {
	items, itemKind := o.withNulls, ""
	if items.Kind() != jsondoc.List {
		if err := o.identify(); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Source, err)
		}
		items, itemKind = valueOf(o.withNulls, "items"), strings.TrimSuffix(o.Kind, "List")
		if !isList(o.Kind, o.Name, items.First()) {
			return appendObject(objects, o)
		}
		if items.Exists() && items.Kind() != jsondoc.List {
			return nil, fmt.Errorf("%s: items is not a list", o.Source)
		}
	}
	for i, item := range items.Items() {
		if item.Kind() == jsondoc.List {
			return nil, fmt.Errorf("%s, items[%d]: %w", o.Source, i, errNotAnObject)
		}
		inner := Object{Source: fmt.Sprintf("%s, items[%d]", o.Source, i), withNulls: item}
		if itemKind != "" {
			inner.APIVersion, inner.Kind = o.APIVersion, itemKind
		}
		objects, err = flatten(objects, inner)
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// isList tells a list of objects from one object.
func isList(kind, name string, firstItem jsondoc.Node) bool {
	// A custom kind such as AllowList is an object in its own right, with a name and no objects in it.
	onlyNamedLikeAList := kind != "List" && name != "" && firstItem.Kind() != jsondoc.Object
	return strings.HasSuffix(kind, "List") && !onlyNamedLikeAList
}

func appendObject(objects []Object, o Object) (_ []Object, err error) {
	o.JSON = o.withNulls
	isNull := func(n jsondoc.Node) bool { return n.Kind() == jsondoc.Null }
	if len(o.JSON.Raw()) > jsondoc.MaxSize || o.JSON.Any(isNull) {
		o.JSON, err = jsondoc.Parse(o.withNulls.Raw())
		if err != nil {
			return nil, o.Errorf("%w", err)
		}
	}
	return append(objects, o), nil
}

// valueOf returns a member, unless it is null.
func valueOf(object jsondoc.Node, key string) jsondoc.Node {
	if member := object.Get(key); member.Kind() != jsondoc.Null {
		return member
	}
	return jsondoc.Node{}
}

var errNotAnObject = errors.New("the document is not a Kubernetes object: expected a map with apiVersion and kind")

// identify reads and checks the fields that name the object.
func (o *Object) identify() error {
	if o.withNulls.Kind() != jsondoc.Object {
		return errNotAnObject
	}
	metadata := valueOf(o.withNulls, "metadata")
	if metadata.Exists() && metadata.Kind() != jsondoc.Object {
		return errors.New("metadata is not a map")
	}
	for _, f := range []struct {
		parent   jsondoc.Node
		key      string
		into     *string
		required bool
	}{
		{o.withNulls, "kind", &o.Kind, true},
		{o.withNulls, "apiVersion", &o.APIVersion, true},
		{metadata, "name", &o.Name, false},
		{metadata, "namespace", &o.Namespace, false},
	} {
		switch value := valueOf(f.parent, f.key); {
		case value.Exists() && value.Kind() != jsondoc.String:
			return fmt.Errorf("%s is not a string; put it in quotes", f.key)
		case strings.Contains(value.Text(), "{{"): // anywhere else it may be data, such as Helm values in a HelmRelease
			return fmt.Errorf("%s: %s", f.key, unrendered)
		case value.Text() != "":
			*f.into = value.Text()
		case *f.into != "":
			o.withNulls = jsondoc.With(o.withNulls, jsondoc.AppendString(nil, *f.into), f.key)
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
