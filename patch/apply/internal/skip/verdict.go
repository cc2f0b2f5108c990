package skip

import (
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/digest"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// verdictLife bounds how long a webhook that has changed its ways goes unnoticed.
const verdictLife = 10 * time.Minute

// verdict says that one manager's last request changes nothing in one state of an object.
// Either package noop foresaw that, or the server showed it. It holds no value of the object.
type verdict struct {
	inputs digest.Digest
	until  time.Time
	// onlyAt, unless it is empty, is the one resourceVersion at which the verdict holds: that of the reply.
	// A reply with a new version does not show that the request changed anything, since the server may have touched
	// only a time in managedFields. The request is proven harmless if that very version has the inputs from before.
	// A later version with those inputs proves nothing, since someone may have undone the request.
	onlyAt string
	// sweeps is the kind's count of DeleteAllOf when the object was last known to exist.
	sweeps uint64
}

// confirm lets a proven verdict outlast the reply's version, if live has a generation. A cache may drop values, such
// as a Secret's data, and without a generation only the resourceVersion shows that someone has changed one of those.
func (v *verdict) confirm(live client.Object) {
	if live.GetGeneration() != 0 {
		v.onlyAt = ""
	}
}

func (v verdict) holdsFor(inputs digest.Digest, live client.Object, now time.Time) bool {
	isProven := v.onlyAt == "" || v.onlyAt == live.GetResourceVersion()
	return inputs != 0 && inputs == v.inputs && isProven && now.Before(v.until)
}

// mayDifferOnlyInTimes reports whether a reply with a new resourceVersion is worth a closer look. The server sorts
// managedFields by their times, and stores a request that changes nothing else if its new time changes that order.
func mayDifferOnlyInTimes(live, reply client.Object) bool {
	proofWouldLast := live.GetGeneration() != 0 && len(live.GetManagedFields()) > 0
	return proofWouldLast && live.GetGeneration() == reply.GetGeneration() &&
		maps.Equal(live.GetLabels(), reply.GetLabels()) && maps.Equal(live.GetAnnotations(), reply.GetAnnotations())
}

// verdictName tells apart the managers that apply to one object. No name has a slash.
func verdictName(k *kind, obj client.Object, manager string) store.Name {
	key := client.ObjectKey{Namespace: obj.GetNamespace(), Name: obj.GetName() + "/" + manager}
	return store.Name{Kind: k.gvk, Key: key}
}

// inputsOf stands for a request and for all in the object that its outcome depends on.
// A write to the status does not change it.
func inputsOf(body []byte, live client.Object, entries []ownership.Entry) digest.Digest {
	arena := jsondoc.NewArena()
	defer arena.Release()
	object, err := encode.Parse(arena, live, encode.Object)
	if err != nil {
		return 0
	}
	texts := append(make([][]byte, 0, 32), body)
	for member := range object.Children {
		// A typed object has its apiVersion and kind when it comes from a cache, but not from the server.
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, string(member.Key())) {
			texts = append(texts, member.Key(), member.Raw())
		}
	}
	for member := range object.Get("metadata").Children {
		// Where a cache strips managedFields, only the version shows that an owner has changed.
		if string(member.Key()) != "resourceVersion" || len(entries) == 0 {
			texts = append(texts, member.Key(), member.Raw())
		}
	}
	sum := digest.OfTexts(texts...)
	for _, e := range entries { // added up, since the server sorts them by time
		if e.Subresource != "status" {
			sum += digest.OfTexts(
				[]byte(e.Manager), []byte(e.Operation), []byte(e.Subresource), []byte(e.APIVersion), e.Fields,
			)
		}
	}
	return sum
}
