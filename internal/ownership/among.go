package ownership

import "slices"

// OwnerAmong returns the first writer that matches and owns the value itself, or nil.
func (p *Place) OwnerAmong(matches func(*Writer) bool) *Writer {
	if !p.OwnedBy(matches) {
		return nil
	}
	return p.owners[slices.IndexFunc(p.owners, matches)]
}
