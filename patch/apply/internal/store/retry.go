package store

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

type staleRead struct{ error }

func (e staleRead) Unwrap() error { return e.error }

// StaleRead marks an error that a fresh read of the object may cure.
func StaleRead(err error) error { return staleRead{err} }

// LostRace reports whether an error shows that the object was not as it had been read.
func LostRace(err error) bool {
	return err != nil && (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.As(err, new(staleRead)))
}

// Retry calls try until it no longer loses a race, ten times at most. Each try but the first reads the Server.
func Retry[T any](ctx context.Context, try func(from Source) (T, error)) (result T, err error) {
	backoff := wait.Backoff{Duration: time.Millisecond, Factor: 2, Jitter: 1, Steps: 10}
	from := Cache
	stopped := wait.ExponentialBackoffWithContext(ctx, backoff, func(context.Context) (done bool, _ error) {
		result, err = try(from)
		from = Server
		return !LostRace(err), nil
	})
	if stopped != nil && ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, err
}
