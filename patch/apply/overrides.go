package apply

import (
	"hash/maphash"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
	"github.com/objectmatcher/objectmatcher/patch"
)

// rememberedObjects is how many objects with overridden fields are remembered.
// Forgetting one costs one more write.
const rememberedObjects = 32768

// differences is what one comparison found. A fingerprint covers a path with its
// live and desired values, so it recurs only while all three stay the same.
type differences struct {
	changes      []patch.Change
	fingerprints []uint64 // of each change, then of a stale annotation
}

// overrides remembers the differences that were left after a write.
type overrides struct {
	seed maphash.Seed
	left *memory[types.UID, []uint64] // sorted
}

func newOverrides() *overrides {
	return &overrides{maphash.MakeSeed(), newMemory[types.UID, []uint64](rememberedObjects)}
}

func (c *call) differences(compared *patch.PatchResult) (d differences) {
	if !compared.IsEmpty() {
		d.changes = compared.Changes()
	}
	var values string
	if len(d.changes) > 0 && c.isSecret() { // its changes hide them
		values = secretValues(compared.Current) + secretValues(compared.Modified)
	}
	for _, change := range d.changes {
		d.fingerprints = append(d.fingerprints, maphash.String(c.overrides.seed, change.String()+values))
	}
	if compared.AnnotationStale { // admission may strip the annotation too
		d.fingerprints = append(d.fingerprints, maphash.Bytes(c.overrides.seed, slices.Concat(compared.Original, compared.Modified)))
	}
	return d
}

func secretValues(text []byte) string {
	object, _ := jsondoc.Parse(text) // Calculate has read it already
	return string(secret.Fold(object).Get("data").Raw())
}

func (o *overrides) remember(uid types.UID, d differences) {
	if len(d.fingerprints) == 0 {
		o.left.forget(uid, func([]uint64) bool { return true })
		return
	}
	const fingerprintsPerObject = 32 // take as much memory as an entry does
	o.left.put(uid, slices.Sorted(slices.Values(d.fingerprints)), 1+len(d.fingerprints)/fingerprintsPerObject)
}

// sort parts the differences that a write can mend from those that one did not.
func (o *overrides) sort(uid types.UID, d differences) (changes, overridden []patch.Change, needsAnnotation bool) {
	if len(d.fingerprints) == 0 {
		return nil, nil, false
	}
	left, _ := o.left.get(uid)
	for i, fingerprint := range d.fingerprints {
		switch _, known := slices.BinarySearch(left, fingerprint); {
		case i == len(d.changes):
			needsAnnotation = !known
		case known:
			overridden = append(overridden, d.changes[i])
		default:
			changes = append(changes, d.changes[i])
		}
	}
	return changes, overridden, needsAnnotation
}
