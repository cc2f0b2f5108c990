package cli

import (
	"bytes"
	"encoding/base64"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// foldedPlaceholder is what a placeholder under a Secret's stringData becomes under data.
var foldedPlaceholder = base64.StdEncoding.EncodeToString([]byte(secret.Placeholder))

// fillUnrecorded returns applied with live's value wherever the annotation holds none, and lists those places in v.
// A placeholder stays where live is known to differ: it has no value there, or one with another digest.
func fillUnrecorded(v *verdict, root *schema.Root, applied, live jsondoc.Node) jsondoc.Node {
	f := filler{verdict: v, isSecret: root.IsSecret()}
	if !f.isSecret && !bytes.Contains(applied.Raw(), []byte(secret.Placeholder)) {
		return applied
	}
	givenAsData := secret.EncodedKeys(jsondoc.Node{}, applied)
	if f.isSecret {
		applied, live = secret.Fold(applied), secret.Fold(live)
	}
	f.value(&schema.Field{Type: root.Type}, "", applied, live)
	filled := jsondoc.MustParse(f.w.Buf)
	if !f.isSecret {
		return filled
	}
	// A key that differs goes back under stringData, where --ignore may look for it. Live's own values may be no text.
	for j := jsondoc.NewJoin(filled.Get("data"), live.Get("data")); j.Next(); {
		givenAsData[string(j.Key)] = givenAsData[string(j.Key)] || j.A.Equal(j.B)
	}
	return secret.Unfold(filled, givenAsData)
}

type filler struct {
	w        jsondoc.Writer
	isSecret bool
	verdict  *verdict
	path     trail
	space    room
}

func (f *filler) value(field *schema.Field, step string, applied, live jsondoc.Node) {
	defer f.path.leave(f.path.enter(step))
	switch applied.Kind() {
	case jsondoc.Object:
		f.w.Open('{')
		lives := live.Cursor()
		for m := range applied.Children {
			f.w.Key(m.Key())
			f.value(field.Type.Member(m.Key()), jsondoc.MemberStep(m.Name()), m, lives.Seek(m.Key()))
		}
		f.w.Close('}')
	case jsondoc.List:
		f.items(field, applied.Items(), live.Items())
	default:
		f.scalar(applied, live)
	}
}

func (f *filler) items(field *schema.Field, applied, live []jsondoc.Node) {
	t, counterparts := field.Type, make([]jsondoc.Node, len(applied))
	if t.Keyed() {
		counterparts = t.Counterparts(applied, live)
	} else if len(live) == len(applied) || field.Extended { // otherwise the list has changed, and places say nothing
		copy(counterparts, live)
	}
	f.w.Open('[')
	for i, item := range applied {
		f.value(t.Element(), itemStep(t, i, item), item, counterparts[i])
	}
	f.w.Close(']')
}

func (f *filler) scalar(applied, live jsondoc.Node) {
	wasStringData := f.isSecret && applied.Text() == foldedPlaceholder
	isBare := wasStringData || applied.Text() == secret.Placeholder
	if !isBare && !annotation.IsLeftOut(applied) {
		f.w.Value(applied)
		return
	}
	f.listPath()
	if isBare || annotation.Matches(applied, live) {
		applied = live.Or(applied)
	}
	f.w.Value(applied)
}

func (f *filler) listPath() {
	if f.space.isFull() {
		f.verdict.Omitted++
		return
	}
	path := f.path.String()
	f.verdict.NotRecorded = append(f.verdict.NotRecorded, path)
	f.space.take(len(path))
}
