package ownership

import "strings"

// ItemsTouchedBy reports whether fs is a list-map or a set, and a writer that matches owns any part of an item.
func (fs *FieldSet) ItemsTouchedBy(matches func(*Writer) bool) bool {
	if fs == nil {
		return false
	}
	for name, child := range fs.children {
		isItem := strings.HasPrefix(name, "k:") || strings.HasPrefix(name, "v:")
		if isItem && child.TouchedBy(matches) {
			return true
		}
	}
	return false
}

// ItemKeys returns the escaped names of the members by which the server tells the items
// of a list-map apart, and nil for a set. The caller must not change them.
func (fs *FieldSet) ItemKeys() []string { return fs.keys }
