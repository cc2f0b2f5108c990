package store

import (
	"sync"

	"k8s.io/utils/lru"
)

// rememberedObjects bounds each memory. For an object that is forgotten it is as after a restart.
const rememberedObjects = 32768

// Memories holds a T for each of the objects that were used last. It is safe for concurrent use.
type Memories[T any] struct {
	mu     sync.Mutex
	recent *lru.Cache
}

// NewMemories returns an empty memory.
func NewMemories[T any]() *Memories[T] { return &Memories[T]{recent: lru.New(rememberedObjects)} }

// Get returns a copy of what is remembered for an object, or the zero T. It takes no room.
func (m *Memories[T]) Get(name Name) (value T) {
	key := name.Digest()
	m.mu.Lock()
	defer m.mu.Unlock()
	if remembered, found := m.recent.Get(key); found {
		value = *remembered.(*T)
	}
	return value
}

// Update changes what is remembered for an object. Change must make no request, and must
// replace rather than edit a slice or a map, which earlier copies share.
func (m *Memories[T]) Update(name Name, change func(*T)) {
	key := name.Digest()
	m.mu.Lock()
	defer m.mu.Unlock()
	remembered, found := m.recent.Get(key)
	if !found {
		remembered = new(T)
		m.recent.Add(key, remembered)
	}
	change(remembered.(*T))
}

// Forget drops what is remembered for an object.
func (m *Memories[T]) Forget(name Name) { m.recent.Remove(name.Digest()) }
