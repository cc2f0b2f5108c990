package ownership

// These methods let a caller hold a set of fields against the body of a server-side apply.

// Child returns the place with a FieldsV1 name: "k:" or "v:" and canonical JSON.
func (p *Place) Child(name string) *Place {
	if p == nil {
		return nil
	}
	return p.children[name]
}

// Len counts the places directly under p.
func (p *Place) Len() int {
	if p == nil {
		return 0
	}
	return len(p.children)
}
