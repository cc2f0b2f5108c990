package compare

import (
	"github.com/objectmatcher/objectmatcher/internal/change"
	"github.com/objectmatcher/objectmatcher/internal/diff"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// Change is one step from the live object to the merged one, with real values.
type Change struct {
	diff.Change
	// Owner wrote the live value. It is nil where that is not known.
	Owner *ownership.Writer
}

// Changes lists what a write would do.
func (o *Outcome) Changes() []Change {
	if o.Quiet() {
		return nil
	}
	found := diff.Changes(o.Root.Type, o.Live, o.Merged)
	changes := make([]Change, len(found))
	for i, c := range found {
		changes[i].Change = c
		if c.Old.Exists() && o.Owners() != nil {
			fields := o.Owners().Covering(c.Path)
			// The owner of a keyed list is whoever created it. managedFields do not say who reordered its items.
			isKeyedList := c.Old.Kind() == jsondoc.List && !fields.IsWhole()
			if !isKeyedList {
				changes[i].Owner = fields.Owner()
			}
		}
	}
	return changes
}

// Between returns the outcome whose changes lead from one document to another.
func Between(root *schema.Root, from, to node) *Outcome {
	return &Outcome{Root: root, Live: from, Merged: to, ownersRead: true}
}

// Without returns o with some of its changes left out of the write.
func (o *Outcome) Without(changes []Change) *Outcome {
	if len(changes) == 0 {
		return o
	}
	undone := make([]diff.Change, len(changes))
	for i, c := range changes {
		undone[i] = c.Change
	}
	w := o.arena.Writer()
	diff.TakeBack(w, o.Root.Type, o.Live, o.Merged, undone)
	rest := *o
	rest.Merged = o.arena.Index(w.Buf)
	return &rest
}

// Intent returns a function that gives what was last applied at a path, and what is desired there.
func (o *Outcome) Intent() func(schema.Path) (last, desired node) {
	lasts, wants := schema.NewFinder(o.LastApplied()), schema.NewFinder(o.Desired)
	return func(path schema.Path) (node, node) { return lasts.At(path), wants.At(path) }
}

// Show turns changes of o into what users see. It masks a Secret's values, so all changes must leave through it.
func (o *Outcome) Show(changes []Change) (all []change.Change) {
	for _, c := range changes {
		shown := change.Change{Path: c.Path.String(), Op: c.Op()}
		if o.Root.IsSecret() {
			c.Old, c.New = secret.Redact(c.Path, c.Old), secret.Redact(c.Path, c.New)
		}
		shown.Old, shown.New = c.Old.Value(), c.New.Value()
		if c.Owner != nil {
			shown.Manager, shown.Ours = c.Owner.Name, c.Owner.Ours
		}
		all = append(all, shown)
	}
	return all
}
