package skip

import (
	"cmp"
	"sync"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// habits is what the inner client has been seen to do to the options of a request. It cannot be asked.
type habits struct {
	mu sync.Mutex
	// manager is the one that it adds where the caller names none.
	manager string
	// unforeseeable is true once it has made a dry run of a request, replaced a manager, or added two different ones.
	unforeseeable bool
}

// managerFor returns the manager that a request will write under, or "" if it must be sent anyway.
func (h *habits) managerFor(given store.Options) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unforeseeable || given.DryRun {
		return ""
	}
	return cmp.Or(given.FieldManager, h.manager)
}

func (h *habits) learn(given, sent store.Options) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if given.FieldManager == "" {
		h.manager = cmp.Or(h.manager, sent.FieldManager)
	}
	otherManager := sent.FieldManager != "" && sent.FieldManager != cmp.Or(given.FieldManager, h.manager)
	addsDryRun := !given.DryRun && sent.DryRun
	h.unforeseeable = h.unforeseeable || otherManager || addsDryRun
}
