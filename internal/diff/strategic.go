package diff

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Strategic returns the strategic merge patch that turns the object from into
// exactly to, list order included.
func Strategic(t *schema.Type, from, to node) []byte {
	var s strategic
	s.object(t.ForPatch(), from, to)
	return s.Buf
}

type strategic struct{ jsondoc.Writer }

// object patches an object member by member where it can, and replaces it otherwise.
func (s *strategic) object(t *schema.Type, from, to node) {
	s.Open('{')
	mark := s.Mark()
	if t.Kind == schema.Opaque || !s.members(t, from, to) {
		s.Rewind(mark)
		s.Literal(`"$patch":"replace"`)
		for m := range to.Children {
			s.Member(m)
		}
	}
	s.Close('}')
}

// members reports false if the object holds a list that no patch can produce.
func (s *strategic) members(t *schema.Type, from, to node) bool {
	for j := jsondoc.NewJoin(from, to); j.Next(); {
		if j.A.Equal(j.B) {
			continue
		}
		f := t.Member(j.Key)
		if f.Type.Merges && both(jsondoc.List, j.A, j.B) {
			if !s.list(f, j.A.Items(), j.B.Items()) {
				return false
			}
			continue
		}
		s.Key(j.Key)
		if both(jsondoc.Object, j.A, j.B) && !f.Replaces {
			s.object(f.Type, j.A, j.B)
		} else if !s.Value(j.B) {
			s.Literal("null")
		}
	}
	return true
}

// addresses says how a strategic patch sees the items of a list.
type addresses struct {
	keys []node
	// position gives the last item with each key. A short list has none, and is searched.
	position map[string]int
	// repeated and scattered are true when two items share a key, and when such items are apart.
	repeated, scattered, missing bool
}

func address(mergeKey string, items []node) addresses {
	a := addresses{keys: make([]node, 0, len(items))}
	if len(items) > 8 {
		a.position = make(map[string]int, len(items))
	}
	for i, key := range items {
		if mergeKey != "" {
			key = key.Get(mergeKey)
		}
		before, seen := a.find(key)
		apartFromItsTwin := seen && before != i-1
		a.repeated, a.scattered = a.repeated || seen, a.scattered || apartFromItsTwin
		a.missing = a.missing || key.Kind() <= jsondoc.Null || key.Kind() >= jsondoc.List
		a.keys = append(a.keys, key)
		if a.position != nil {
			a.position[string(key.Raw())] = i
		}
	}
	return a
}

func (a addresses) find(key node) (at int, found bool) {
	if a.position != nil {
		at, found = a.position[string(key.Raw())]
		return at, found
	}
	for at, other := range slices.Backward(a.keys) {
		if other.Equal(key) {
			return at, true
		}
	}
	return 0, false
}

func (s *strategic) list(f *schema.Field, from, to []node) bool {
	old, now := address(f.Type.MergeKey, from), address(f.Type.MergeKey, to)
	addressable := !old.repeated && !old.missing && !now.repeated && !now.missing
	switch {
	case addressable && f.Type.MergeKey == "":
		s.set(f, old, now)
	case addressable:
		s.items(f, from, to, old, now)
	case f.Type.MergeKey == "" || now.missing || now.scattered:
		// Even a replaced list is sorted by key afterwards, which would pull equal keys together.
		return false
	default:
		s.Name(f.Key)
		s.Open('[')
		for _, item := range to {
			s.Value(item)
		}
		s.Literal(`{"$patch":"replace"}`)
		s.Close(']')
	}
	return true
}

// optionalList writes a member that holds a list, unless fill leaves it empty.
func (s *strategic) optionalList(name string, fill func()) {
	mark := s.Mark()
	s.Name(name)
	s.Open('[')
	fill()
	if !s.Close(']') {
		s.Rewind(mark)
	}
}

func (s *strategic) set(f *schema.Field, old, now addresses) {
	lacking := func(name string, a, b addresses) {
		s.optionalList(name, func() {
			for _, key := range a.keys {
				if _, ok := b.find(key); !ok {
					s.Value(key)
				}
			}
		})
	}
	lacking("$deleteFromPrimitiveList/"+f.Key, old, now)
	lacking(f.Key, now, old)
	s.order(f, now)
}

func (s *strategic) items(f *schema.Field, from, to []node, old, now addresses) {
	reordered, previous := false, -1
	s.optionalList(f.Key, func() {
		for _, key := range old.keys {
			if _, ok := now.find(key); !ok {
				s.deleteItem(key)
			}
		}
		for i, item := range to {
			at, existed := old.find(now.keys[i])
			reordered, previous = reordered || !existed || at < previous, at
			switch {
			case !existed:
				s.Value(item)
			case !item.Equal(from[at]) && !s.patchItem(f.Type.Item(), now.keys[i], from[at], item):
				// An item cannot say "$patch":"replace": that would mean its list.
				s.deleteItem(now.keys[i])
				s.Value(item)
				reordered = true
			}
		}
	})
	if reordered {
		s.order(f, now)
	}
}

func (s *strategic) patchItem(t *schema.Type, key, from, to node) bool {
	mark := s.Mark()
	s.Open('{')
	s.Member(key)
	if !s.members(t, from, to) {
		s.Rewind(mark)
		return false
	}
	s.Close('}')
	return true
}

func (s *strategic) deleteItem(key node) {
	s.Open('{')
	s.Literal(`"$patch":"delete"`)
	s.Member(key)
	s.Close('}')
}

func (s *strategic) order(f *schema.Field, now addresses) {
	s.optionalList("$setElementOrder/"+f.Key, func() {
		for _, key := range now.keys {
			if f.Type.MergeKey == "" {
				s.Value(key)
				continue
			}
			s.Open('{')
			s.Member(key)
			s.Close('}')
		}
	})
}
