package ownership

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// ancientChanges is the entry into which the server folds the oldest ones of an object with more than
// ten. Even if ours is among them, so is at least one other writer's.
const ancientChanges = "ancient-changes"

// Recognise marks the writers that are the caller: those it names, those that Apply has
// written under with its key, those that own its annotation or the map of annotations, and those
// that own by an Update a value which it last applied. Names alone would not do, since a restored
// backup belongs to the tool that restored it, and CalculatePatch does not know who sends its patch.
func (t *Tree) Recognise(root *schema.Type, annotationKey string, last, live jsondoc.Node, names ...string) {
	for _, w := range t.writers {
		if IsManagerName(w.Name, annotationKey) {
			names = append(slices.Clip(names), w.Name)
		}
	}
	annotations := t.Member([]byte("metadata")).Member([]byte("annotations"))
	for _, fs := range []*FieldSet{annotations, annotations.Member([]byte(jsondoc.Escape(annotationKey)))} {
		names = fs.appendOwners(names, Anyone)
	}
	// Comparing every value is the slow part, and is needless if no writer is left whom it could add.
	couldBeAdded := func(w *Writer) bool { return w.ByUpdate && !w.BySubresource && !slices.Contains(names, w.Name) }
	if slices.ContainsFunc(t.writers, couldBeAdded) {
		names = t.appendUpdaters(names, root, last, live)
	}
	ours := Named(names...)
	for _, w := range t.writers {
		w.Ours = ours(w) && w.Name != ancientChanges
	}
}

func (fs *FieldSet) appendOwners(names []string, matches func(*Writer) bool) []string {
	if fs == nil {
		return names
	}
	for _, w := range fs.owners {
		if !w.BySubresource && matches(w) && !Named(names...)(w) {
			names = append(names[:len(names):len(names)], w.Name)
		}
	}
	return names
}

// appendUpdaters adds those who own, by an Update, a value under fs that is still as last applied.
func (fs *FieldSet) appendUpdaters(names []string, t *schema.Type, last, live jsondoc.Node) []string {
	switch {
	case fs == nil || !last.Exists() || !live.Exists():
	case fs.IsWhole():
		if !last.IsEmpty() && isStoredAs(t, last, live) {
			names = fs.appendOwners(names, func(w *Writer) bool { return w.ByUpdate })
		}
	case live.Kind() == jsondoc.Object:
		for j := jsondoc.NewJoin(last, live); j.Next(); {
			names = fs.Member(j.Key).appendUpdaters(names, t.Member(j.Key).Type, j.A, j.B)
		}
	case t.Keyed():
		items := live.Items()
		for i, was := range t.Counterparts(items, last.Items()) {
			names = fs.Item(items[i]).appendUpdaters(names, t.Item(), was, items[i])
		}
	}
	return names
}

// isStoredAs reports whether live is sent, or the server's spelling of it.
func isStoredAs(t *schema.Type, sent, live jsondoc.Node) bool {
	if sent.Equal(live) {
		return true
	}
	return !sent.IsContainer() && t.Stores(sent, live)
}

// SoleOwner returns the one writer that owns the value, or nil if there is none or may be several.
func (fs *FieldSet) SoleOwner() *Writer {
	if fs == nil || len(fs.owners) != 1 || fs.owners[0].Name == ancientChanges {
		return nil
	}
	return fs.owners[0]
}
