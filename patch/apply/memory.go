package apply

import (
	"container/list"
	"sync"
)

// memory is a map that forgets its least recently used entries once their weights pass a limit.
type memory[K comparable, V any] struct {
	mu      sync.Mutex
	room    int
	entries map[K]*list.Element
	recent  list.List // of entry, the most recently used first
}

type entry[K, V any] struct {
	key    K
	value  V
	weight int
}

func newMemory[K comparable, V any](limit int) *memory[K, V] {
	return &memory[K, V]{room: limit, entries: map[K]*list.Element{}}
}

func (m *memory[K, V]) get(key K) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	element, found := m.entries[key]
	if !found {
		return value, false
	}
	m.recent.MoveToFront(element)
	return element.Value.(entry[K, V]).value, true
}

func (m *memory[K, V]) put(key K, value V, weight int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if element, found := m.entries[key]; found {
		m.remove(element)
	}
	m.entries[key] = m.recent.PushFront(entry[K, V]{key, value, weight})
	for m.room -= weight; m.room < 0; {
		m.remove(m.recent.Back())
	}
}

// forget removes key if its value is still one that obsolete accepts.
func (m *memory[K, V]) forget(key K, obsolete func(V) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if element, found := m.entries[key]; found && obsolete(element.Value.(entry[K, V]).value) {
		m.remove(element)
	}
}

func (m *memory[K, V]) remove(element *list.Element) {
	e := m.recent.Remove(element).(entry[K, V])
	delete(m.entries, e.key)
	m.room += e.weight
}
