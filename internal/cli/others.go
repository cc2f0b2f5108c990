package cli

import (
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// A hand edit that adds a field, or changes a Secret's value, needs no write: what we never set stays, and the
// annotation holds no Secret's values. Only managedFields show such an edit, so this file reads them.

// otherValue is a live value that another manager owns and the annotation does not vouch for.
// It leaves the value itself out, since that may be a password in any kind of object.
type otherValue struct {
	Path    string `json:"path"`
	Manager string `json:"manager"`
}

// listOthers adds to v the values of other managers, apart from those that are ignored or among the changes already.
func (j judge) listOthers(v *verdict, o *compare.Outcome, changes []compare.Change) {
	if o.Owners() == nil {
		return
	}
	walk := othersWalk{verdict: v, isOther: otherWriters(o, j.key), passOver: map[jsondoc.Node]bool{}}
	for _, c := range changes {
		walk.passOver[c.Old] = true
	}
	live := []jsondoc.Node{o.Live}
	for _, path := range j.ignored {
		if key, found := strings.CutPrefix(path, "stringData"); found && o.Root.IsSecret() {
			path = "data" + key
		}
		fieldpath.MustParse(path).Mark(walk.passOver, live, live)
	}
	root := &schema.Field{Type: o.Root.Type}
	top := spot{field: root, recorded: o.LastApplied(), live: o.Live, fields: o.Owners().FieldSet}
	walk.members(top)
	if o.Root.IsSecret() {
		// What a server-side apply sends under stringData is owned there, and stored under data.
		data := top.member(o.Live.Get("data"), o.LastApplied().Get("data"))
		data.fields = top.fields.Member([]byte("stringData"))
		walk.visit(".data", data)
	}
}

// otherWriters matches the writers whose values are worth a line. It does not go by Writer.Ours, which also holds for
// whoever has set one value back to the applied one: that would hide every other edit by the same kubectl command.
func otherWriters(o *compare.Outcome, key string) func(*ownership.Writer) bool {
	annotations := o.Owners().Member([]byte("metadata")).Member([]byte("annotations"))
	ourAnnotation := o.AnnotationOwners()
	return func(w *ownership.Writer) bool {
		same := ownership.Named(w.Name)
		isUs := ownership.IsManagerName(w.Name, key) || ourAnnotation.OwnedBy(same) || annotations.OwnedBy(same)
		return !isUs && !w.BySubresource && w.Name != "kube-controller-manager"
	}
}

// spot is one live value, with what the annotation and managedFields say about it.
type spot struct {
	field          *schema.Field
	recorded, live jsondoc.Node
	fields         *ownership.FieldSet
	// writer is the other manager who owns this value whole, or one around it.
	writer *ownership.Writer
	// listed is the manager under whose name a list item around this value has been listed.
	listed string
	isItem bool
}

func (s spot) member(live, recorded jsondoc.Node) spot {
	s.field, s.fields, s.isItem = s.field.Type.Member(live.Key()), s.fields.Member(live.Key()), false
	s.live, s.recorded = live, recorded
	return s
}

func (s spot) item(live, recorded jsondoc.Node) spot {
	s.field, s.fields, s.isItem = s.field.Type.Element(), s.fields.Item(live), true
	s.live, s.recorded = live, recorded
	return s
}

// isVouchedFor reports whether the annotation holds a scalar, in some spelling or as a digest.
func (s spot) isVouchedFor() bool {
	return annotation.Matches(s.recorded, s.live) || s.field.Type.Stores(s.recorded, s.live)
}

type othersWalk struct {
	verdict  *verdict
	isOther  func(*ownership.Writer) bool
	passOver map[jsondoc.Node]bool
	path     trail
	space    room
}

func (w *othersWalk) visit(step string, s spot) {
	if w.passOver[s.live] || !s.live.Exists() || (s.fields == nil && s.writer == nil) {
		return
	}
	defer w.path.leave(w.path.enter(step))
	if s.fields.IsWhole() {
		s.writer = s.fields.OwnerAmong(w.isOther)
	}
	if !s.live.IsContainer() || (!s.recorded.Exists() && s.writer != nil) {
		if !s.recorded.Exists() || !s.isVouchedFor() {
			w.list(s, s.writer)
		}
		return
	}
	if adder := s.fields.OwnerAmong(w.isOther); adder != nil && s.isItem && !s.recorded.Exists() {
		w.list(s, adder)
		s.listed = adder.Name
	}
	if s.live.Kind() == jsondoc.Object {
		w.members(s)
	} else {
		w.items(s)
	}
}

func (w *othersWalk) list(s spot, writer *ownership.Writer) {
	switch {
	case writer == nil || writer.Name == s.listed:
	case w.space.isFull():
		w.verdict.Omitted++
	default:
		path := w.path.String()
		w.verdict.SetByOthers = append(w.verdict.SetByOthers, otherValue{path, writer.Name})
		w.space.take(len(path) + len(writer.Name))
	}
}

func (w *othersWalk) members(s spot) {
	records := s.recorded.Cursor()
	for live := range s.live.Children {
		m := s.member(live, records.Seek(live.Key()))
		// A default belongs to whoever's write it was filled into, but tells of no edit.
		isDefault := !m.recorded.Exists() && m.field.DefaultIn(s.live).Equal(live)
		if !isDefault && !m.field.ServerIgnores(s.live) {
			w.visit(jsondoc.MemberStep(live.Name()), m)
		}
	}
}

func (w *othersWalk) items(s spot) {
	list, items := s.field.Type, s.live.Items()
	if !list.Keyed() && s.fields.Len() > 0 { // without a custom kind's schema, only the server's keys are known
		keys := s.fields.ItemKeys()
		list = &schema.Type{Kind: schema.List, Elem: list.Element()}
		list.Keys, list.Set = keys, keys == nil
	}
	records := make([]jsondoc.Node, len(items))
	if list.Keyed() {
		records = list.Counterparts(items, s.recorded.Items())
	} else {
		copy(records, s.recorded.Items())
	}
	for i, item := range items {
		w.visit(itemStep(list, i, item), s.item(item, records[i]))
	}
}
