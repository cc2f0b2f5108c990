package apply

import (
	"hash/maphash"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
)

// rememberedObjects bounds an Applier's memory. For an object that it has forgotten it is as after a restart.
const rememberedObjects = 32768

// memory is what an Applier knows of one object between calls. The lock is never held during a request.
type memory struct {
	sync.Mutex
	freshness
	quiet quietVersion

	// The rest is about the object with this UID.
	uid       types.UID
	deleted   bool
	overrides []override // sorted by fingerprint
	// written is the digest of desired at our last write.
	written digest
	repairs []repair
}

// about forgets what was learned of an earlier object with the same name.
func (m *memory) about(uid types.UID) {
	if m.uid != uid {
		m.uid, m.deleted, m.overrides, m.repairs = uid, false, nil, nil
	}
}

type memories struct {
	adding sync.Mutex
	recent *lru.Cache
}

func newMemories() *memories { return &memories{recent: lru.New(rememberedObjects)} }

func (all *memories) of(n name) *memory {
	key := digest{maphash.Comparable(seeds[0], n), maphash.Comparable(seeds[1], n)} // a quarter of the size of a name
	all.adding.Lock()
	defer all.adding.Unlock()
	m, found := all.recent.Get(key)
	if !found {
		m = new(memory)
		all.recent.Add(key, m)
	}
	return m.(*memory)
}

// digest stands for a text within one process. Its seeds are random, so that no input
// can be made to collide, and no Secret can be guessed from one.
type digest [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(text []byte) digest {
	return digest{maphash.Bytes(seeds[0], text), maphash.Bytes(seeds[1], text)}
}

func fingerprintOf(parts ...[]byte) uint64 {
	var h maphash.Hash
	h.SetSeed(seeds[0])
	for _, part := range parts {
		_, _ = h.Write(part) // writing to a Hash cannot fail
		_ = h.WriteByte(0)   // no JSON holds this byte
	}
	return h.Sum64()
}

// quietVersion stands for everything that a comparison depended on when it found nothing to
// write. While all of that stays the same, so does the verdict. The zero value matches nothing.
type quietVersion digest

// quietVersion returns the zero value where a verdict may depend on more: on what an
// option does, or on an object that a fake client gave no identity.
func (c *call) quietVersion(live reading) quietVersion {
	inputs := struct {
		uid        types.UID
		version    string
		fromServer bool // a cache may strip what the server shows
		desired    digest
		goType     reflect.Type
		schemas    uint64
	}{live.GetUID(), live.GetResourceVersion(), live.fromServer, c.digest, reflect.TypeOf(c.object), c.comparer.Edition}
	if len(c.filters) > 0 || inputs.uid == "" || inputs.version == "" {
		return quietVersion{}
	}
	return quietVersion{maphash.Comparable(seeds[0], inputs), maphash.Comparable(seeds[1], inputs)}
}

func (m *memory) wasQuiet(v quietVersion) bool {
	m.Lock()
	defer m.Unlock()
	return v != quietVersion{} && v == m.quiet
}

func (m *memory) setQuiet(v quietVersion) {
	m.Lock()
	defer m.Unlock()
	m.quiet = v
}
