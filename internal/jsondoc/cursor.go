package jsondoc

// Cursor finds members of one object for keys that arrive in ascending order,
// in one pass over the object.
type Cursor struct{ next Node }

// Cursor starts at n's first member. It finds nothing unless n is an object.
func (n Node) Cursor() Cursor { return Cursor{n.Only(Object).First()} }

// Seek returns the member with the given Key, or the zero Node.
func (c *Cursor) Seek(key []byte) Node {
	for c.next.Exists() {
		member := c.next
		order := compareKeys(member.Key(), key)
		if order > 0 {
			break
		}
		c.next = member.Next()
		if order == 0 {
			return member
		}
	}
	return Node{}
}

// Join walks the members of two objects side by side.
type Join struct {
	// Key is the current member's key. A and B are its values, one of which may be missing.
	Key  []byte
	A, B Node

	nextA, nextB Node
}

// NewJoin joins a and b. Anything but an object counts as having no members.
func NewJoin(a, b Node) Join {
	return Join{nextA: a.Only(Object).First(), nextB: b.Only(Object).First()}
}

// Next moves to the next key that either object has.
func (j *Join) Next() bool {
	a, b := j.nextA, j.nextB
	keyA, keyB := a.Key(), b.Key()
	switch {
	case !a.Exists():
		j.Key, j.A, j.B, j.nextB = keyB, a, b, b.Next()
		return b.Exists()
	case !b.Exists():
		j.Key, j.A, j.B, j.nextA = keyA, a, b, a.Next()
	case string(keyA) == string(keyB):
		j.Key, j.A, j.B, j.nextA, j.nextB = keyA, a, b, a.Next(), b.Next()
	case compareKeys(keyA, keyB) < 0:
		j.Key, j.A, j.B, j.nextA = keyA, a, Node{}, a.Next()
	default:
		j.Key, j.A, j.B, j.nextB = keyB, Node{}, b, b.Next()
	}
	return true
}
