// Package store makes the library's requests, and knows how far a cache can be trusted.
// It decides nothing about what is to be written.
package store

import (
	"path"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
)

// Store is the way to one cluster. It is safe for concurrent use.
type Store struct {
	client  client.Client
	reader  client.Reader
	manager string
	now     func() time.Time

	// IsDryRun is true if the client is known to store nothing.
	// A dry-run client inside another wrapper is recognised only at a write, by a Probe.
	IsDryRun bool

	freshness *Memories[freshness]
	// deleted holds the UIDs of what we have deleted. A name would not do: the server
	// drops the namespace of a cluster-scoped object, and a namespaced client fills one in.
	deleted  *lru.Cache
	unserved *cache.Expiring // of the kinds that the cluster was found not to serve
	// namespaced holds a bool for each kind whose scope is known, and indexed the informers that have our index.
	namespaced, indexed sync.Map
	// slow holds, for each kind whose cache has timed out, the time until which it is not asked.
	slow              sync.Map
	longestCachedRead time.Duration
}

// New returns a Store that writes through c under a field manager. Reader reads past c's cache, and may be nil.
func New(c client.Client, reader client.Reader, manager string, now func() time.Time) *Store {
	return &Store{
		IsDryRun: reflect.TypeOf(c) == reflect.TypeOf(client.NewDryRunClient(c)),
		client:   c, reader: reader, manager: manager, now: now, longestCachedRead: longestCachedRead,
		freshness: NewMemories[freshness](), deleted: lru.New(rememberedObjects), unserved: cache.NewExpiring(),
	}
}

// Name identifies an object across its lives.
type Name struct {
	Kind schema.GroupVersionKind
	Key  client.ObjectKey
}

func (n Name) String() string { return n.Kind.Kind + " " + path.Join(n.Key.Namespace, n.Key.Name) }

// Digest stands for the name in any version of its kind.
func (n Name) Digest() digest.Digest {
	n.Kind.Version = ""
	return digest.Of(n)
}
