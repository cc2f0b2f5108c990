package store

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Observed is a write that a caller has composed, and that passes through us as it is.
type Observed struct {
	// Subject returns the object that is written, as the caller holds it at that moment.
	Subject func() client.Object
	// Fills is true if the subject has the stored resourceVersion once the write succeeds.
	Fills bool
	// Send must pass the probe on as an option, where it can.
	Send func(*Probe) error
}

// Observe sends a write, and notes what it means for the cache.
//
// The name that the caller gives may not be the stored one: a client may fill in a namespace, and
// the server may drop one or generate a name. The write is noted under both, and Shows asks both.
func (s *Store) Observe(w Observed) (err error) {
	var stored client.Object
	send := func(probe *Probe) (client.Object, error) {
		err = w.Send(probe)
		// A dry run that the probe missed has the stored version in its reply, or none if it would create.
		if reply := w.Subject(); w.Fills && reply.GetResourceVersion() != "" {
			stored = reply
		}
		return stored, err
	}
	given, nameErr := s.Handle(w.Subject())
	if nameErr != nil {
		given = new(Handle)
		_, _ = send(new(Probe)) // send has set stored and err
	} else {
		_ = given.Write(send)
	}
	actual, nameErr := s.Handle(w.Subject())
	if nameErr != nil || given.DryRun {
		return err
	}
	actual.Name = s.StoredName(w.Subject(), actual.Name)
	if actual.Name != given.Name {
		// This sends nothing. It notes the same outcome under the other name.
		_ = actual.Write(func(*Probe) (client.Object, error) { return stored, err })
	}
	return err
}

// StoredName returns obj's name without a namespace that its kind cannot have.
func (s *Store) StoredName(obj client.Object, name Name) Name {
	if namespaced, err := s.client.IsObjectNamespaced(obj); err == nil && !namespaced {
		name.Key.Namespace = ""
	}
	return name
}

// Shows is Trusts for an object whose writes went through Observe.
func (h *Handle) Shows(cached client.Object) bool {
	actual := *h
	actual.Name.Key = client.ObjectKeyFromObject(cached)
	return h.Trusts(cached) && (actual.Name == h.Name || actual.Trusts(cached))
}
