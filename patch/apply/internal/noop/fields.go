package noop

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// This file walks the parts of a body that are owned one by one, as structured-merge-diff's ToFieldSet does.
// Each method reports whether the fields under a part are exactly ours, and hold what is sent.

// part is one value of the body, with all that is known about it.
type part struct {
	field      *schema.Field
	linked     *schema.Type
	sent, live jsondoc.Node
	// ours is what our Apply entry lists for it, and others what all other entries do. Either may be nil.
	ours, others *ownership.FieldSet
}

type walk struct {
	// builtIn is true where the server passes values through its Go types. Elsewhere it stores them as they are sent.
	builtIn bool
}

// members judges each member of an object with judge, and requires that our entry has no others.
func (w walk) members(p part, judge func(w walk, parent, member part) bool) bool {
	live, owned := p.live.Cursor(), 0
	for sent := range p.sent.Children {
		key := sent.Key()
		member := part{
			field: p.field.Type.Member(key), linked: p.linked.Member(key).Type,
			sent: sent, live: live.Seek(key), ours: p.ours.Member(key), others: p.others.Member(key),
		}
		if !judge(w, p, member) {
			return false
		}
		if member.ours != nil {
			owned++
		}
	}
	return owned == p.ours.Len()
}

func (w walk) member(parent, p part) bool {
	key, t := p.sent.Key(), parent.field.Type
	if hides(parent.linked, key) {
		return false
	}
	// A struct's member is owned only through what it holds, unless it is empty. A map's entry is owned itself too.
	isEntry := t.Kind != schema.Struct || !p.field.Known()
	switch {
	case w.isGranular(p):
		ownedItself := isEntry || p.sent.IsEmpty()
		return p.ours.OwnedBy(ownership.Anyone) == ownedItself && w.object(p)
	case p.sent.Kind() == jsondoc.List && p.field.ServerSide.Keyed():
		return p.ours.OwnedBy(ownership.Anyone) == isEntry && w.exists(p) && w.items(p)
	default:
		return w.whole(p, func() bool { return !isEntangled(t, p.field) && w.storesMember(parent, p) })
	}
}

// isGranular reports whether the value is an object that is owned member by member.
func (w walk) isGranular(p part) bool {
	kind := p.field.Type.Kind
	freeForm := kind == schema.Unknown && !w.builtIn // a built-in field that is newer than our tables may be atomic
	hasMembers := kind == schema.Struct || kind == schema.Map || freeForm
	return p.sent.Kind() == jsondoc.Object && hasMembers && !p.field.ServerSide.Atomic
}

// isEntangled reports whether a member's default involves its siblings, as that of a strategy's type does.
func isEntangled(parent *schema.Type, f *schema.Field) bool {
	isThisField := func(s schema.Switch) bool { return s.Field == f.Key }
	return f.ServerSide.Entangled || slices.ContainsFunc(parent.Switches, isThisField)
}

func (w walk) object(p part) bool { return w.exists(p) && w.members(p, walk.member) }

// exists reports whether the server has the object or list itself, or would not store it while it is empty.
func (w walk) exists(p part) bool {
	leftOut := p.field.ZeroIsUnset && isMissing(p.live) && p.others == nil
	return p.live.Kind() == p.sent.Kind() || leftOut
}

// whole judges a value that has one set of owners. Stores says whether the server would make live of it.
func (w walk) whole(p part, stores func() bool) bool {
	if !p.ours.IsWhole() || mayHide(p.field.Type, p.linked, p.live) {
		return false
	}
	if p.others != nil {
		// The server looks for conflicts before it fills in defaults.
		hasNull := w.builtIn && p.sent.Any(isMissing) // whether the server's Go type writes it depends on its version
		return p.sent.Equal(p.live) && !hasNull
	}
	return p.sent.Equal(p.live) || stores()
}

// items requires each item to be stored once, and in the order sent. Those of other writers may stand between.
func (w walk) items(p part) bool {
	sent := p.sent.Items()
	turns := make(map[string]int, len(sent))
	for i, item := range sent {
		turns[nameOf(p.field, item)] = i
	}
	next := 0
	for live := range p.live.Children {
		name := nameOf(p.field, live)
		turn, isOurs := turns[name]
		if !isOurs {
			continue
		}
		item := part{
			field: p.field.Type.Element(), linked: p.linked.Item(),
			sent: sent[turn], live: live, ours: p.ours.Child(name), others: p.others.Child(name),
		}
		if turn != next || !w.item(item) {
			return false
		}
		next++
	}
	return next == len(sent) && next == p.ours.Len()
}

func (w walk) item(p part) bool {
	if w.isGranular(p) {
		return p.ours.OwnedBy(ownership.Anyone) && w.object(p)
	}
	return w.whole(p, func() bool { return w.stores(p.field.Type, p.sent, p.live) })
}

// nameOf returns the name of an item in FieldsV1, or "" if it lacks a key.
// Only a key that is missing takes its default, and an empty one does not.
func nameOf(list *schema.Field, item jsondoc.Node) string {
	if list.ServerSide.Set {
		return "v:" + string(item.Raw())
	}
	w := jsondoc.Writer{Buf: append(make([]byte, 0, 64), "k:{"...)}
	for _, key := range list.ServerSide.Keys {
		value := item.Get(key).Or(list.Type.Item().Field(key).DefaultIn(item))
		if isMissing(value) {
			return ""
		}
		w.Key([]byte(key))
		w.Value(value)
	}
	w.Close('}')
	return string(w.Buf)
}
