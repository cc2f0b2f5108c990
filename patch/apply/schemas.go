package apply

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/openapi"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

const (
	// oldestSchema is the age at which a document is fetched again.
	oldestSchema = 5 * time.Minute
	// doubtPause keeps a webhook, whose every reply casts doubt on the schema, from causing a fetch for each write.
	doubtPause = 30 * time.Second
	// longestFetch is how long a call waits before it goes on with what it has.
	longestFetch = 10 * time.Second
)

// schemas fetches and keeps the OpenAPI documents of custom kinds.
type schemas struct {
	client openapi.Client // may be nil
	base   *compare.Comparer
	now    func() time.Time

	mu        sync.Mutex
	documents map[schema.GroupVersion]*document
}

// document is what is known of one group and version.
type document struct {
	// comparer is the base one until a fetch succeeds.
	comparer           *compare.Comparer
	fetchedAt, doubted time.Time
	// pause is the time between fetches while a kind is missing from the document.
	pause time.Duration
	// fetching is closed when the fetch that is under way ends.
	fetching chan struct{}
}

// comparerFor returns a comparer that knows obj's schema if the server has one to give.
func (s *schemas) comparerFor(ctx context.Context, gvk schema.GroupVersionKind, obj runtime.Object) *compare.Comparer {
	if s.client == nil || gvk.Group == "" {
		return s.base
	}
	if root := s.base.Kinds.RootOf(obj); root.BuiltIn || root.FromCRD {
		return s.base
	}
	return s.get(ctx, gvk.GroupVersion(), func(d *document, now time.Time) bool {
		age := now.Sub(d.fetchedAt)
		if d.comparer.Kinds.RootOf(obj).FromCRD {
			return age >= oldestSchema
		}
		// A new CRD takes a moment to be published, and an aggregated kind never is.
		if age < d.pause {
			return false
		}
		d.pause = min(max(2*d.pause, time.Second), oldestSchema)
		return true
	})
}

// doubt fetches again after a reply that the schema in used did not explain. It returns the comparer to go on with.
func (s *schemas) doubt(ctx context.Context, gvk schema.GroupVersionKind, used *compare.Comparer) *compare.Comparer {
	if used == s.base {
		return used
	}
	return s.get(ctx, gvk.GroupVersion(), func(d *document, now time.Time) bool {
		if d.comparer != used || now.Sub(d.doubted) < doubtPause {
			return false
		}
		d.doubted = now
		return true
	})
}

func (s *schemas) get(ctx context.Context, gv schema.GroupVersion, isOld func(*document, time.Time) bool) *compare.Comparer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.documents == nil {
		s.documents = map[schema.GroupVersion]*document{}
	}
	d := s.documents[gv]
	if d == nil {
		d = &document{comparer: s.base}
		s.documents[gv] = d
	}
	if now := s.now(); d.fetching == nil && isOld(d, now) {
		d.fetching, d.fetchedAt = make(chan struct{}), now
		go s.refresh(gv, d) // client-go's fetch takes no context, so it cannot be ended, only left behind
	}
	if done, patience := d.fetching, longestFetch-s.now().Sub(d.fetchedAt); done != nil {
		s.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(patience):
		}
		s.mu.Lock()
	}
	return d.comparer
}

func (s *schemas) refresh(gv schema.GroupVersion, d *document) {
	comparer, err := s.fetch(gv)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil { // an old schema is better than none
		comparer.Edition = d.comparer.Edition + 1
		d.comparer = comparer
	}
	close(d.fetching)
	d.fetching = nil
}

func (s *schemas) fetch(gv schema.GroupVersion) (*compare.Comparer, error) {
	paths, err := s.client.Paths()
	source := paths["apis/"+gv.String()]
	if err != nil || source == nil {
		return nil, errors.Join(err, errors.New("the server lists no document"))
	}
	text, err := source.Schema(runtime.ContentTypeJSON)
	if err != nil {
		return nil, err
	}
	parsed, err := jsondoc.Parse(text)
	if err != nil {
		return nil, err
	}
	comparer := *s.base
	comparer.Kinds = s.base.Kinds.Clone()
	return &comparer, comparer.Kinds.AddOpenAPI(parsed)
}
