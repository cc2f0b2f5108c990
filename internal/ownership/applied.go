package ownership

// These methods let a caller hold a set of fields against the body of a server-side apply.

// Child returns the field set with a FieldsV1 name: "k:" or "v:" and canonical JSON.
func (fs *FieldSet) Child(name string) *FieldSet {
	if fs == nil {
		return nil
	}
	return fs.children[name]
}

// Len counts the field sets directly under fs.
func (fs *FieldSet) Len() int {
	if fs == nil {
		return 0
	}
	return len(fs.children)
}
