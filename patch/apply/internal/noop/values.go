package noop

import (
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// This file foresees what the server stores for a value that replaces the live one whole. It goes by
// known defaults alone. What the server picks or ignores proves nothing here: an earlier body may have set it.

// stores reports whether the server makes live of sent.
func (w walk) stores(t *schema.Type, sent, live jsondoc.Node) bool {
	switch {
	case sent.Equal(live):
		return true
	case t.Kind == schema.Quantity || t.Kind == schema.MilliQuantity:
		q, ok := schema.ParseQuantity(sent)
		return w.builtIn && ok && q.String() == live.Text()
	case sent.Kind() != live.Kind():
		return false
	case sent.Kind() == jsondoc.Object:
		return w.storesMembers(t, sent, live)
	case sent.Kind() == jsondoc.List:
		a, b := sent.First(), live.First()
		for a.Exists() && b.Exists() && w.stores(t.Item(), a, b) {
			a, b = a.Next(), b.Next()
		}
		return !a.Exists() && !b.Exists()
	default:
		return false
	}
}

func (w walk) storesMembers(t *schema.Type, sent, live jsondoc.Node) bool {
	parent := part{field: &schema.Field{Type: t}, sent: sent, live: live}
	for j := jsondoc.NewJoin(sent, live); j.Next(); {
		if !w.storesMember(parent, part{field: t.Member(j.Key), sent: j.A, live: j.B}) {
			return false
		}
	}
	return true
}

// storesMember is stores for a member of an object, which either side may lack.
func (w walk) storesMember(parent, p part) bool {
	f := p.field
	switch {
	case p.sent.Equal(p.live):
		return true
	case parent.field.Type.Kind != schema.Struct || !f.Known():
		return w.stores(f.Type, p.sent, p.live)
	case f.Type.Kind == schema.Bytes && p.live.Exists():
		return false // the server tells empty bytes from a null
	case f.ServerSide.Stamp.Exists():
		// Live may lack it, as protobuf does not carry a nested apiVersion or kind.
		isStamped := func(n jsondoc.Node) bool { return isMissing(n) || n.IsEmpty() || n.Equal(f.ServerSide.Stamp) }
		return isStamped(p.sent) && isStamped(p.live)
	case !w.isUnset(f, p.sent):
		return w.stores(f.Type, p.sent, w.orZero(f, p.live))
	}
	// A default may depend on a sibling, which the server takes from the body if it is there and else from live.
	if value := f.DefaultIn(parent.sent); value.Exists() && p.live.Exists() {
		return value.Equal(f.DefaultIn(parent.live)) && w.stores(f.Type, value, p.live)
	}
	return w.stores(f.Type, w.orZero(f, jsondoc.Node{}), w.orZero(f, p.live))
}

// isUnset reports whether the server reads a member as if it were not there.
func (w walk) isUnset(f *schema.Field, sent jsondoc.Node) bool {
	if !w.builtIn {
		return !sent.Exists()
	}
	isZero := f.ZeroIsUnset && sent.Equal(f.Type.Zero)
	return isMissing(sent) || isZero
}

// orZero returns what a member's Go field holds: its value, or else its zero, or the zero Node for a nil pointer.
func (w walk) orZero(f *schema.Field, value jsondoc.Node) jsondoc.Node {
	switch {
	case !w.builtIn || !isMissing(value):
		return value
	case f.ZeroIsUnset:
		return f.Type.Zero
	default:
		return jsondoc.Node{}
	}
}

func isMissing(n jsondoc.Node) bool { return n.Kind() <= jsondoc.Null }

// hides reports whether a Go type lacks a member, because it is older than the cluster.
func hides(linked *schema.Type, key []byte) bool {
	return linked.Kind == schema.Struct && !linked.Member(key).Known()
}

// mayHide reports whether the server may hold a member in live that the Go type could not show.
func mayHide(t, linked *schema.Type, live jsondoc.Node) bool {
	if !live.IsContainer() || linked.Kind == schema.Unknown {
		return false
	}
	if t.Kind == schema.Struct && len(linked.Fields) < len(t.Fields) {
		return true
	}
	for inner := range live.Children {
		f, linkedField := t.Element(), linked.Element()
		if live.Kind() == jsondoc.Object {
			f, linkedField = t.Member(inner.Key()), linked.Member(inner.Key())
		}
		if mayHide(f.Type, linkedField.Type, inner) {
			return true
		}
	}
	return false
}
