package skip

import (
	"cmp"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// wireOptions is what the options of Patch and of Apply have in common.
type wireOptions interface{ AsPatchOptions() *metav1.PatchOptions }

// seenOptions is an option that sets nothing. It keeps hold of the options that the
// inner client sends, which shows what the wrappers inside ours have added.
type seenOptions struct{ options wireOptions }

func (s *seenOptions) ApplyToPatch(options *client.PatchOptions) { s.options = options }

// or returns the options that were sent, or given if the request did not get that far.
func (s *seenOptions) or(given *metav1.PatchOptions) *metav1.PatchOptions {
	if s.options == nil {
		return given
	}
	return s.options.AsPatchOptions()
}

// seenApplyOptions is seenOptions for Apply.
type seenApplyOptions[Options any] struct{ seen *seenOptions }

func (s seenApplyOptions[Options]) ApplyToApply(options *Options) {
	s.seen.options, _ = any(options).(wireOptions)
}

// habits is what the inner client has been seen to do to the options of a request. It cannot be asked.
type habits struct {
	mu sync.Mutex
	// manager is the one that it adds where the caller names none.
	manager string
	// unforeseeable is true once it has made a dry run of a request, replaced a manager, or added two different ones.
	unforeseeable bool
}

// managerFor returns the manager that a request will write under, or "" if it must be sent anyway.
func (h *habits) managerFor(given *metav1.PatchOptions) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unforeseeable || len(given.DryRun) > 0 {
		return ""
	}
	return cmp.Or(given.FieldManager, h.manager)
}

func (h *habits) learn(given, sent *metav1.PatchOptions) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if given.FieldManager == "" {
		h.manager = cmp.Or(h.manager, sent.FieldManager)
	}
	otherManager := sent.FieldManager != "" && sent.FieldManager != cmp.Or(given.FieldManager, h.manager)
	addsDryRun := len(given.DryRun) == 0 && len(sent.DryRun) > 0
	h.unforeseeable = h.unforeseeable || otherManager || addsDryRun
}
