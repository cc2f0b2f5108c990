package store

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// longestCachedRead is how long a read waits for an informer to fill. That of a removed CRD never does.
	longestCachedRead = 5 * time.Second
	// slowCachePause is how long a kind is then read from the server, so that not every read waits.
	slowCachePause = time.Minute
)

// tryCache runs a read of the client's cache, and reports whether the cache has answered. If not, the Reader is to be
// asked. A cache fails for a namespace that it does not watch, and blocks for a kind that it cannot list.
func (s *Store) tryCache(
	ctx context.Context, kind schema.GroupVersionKind, read func(context.Context) error,
) (answered bool, _ error) {
	if s.reader == nil {
		return true, read(ctx)
	}
	if until, isSlow := s.slow.Load(kind); isSlow {
		if s.now().Before(until.(time.Time)) {
			return false, nil
		}
		s.slow.Delete(kind)
	}
	limited := &lazyTimeout{Context: ctx, limit: s.longestCachedRead}
	err := read(limited)
	timedOut := limited.end()
	if err == nil || meta.IsNoMatchError(err) || ctx.Err() != nil {
		return true, err
	}
	if timedOut {
		s.slow.Store(kind, s.now().Add(slowCachePause))
	}
	return false, nil
}

// lazyTimeout is context.WithTimeout, but starts its timer only when someone waits for it.
// A cache that is filled never does, and a timer for each read would slow an idle pass.
type lazyTimeout struct {
	context.Context
	limit time.Duration

	once    sync.Once
	limited context.Context
	cancel  context.CancelFunc
}

func (c *lazyTimeout) started() context.Context {
	c.once.Do(func() { c.limited, c.cancel = context.WithTimeout(c.Context, c.limit) })
	return c.limited
}

func (c *lazyTimeout) Done() <-chan struct{} { return c.started().Done() }

func (c *lazyTimeout) Err() error { return c.started().Err() }

// end stops the timer, and reports whether it had run out. If none was started, none can be afterwards.
func (c *lazyTimeout) end() (timedOut bool) {
	c.once.Do(func() { c.limited = c.Context })
	if c.cancel == nil {
		return false
	}
	defer c.cancel()
	return c.limited.Err() != nil
}
