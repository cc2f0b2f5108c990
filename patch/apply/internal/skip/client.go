package skip

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// wrapper is the client that callers get. Every write passes through it, since any of them leaves the cache behind.
type wrapper struct {
	client.Client
	skipper *Skipper
}

// Client returns the wrapped client. If the inner one has an Apply method, this has one that always sends.
func (s *Skipper) Client() client.Client { return wrapper{s.intercepted(), s} }

// sweepsOf returns the count of DeleteAllOf for obj's kind, or nil if SkipConfig.Kinds lacks that kind.
func (s *Skipper) sweepsOf(obj client.Object) *atomic.Uint64 {
	return s.sweeps[s.kindOf(obj).GroupKind()]
}

// These say whether the client fills the caller's value with the stored object, and so with its resourceVersion.
const (
	getsReply   = true
	getsNoReply = false
)

// write passes a write on, and notes it if its kind is one of SkipConfig.Kinds. Fills is getsReply or getsNoReply.
func (s *Skipper) write(value any, fills bool, send func(*store.Probe) error) error {
	if gotype.IsNil(value) {
		return send(new(store.Probe))
	}
	given := subjectOf(value)
	if s.sweepsOf(given) == nil {
		return send(new(store.Probe))
	}
	if _, isObject := value.(client.Object); !isObject && given.GetResourceVersion() != "" {
		fills = false // not every client fills a configuration, and its own version must not pass for the reply's
	}
	subject := func() client.Object { return subjectOf(value) }
	return s.store.Observe(store.Observed{Subject: subject, Fills: fills, Send: send})
}

// with adds an option without writing to the caller's slice.
func with[Option any](opts []Option, last Option) []Option { return append(slices.Clip(opts), last) }

func (w wrapper) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	return w.skipper.write(obj, getsReply, func(probe *store.Probe) error {
		return w.Client.Create(ctx, obj, with[client.CreateOption](opts, probe)...)
	})
}

func (w wrapper) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return w.skipper.write(obj, getsReply, func(probe *store.Probe) error {
		return w.Client.Update(ctx, obj, with[client.UpdateOption](opts, probe)...)
	})
}

func (w wrapper) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return w.skipper.write(obj, getsNoReply, func(probe *store.Probe) error {
		return w.Client.Delete(ctx, obj, with[client.DeleteOption](opts, probe)...)
	})
}

// DeleteAllOf casts doubt on every object of the kind, as its reply does not say which are gone.
func (w wrapper) DeleteAllOf(ctx context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	if sweeps := w.skipper.sweepsOf(obj); sweeps != nil {
		defer sweeps.Add(1)
	}
	return w.Client.DeleteAllOf(ctx, obj, opts...)
}

func (w wrapper) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if gotype.IsNil(patch) || patch.Type() != types.ApplyPatchType {
		return w.skipper.write(obj, getsReply, func(probe *store.Probe) error {
			return w.Client.Patch(ctx, obj, patch, with[client.PatchOption](opts, probe)...)
		})
	}
	return w.skipper.apply(ctx, request{
		value: obj, subject: obj, body: sync.OnceValues(func() ([]byte, error) { return patch.Data(obj) }),
		options: store.OptionsOf(new(client.PatchOptions).ApplyOptions(opts)),
		send: func(probe *store.Probe) error {
			return w.Client.Patch(ctx, obj, patch, with[client.PatchOption](opts, probe)...)
		},
	})
}

// Applying is the wrapped client with an Apply method that leaves out no-ops too.
// Its types are parameters because the oldest supported controller-runtime lacks them.
type Applying[Configuration any, Option interface{ ApplyToApply(*Options) }, Options any] struct {
	client.Client
	skipper *Skipper
	inner   func(context.Context, Configuration, ...Option) error
}

// WithApply returns the wrapped client, given the inner one's Apply method.
func WithApply[Configuration any, Option interface{ ApplyToApply(*Options) }, Options any](
	s *Skipper, inner func(context.Context, Configuration, ...Option) error,
) Applying[Configuration, Option, Options] {
	return Applying[Configuration, Option, Options]{s.Client(), s, inner}
}

// Apply is the method of client.Client.
func (a Applying[Configuration, Option, Options]) Apply(
	ctx context.Context, configuration Configuration, opts ...Option,
) error {
	options := new(Options)
	for _, opt := range opts {
		opt.ApplyToApply(options)
	}
	r := request{value: configuration}
	if given, ok := any(options).(store.PatchOptions); ok {
		r.options = store.OptionsOf(given)
	}
	r.body = sync.OnceValues(func() ([]byte, error) { return json.Marshal(configuration) })
	r.subject, _ = r.value.(client.Object)
	if r.subject == nil {
		body, _ := r.body() // without it the subject has no kind, and the inner client reports the error
		r.subject = subjectIn(body)
	}
	r.send = func(probe *store.Probe) error {
		if option, ok := any(store.ProbeForApply[Options]{Probe: probe}).(Option); ok {
			opts = with(opts, option)
		}
		return a.inner(ctx, configuration, opts...)
	}
	return a.skipper.apply(ctx, r)
}
