package compare

import "github.com/objectmatcher/objectmatcher/internal/ownership"

// Owners returns who wrote the live object, or nil if its managedFields do not say.
func (o *Outcome) Owners() *ownership.Tree {
	if !o.ownersRead {
		o.owners, o.ownersRead = o.readOwners(), true
	}
	return o.owners
}

func (o *Outcome) readOwners() *ownership.Tree {
	owners := ownership.Read(o.managedFields())
	if owners == nil {
		return nil
	}
	known := []string{o.Call.Manager}
	if o.Original == nil {
		known = append(known, o.comparer.Takeover...)
	}
	owners.Recognise(o.Root.Type, string(o.comparer.Annotation.Key), o.LastApplied(), o.Live, known...)
	// An Update also owns what its program set at run time, which must stay. See inherited.
	if former := o.formerController(owners); former != nil && !former.ByUpdate {
		former.Ours = true
	}
	return owners
}

// IsApplier reports whether w is a field manager that Apply writes under, in this program or under an earlier name.
func (o *Outcome) IsApplier(w *ownership.Writer) bool {
	if w.BySubresource {
		return false
	}
	isCaller := o.Call.Manager != "" && w.Name == o.Call.Manager
	return isCaller || ownership.IsManagerName(w.Name, string(o.comparer.Annotation.Key))
}

func (o *Outcome) managedFields() []ownership.Entry {
	if o.liveObject != nil {
		o.entries, o.liveObject = ownership.EntriesOf(o.liveObject), nil
	}
	return o.entries
}
