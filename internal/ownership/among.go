package ownership

import "slices"

// OwnerAmong returns the first writer that matches and owns the value itself, or nil.
func (fs *FieldSet) OwnerAmong(matches func(*Writer) bool) *Writer {
	if !fs.OwnedBy(matches) {
		return nil
	}
	return fs.owners[slices.IndexFunc(fs.owners, matches)]
}
