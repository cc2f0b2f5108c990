package cli

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// foldedPlaceholder is what a placeholder under a Secret's stringData becomes under data.
var foldedPlaceholder = base64.StdEncoding.EncodeToString([]byte(secret.Placeholder))

// fillUnrecorded returns applied with live's value wherever the annotation holds none, and the paths of those places.
// A placeholder stays where live is known to differ: it has no value there, or one with another digest.
func fillUnrecorded(root *schema.Root, applied, live jsondoc.Node) (filled jsondoc.Node, paths []string) {
	f := filler{isSecret: root.IsSecret()}
	givenAsData := secret.EncodedKeys(jsondoc.Node{}, applied)
	if f.isSecret {
		applied, live = secret.Fold(applied), secret.Fold(live)
	}
	f.value(&schema.Field{Type: root.Type}, "", applied, live)
	filled = new(jsondoc.Doc).Index(f.w.Buf)
	if !f.isSecret {
		return filled, f.paths
	}
	// A key that differs goes back under stringData, where --ignore may look for it. Live's own values may be no text.
	for j := jsondoc.NewJoin(filled.Get("data"), live.Get("data")); j.Next(); {
		givenAsData[string(j.Key)] = givenAsData[string(j.Key)] || j.A.Equal(j.B)
	}
	return secret.Unfold(filled, givenAsData), f.paths
}

type filler struct {
	w        jsondoc.Writer
	isSecret bool
	paths    []string
}

func (f *filler) value(field *schema.Field, path string, applied, live jsondoc.Node) {
	switch applied.Kind() {
	case jsondoc.Object:
		f.w.Open('{')
		lives := live.Cursor()
		for m := range applied.Children {
			f.w.Key(m.Key())
			f.value(field.Type.Member(m.Key()), path+jsondoc.MemberStep(m.Name()), m, lives.Seek(m.Key()))
		}
		f.w.Close('}')
	case jsondoc.List:
		f.items(field, path, applied.Items(), live.Items())
	default:
		f.scalar(path, applied, live)
	}
}

func (f *filler) items(field *schema.Field, path string, applied, live []jsondoc.Node) {
	t, counterparts := field.Type, make([]jsondoc.Node, len(applied))
	if t.Keyed() {
		counterparts = t.Counterparts(applied, live)
	} else if len(live) == len(applied) || field.Extended { // otherwise the list has changed, and places say nothing
		copy(counterparts, live)
	}
	f.w.Open('[')
	for i, item := range applied {
		step := fmt.Sprintf("[%d]", i)
		if len(t.Keys) > 0 {
			step = schema.Path{{Item: item, List: t}}.String()
		}
		f.value(t.Element(), path+step, item, counterparts[i])
	}
	f.w.Close(']')
}

func (f *filler) scalar(path string, applied, live jsondoc.Node) {
	wasStringData := f.isSecret && applied.Text() == foldedPlaceholder
	isBare := wasStringData || applied.Text() == secret.Placeholder
	if !isBare && !annotation.IsLeftOut(applied) {
		f.w.Value(applied)
		return
	}
	f.paths = append(f.paths, strings.TrimPrefix(path, "."))
	if isBare || annotation.Matches(applied, live) {
		applied = live.Or(applied)
	}
	f.w.Value(applied)
}
