package store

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
	// doubtPause stops a webhook, whose every reply casts doubt on the schema, from causing a fetch for each write.
	doubtPause = 30 * time.Second
	// longestFetch is how long a call waits before it goes on with what it has.
	longestFetch = 10 * time.Second
)

// Schemas fetches and caches the OpenAPI documents of custom kinds. It is safe for concurrent use.
type Schemas struct {
	client openapi.Client // may be nil
	base   *compare.Comparer
	now    func() time.Time

	mu        sync.Mutex
	documents map[schema.GroupVersion]*document
}

// NewSchemas returns Schemas that add what client serves to what base knows. Client may be nil.
func NewSchemas(client openapi.Client, base *compare.Comparer, now func() time.Time) *Schemas {
	return &Schemas{client: client, base: base, now: now, documents: map[schema.GroupVersion]*document{}}
}

// Schema is what is known about a kind.
type Schema struct {
	Comparer *compare.Comparer
	// Unavailable says why the kind's document could not be fetched. Comparer then goes without it.
	Unavailable error
}

var errSlowFetch = errors.New("the server has not answered yet")

// document is what is known of one group and version.
type document struct {
	// schema has the base comparer until a fetch succeeds.
	schema             Schema
	fetchedAt, doubted time.Time
	// pause is the time between fetches while a kind is missing from the document.
	pause time.Duration
	// fetching is closed when the fetch that is under way ends.
	fetching chan struct{}
}

// For returns obj's schema, which it fetches if the server may have one to give.
func (s *Schemas) For(ctx context.Context, gvk schema.GroupVersionKind, obj runtime.Object) Schema {
	if s.client == nil || gvk.Group == "" {
		return Schema{Comparer: s.base}
	}
	if root := s.base.Kinds.RootOf(obj); root.BuiltIn || root.FromCRD {
		return Schema{Comparer: s.base}
	}
	return s.get(ctx, gvk.GroupVersion(), func(d *document, now time.Time) bool {
		age := now.Sub(d.fetchedAt)
		if d.schema.Comparer.Kinds.RootOf(obj).FromCRD {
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

// Doubt fetches again after a reply that the schema used did not explain. It returns the one to go on with.
func (s *Schemas) Doubt(ctx context.Context, gvk schema.GroupVersionKind, used Schema) Schema {
	if used.Comparer == s.base {
		return used
	}
	return s.get(ctx, gvk.GroupVersion(), func(d *document, now time.Time) bool {
		if d.schema.Comparer != used.Comparer || now.Sub(d.doubted) < doubtPause {
			return false
		}
		d.doubted = now
		return true
	})
}

// get returns the schema of a group and version. It starts a fetch if isOld says so, and waits for one that is
// under way. IsOld runs under the lock, and may change the document.
func (s *Schemas) get(ctx context.Context, gv schema.GroupVersion, isOld func(*document, time.Time) bool) Schema {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.documents[gv]
	if d == nil {
		d = &document{schema: Schema{Comparer: s.base, Unavailable: errSlowFetch}}
		s.documents[gv] = d
	}
	if now := s.now(); d.fetching == nil && isOld(d, now) {
		d.fetching, d.fetchedAt = make(chan struct{}), now
		go s.refresh(gv, d) // client-go's fetch takes no context, so it cannot be ended, only left behind
	}
	if done := d.fetching; done != nil {
		patience := longestFetch - s.now().Sub(d.fetchedAt)
		s.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(patience):
		}
		s.mu.Lock()
	}
	return d.schema
}

func (s *Schemas) refresh(gv schema.GroupVersion, d *document) {
	comparer, err := s.fetch(gv)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		comparer.Edition = d.schema.Comparer.Edition + 1
		d.schema = Schema{Comparer: comparer}
	} else if d.schema.Comparer == s.base { // otherwise an old schema is better than none
		d.schema.Unavailable = err
	}
	close(d.fetching)
	d.fetching = nil
}

func (s *Schemas) fetch(gv schema.GroupVersion) (*compare.Comparer, error) {
	paths, err := s.client.Paths()
	if err != nil {
		return nil, err
	}
	source := paths["apis/"+gv.String()]
	if source == nil {
		return nil, errors.New("the server lists no OpenAPI document for " + gv.String())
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
