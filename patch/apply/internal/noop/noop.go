// Package noop foresees whether a server-side apply would change nothing: no value and no owner.
//
// The manager's Apply entry in managedFields is its last-applied. If the body names exactly those
// fields, the server prunes nothing, and it remains to ask whether each value is stored already.
// Every doubt is answered with "it may change something", which costs only a request.
package noop

import (
	"encoding/base64"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Apply is one request and the object that it would meet.
type Apply struct {
	Manager string
	// Body and Live are as encoding/json writes them, with every null and every empty struct.
	Body, Live jsondoc.Node
	Entries    []ownership.Entry
	Root       *schema.Root
	// Linked describes the Go type that Live was read into, and is schema.Any if there was none.
	Linked *schema.Type
}

// MustBeSent reports whether only the server may answer the request, whatever it answered before.
func (a Apply) MustBeSent() bool {
	sent, live := a.Body.Get("metadata"), a.Live.Get("metadata")
	hasPrecondition := !sent.Get("resourceVersion").IsBlank()
	return hasPrecondition || live.Get("deletionTimestamp").Exists() || !a.namesLive()
}

// namesLive is false for a body that the server would refuse as one for another object.
func (a Apply) namesLive() bool {
	sent, live := a.Body.Get("metadata"), a.Live.Get("metadata")
	agrees := func(key string) bool { return sent.Get(key).IsBlank() || sent.Get(key).Equal(live.Get(key)) }
	sameKind := a.Body.Get("apiVersion").Text() == a.Root.APIVersion && a.Body.Get("kind").Text() == a.Root.Kind
	// The server clears the namespace of a kind that has none.
	sameNamespace := agrees("namespace") || live.Get("namespace").IsBlank()
	return sameKind && sameNamespace && sent.Get("name").Equal(live.Get("name")) && agrees("uid")
}

// ChangesNothing reports whether the server is sure to store what it has, unless admission steps in.
func (a Apply) ChangesNothing() bool {
	// A custom kind's Go type hides the members that it lacks, and cannot tell a zero from a missing value.
	throughGoType := !a.Root.BuiltIn && a.Linked != schema.Any
	if a.MustBeSent() || !a.Root.KnowsDefaults || throughGoType || a.rewritesKubectlAnnotation() {
		return false
	}
	ours, others, ok := a.managedFields()
	if !ok {
		return false
	}
	top := part{
		field: &schema.Field{Type: a.Root.Type}, linked: a.Linked,
		sent: a.Body, live: a.Live, ours: ours, others: others,
	}
	return walk{builtIn: a.Root.BuiltIn}.members(top, a.topMember)
}

// rewritesKubectlAnnotation reports whether the server will bring kubectl's last-applied up to date.
// It does that for the manager named kubectl alone.
func (a Apply) rewritesKubectlAnnotation() bool {
	const key = "kubectl.kubernetes.io/last-applied-configuration"
	return a.Manager == "kubectl" && a.Live.At("metadata", "annotations", key).Exists()
}

// managedFields reads the fields of the manager's Apply entry, and those of all other entries. Either may be nil.
func (a Apply) managedFields() (ours, others *ownership.FieldSet, ok bool) {
	var own, foreign []ownership.Entry
	for _, e := range a.Entries {
		switch {
		case e.APIVersion != a.Root.APIVersion: // its fields may have other names
			return nil, nil, false
		case e.Manager == a.Manager && e.Operation == "Apply" && e.Subresource == "":
			own = append(own, e)
		default:
			foreign = append(foreign, e)
		}
	}
	ours, ownOK := read(own)
	others, foreignOK := read(foreign)
	// Without any entry, either a cache has stripped them or the server is about to add one for what exists.
	return ours, others, ownOK && foreignOK && len(a.Entries) > 0
}

func read(entries []ownership.Entry) (*ownership.FieldSet, bool) {
	if tree := ownership.Read(entries); tree != nil {
		return tree.FieldSet, true
	}
	return nil, len(entries) == 0
}

// topMember judges a member of the object itself.
func (a Apply) topMember(w walk, parent, p part) bool {
	switch key := string(p.sent.Key()); {
	case key == "apiVersion", key == "kind":
		return p.ours == nil
	case key == "metadata":
		return walk{builtIn: true}.members(p, metadataMember)
	case key == "status" && p.field.ServerIgnores(a.Body):
		kindHasStatus := p.live.Exists() || !a.Root.BuiltIn
		// The server checks a status before it drops it. The zeros of a Go type pass.
		hasValue := p.sent.Any(func(n jsondoc.Node) bool { return !isMissing(n) && !n.IsContainer() && !n.IsBlank() })
		return p.ours == nil && kindHasStatus && !hasValue
	case key == "stringData" && a.Root.IsSecret() && p.sent.First().Exists():
		// It is never stored, so to the server each apply adds it, in conflict with any other owner.
		return p.others == nil && w.members(p, a.plainSecretValue)
	default:
		return w.member(parent, p)
	}
}

// neverOwned lists the metadata that the server leaves out of managedFields, and that no apply can change.
var neverOwned = []string{"name", "namespace", "uid", "creationTimestamp"}

func metadataMember(w walk, parent, p part) bool {
	if slices.Contains(neverOwned, string(p.sent.Key())) {
		mayBeMalformed := string(p.sent.Key()) == "creationTimestamp" && !isMissing(p.sent) && !p.sent.Equal(p.live)
		return p.ours == nil && !mayBeMalformed
	}
	return w.member(parent, p)
}

// plainSecretValue judges an entry of stringData, which is owned there but stored under data.
func (a Apply) plainSecretValue(_ walk, _, p part) bool {
	stored := a.Live.Get("data").Get(string(p.sent.Key()))
	isStored := stored.Exists() && stored.Text() == base64.StdEncoding.EncodeToString([]byte(p.sent.Text()))
	return p.ours.IsWhole() && p.sent.Kind() == jsondoc.String && isStored
}
