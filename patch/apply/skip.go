package apply

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/openapi"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/skip"
)

// SkipConfig says which server-side applies a client may leave out.
type SkipConfig struct {
	// Kinds are the kinds whose applies may be left out, as given to Owns. Each is read with the
	// client's Get, in this Go type, so the client should cache it. Other kinds are always sent.
	Kinds []client.Object
	// OpenAPI is optional. It gives the schemas of the custom kinds that are unstructured in Kinds,
	// and so spares each of their objects a request after a start or a change.
	OpenAPI openapi.Client
}

// SkipNoOps wraps a client.Client so that it leaves out each server-side apply that would change
// no value and no owner. That holds for Apply, and for Patch with client.Apply. Such a call
// returns nil, and fills the caller's object with a copy of the cached one. When in doubt the
// request is sent, and so is every other write. The type parameters are inferred:
//
//	c, err := apply.SkipNoOps(manager.GetClient(), apply.SkipConfig{Kinds: []client.Object{&appsv1.Deployment{}}})
//
// The result is safe for concurrent use. Make one for the life of the process, and send all writes
// to these kinds through it: it does not trust a cache that is behind a write that it has seen.
//
// A request that is left out meets no admission and no authorization. A webhook that acts only on
// updates, a new policy and a revoked right therefore go unnoticed until a request is sent.
//
// Before controller-runtime v0.22 a client has no Apply method. Use [SkipNoOpPatches] there.
func SkipNoOps[Configuration any, Option interface{ ApplyToApply(*Options) }, Options any](
	c interface {
		Apply(context.Context, Configuration, ...Option) error
	}, config SkipConfig,
) (client.Client, error) {
	inner, isClient := c.(client.Client)
	if c != nil && !isClient {
		return nil, fmt.Errorf("apply: a %T is not a client.Client", c)
	}
	skipper, err := newSkipper(inner, config)
	if err != nil {
		return nil, err
	}
	// Only the compiler of a user's program knows that this Apply is the one of client.Client.
	return any(skip.WithApply(skipper, c.Apply)).(client.Client), nil
}

// SkipNoOpPatches is [SkipNoOps] for Patch with client.Apply alone, and compiles with every
// supported controller-runtime. Where c has an Apply method, the result has one that always sends.
func SkipNoOpPatches(c client.Client, config SkipConfig) (client.Client, error) {
	skipper, err := newSkipper(c, config)
	if err != nil {
		return nil, err
	}
	return skipper.Client(), nil
}

func newSkipper(c client.Client, config SkipConfig) (*skip.Skipper, error) {
	if gotype.IsNil(c) {
		return nil, errors.New("apply: the client is nil")
	}
	skipper, err := skip.New(c, config.Kinds, orNil(config.OpenAPI))
	if err != nil {
		return nil, fmt.Errorf("apply: %w", err)
	}
	return skipper, nil
}
