package compare

import "github.com/objectmatcher/objectmatcher/internal/podtemplate"

// RestartsPods reports whether the write makes a workload's controller replace running pods.
func (o *Outcome) RestartsPods() bool {
	if o.Quiet() {
		return false
	}
	// A typed client clears the kind, so the documents cannot be asked for it.
	kind := o.Root.TypeMeta
	if kind.Kind == "" {
		kind.Kind = o.identity.GoName()
	}
	return podtemplate.Restarts(kind, o.Live, o.Merged)
}
