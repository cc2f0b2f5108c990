package skip

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/noop"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// request is one server-side apply, by either method of the client.
type request struct {
	// value is the caller's object or apply configuration, and subject names what it is for.
	value   any
	subject client.Object
	// body gives the same text each time, even after a reply has overwritten value.
	body    func() ([]byte, error)
	options store.Options
	// send passes the request on, with the probe as one more option.
	send func(*store.Probe) error
}

// apply sends a request, or fills the caller's value from the cache.
func (s *Skipper) apply(ctx context.Context, r request) error {
	k := s.kinds[s.kindOf(r.subject)]
	if k == nil {
		return s.write(r.value, getsReply, r.send)
	}
	// This is read first, so that a DeleteAllOf which overlaps the request counts as a later one.
	next := verdict{sweeps: s.sweeps[k.gvk.GroupKind()].Load()}
	manager := s.habits.managerFor(r.options)
	live := s.cached(ctx, k, r.subject)
	if manager != "" && live != nil {
		skips, inputs := s.judge(ctx, k, r, manager, live, next.sweeps)
		if skips {
			return fill(r.value, live, k.gvk)
		}
		next.inputs = inputs
	}
	return s.send(ctx, k, r, live, next)
}

// kindOf returns no kind for an object that the inner client will refuse.
func (s *Skipper) kindOf(obj client.Object) (gvk schema.GroupVersionKind) {
	if !gotype.IsNil(obj) {
		gvk, _ = s.inner.GroupVersionKindFor(obj)
	}
	return gvk
}

// cached returns the cache's object, which must not be changed. It is nil unless it shows all our writes.
func (s *Skipper) cached(ctx context.Context, k *kind, subject client.Object) client.Object {
	handle, err := s.store.Handle(k.named(client.ObjectKeyFromObject(subject)))
	if err != nil || ctx.Err() != nil {
		return nil
	}
	live, _ := handle.Cached(ctx) // without an answer the request is sent
	if live == nil || !handle.Shows(live) {
		return nil
	}
	return live
}

// judge reports whether a request can be left out. If not, it returns the inputs to remember
// should the request turn out to change nothing, or none if its reply would prove nothing.
func (s *Skipper) judge(
	ctx context.Context, k *kind, r request, manager string, live client.Object, sweeps uint64,
) (bool, digest.Digest) {
	name := verdictName(k, live, manager)
	last := s.verdicts.Get(name)
	body, err := r.body()
	if err != nil || last.sweeps != sweeps {
		return false, 0
	}
	entries := ownership.EntriesOf(live)
	inputs := inputsOf(body, live, entries)
	if last.holdsFor(inputs, live, s.now()) {
		if last.onlyAt != "" {
			s.verdicts.Update(name, func(v *verdict) { v.confirm(live) })
		}
		return true, inputs
	}
	liveJSON, err := json.Marshal(live)
	if err != nil {
		return false, 0
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	question := noop.Apply{
		Manager: manager, Body: parse(arena, body), Live: parse(arena, liveJSON),
		Entries: entries, Root: s.rootOf(ctx, k), Linked: k.linked(),
	}
	if question.MustBeSent() {
		return false, 0
	}
	if !question.ChangesNothing() {
		return false, inputs
	}
	foreseen := verdict{inputs: inputs, until: s.now().Add(verdictLife), sweeps: sweeps}
	s.verdicts.Update(name, func(v *verdict) { *v = foreseen })
	return true, inputs
}

// parse returns the zero Node for what is not JSON, such as a raw patch in YAML. With that every request must be sent.
func parse(arena *jsondoc.Arena, text []byte) jsondoc.Node {
	node, _ := arena.Doc().ParseWithNulls(text)
	return node
}

// send passes a request on, and remembers what its reply can prove. Live is the trusted object from before, or nil.
func (s *Skipper) send(ctx context.Context, k *kind, r request, live client.Object, next verdict) error {
	sent := r.options
	err := s.write(r.value, getsReply, func(probe *store.Probe) error {
		err := r.send(probe)
		if probe.WasSent() {
			sent = probe.Sent()
		}
		return err
	})
	reply := subjectOf(r.value)
	s.habits.learn(r.options, sent)
	if sent.DryRun {
		return err
	}
	version := reply.GetResourceVersion()
	if err == nil && version == "" {
		// Controller-runtime v0.22 and v0.23 do not fill a typed apply configuration.
		// Without a version to wait for, the cache would never be trusted again.
		version = s.fromServer(ctx, k, reply).GetResourceVersion()
	}
	next.until, next.onlyAt = s.now().Add(verdictLife), version
	switch {
	case live != nil && live.GetResourceVersion() == version: // the server has changed nothing
		next.confirm(live)
	case reply.GetResourceVersion() == "": // what was read may be a later version than the reply's, and proves nothing
		next.inputs = 0
	case err == nil && next.inputs != 0 && mayDifferOnlyInTimes(live, reply):
		// The proof is at the reply's version, which a write to the status may replace before the next apply looks.
		stored := s.fromServer(ctx, k, reply)
		body, _ := r.body() // had that failed, there would be no inputs
		if next.holdsFor(inputsOf(body, stored, ownership.EntriesOf(stored)), stored, s.now()) {
			next.confirm(stored)
		}
	}
	s.verdicts.Update(s.store.StoredName(reply, verdictName(k, reply, sent.FieldManager)), func(v *verdict) {
		if err != nil || version == "" {
			next = verdict{sweeps: v.sweeps}
		}
		*v = next
	})
	return err
}

// fromServer reads past the cache. If that fails it returns only a name, which proves nothing.
func (s *Skipper) fromServer(ctx context.Context, k *kind, subject client.Object) client.Object {
	named := k.named(client.ObjectKeyFromObject(subject))
	if handle, err := s.store.Handle(named); err == nil {
		if stored, _ := handle.Read(ctx, store.Server); stored.Object != nil {
			return stored.Object
		}
	}
	return named
}
