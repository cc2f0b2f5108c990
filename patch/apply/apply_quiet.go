package apply

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// quietObjects remembers, for each object, the inputs of the last comparison that found nothing to write. While
// they stay the same, so does the verdict. An idle object takes 16 bytes here, and no room in any other memory.
type quietObjects struct {
	mu sync.Mutex
	// These map the digest of a name to that of the inputs. When recent is full it replaces older,
	// so the objects that are gone are forgotten.
	recent, older map[digest.Digest]digest.Digest
}

const quietLimit = 200_000

// inputs returns the digest of all that a comparison depends on. It returns 0, which is never remembered, if there
// may be more than we can see: a user's function may do anything, and a fake client's object may have no UID.
func (c *call) inputs(live store.Reading) digest.Digest {
	uid, version := live.Object.GetUID(), live.Object.GetResourceVersion()
	if c.options.HasUsersOwn() || uid == "" || version == "" {
		return 0
	}
	return digest.Of(struct {
		uid        types.UID
		version    string
		fromServer bool // a cache may strip what the server shows
		desired    digest.Digest
		options    digest.Digest
		goType     reflect.Type
		schemas    uint64
	}{
		uid, version, live.FromServer, c.desiredDigest(), digestOf(c.options),
		reflect.TypeOf(c.object), c.schema.Comparer.Edition,
	})
}

// desiredDigest leaves out the values that SetOnce guards in a Secret. Those are generated anew
// for each call, and once the live object has such a value, which one is desired does not matter.
func (c *call) desiredDigest() digest.Digest {
	desired := c.desired.Text
	if c.kind() != kinds.Secret || !c.options.Has(compare.SetOnce) {
		return digest.OfTexts(desired.Raw())
	}
	paths, _ := c.options.Paths(compare.SetOnce) // if one is malformed, the comparison fails
	guarded := map[jsondoc.Node]bool{}
	for _, path := range paths {
		path.Mark(guarded, []jsondoc.Node{desired}, nil)
	}
	var texts [][]byte
	for member := range desired.Children {
		texts = append(texts, member.Key())
		if key := string(member.Key()); key != "data" && key != "stringData" {
			texts = append(texts, member.Raw())
			continue
		}
		for entry := range member.Children {
			if (guarded[member] || guarded[entry]) && !entry.IsBlank() {
				texts = append(texts, entry.Key(), nil)
			} else {
				texts = append(texts, entry.Key(), entry.Raw())
			}
		}
	}
	return digest.OfTexts(texts...)
}

// digestOf covers the paths of the options, in order. An option without paths does not affect a comparison by itself.
func digestOf(options compare.Options) (sum digest.Digest) {
	type link struct {
		before digest.Digest
		name   compare.OptionName
		path   string
	}
	for _, option := range options {
		for _, path := range option.Paths {
			sum = digest.Of(link{sum, option.Name, path})
		}
	}
	return sum
}

func (q *quietObjects) has(name store.Name, inputs digest.Digest) bool {
	key := name.Digest()
	q.mu.Lock()
	defer q.mu.Unlock()
	return inputs != 0 && (q.recent[key] == inputs || q.older[key] == inputs)
}

func (q *quietObjects) add(name store.Name, inputs digest.Digest) {
	key := name.Digest()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.recent == nil || len(q.recent) == quietLimit {
		q.recent, q.older = map[digest.Digest]digest.Digest{}, q.recent
	}
	q.recent[key] = inputs
}
