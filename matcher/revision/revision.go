// Package revision decides which ControllerRevision holds a spec, for controllers that
// keep their history in those, as the StatefulSet and DaemonSet controllers do. Call [Find] for the
// revision of a spec, [New] if there is none, and [Prune] for those that may go.
//
// It compares by value, so that a respelled quantity, a spelled-out default or an upgrade of
// k8s.io/api starts no rollout. It is pure: it makes no API call, and changes no input. Only
// the revisions that the owner controls count, and nil entries are skipped.
package revision

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/matcher/internal/history"
)

// OwnerLabel is the label to list an owner's revisions by. New sets it to the owner's UID.
const OwnerLabel = "objectmatcher/owner-uid"

// History describes the owner of some revisions.
type History struct {
	Owner metav1.Object
	// Kind is the owner's, for the owner reference.
	Kind schema.GroupVersionKind
	// CollisionCount goes into the name of a new revision. Raise it, in the owner's
	// status, when that name is taken by a revision that Find does not match.
	CollisionCount *int32
	// InUse names the revisions that pods or the status refer to.
	InUse []string
}

func number(r *appsv1.ControllerRevision) int64 { return r.Revision }

// owned returns the owner's revisions, the highest first.
func (h History) owned(revisions []*appsv1.ControllerRevision) []*appsv1.ControllerRevision {
	if gotype.IsNil(h.Owner) {
		return nil
	}
	revisions = slices.DeleteFunc(slices.Clone(revisions), func(r *appsv1.ControllerRevision) bool {
		if !history.Controls(h.Owner.GetUID(), r) {
			return true
		}
		// A cluster-scoped owner may keep its revisions in any namespace.
		return h.Owner.GetNamespace() != "" && r.Namespace != h.Owner.GetNamespace()
	})
	history.SortHighestFirst(revisions, number)
	return revisions
}

func check[T any](h History, spec *T) error {
	switch {
	case gotype.IsNil(h.Owner) || h.Owner.GetUID() == "":
		return errors.New("revision: the owner is nil or has no UID")
	case spec == nil:
		return fmt.Errorf("revision of %s: the spec is nil", h.Owner.GetName())
	default:
		return nil
	}
}

// Find returns the revision that holds spec, or nil if a new one is needed. T is the part
// of the owner's spec that starts a rollout. Of several matches one in use wins, then the highest.
//
// Values are compared with the pod templates inside them defaulted. A stored field that T
// lacks is a difference, and data that cannot be read matches nothing. With T a struct whose one
// field is a PodTemplateSpec tagged "template", it reads the revisions of StatefulSets and
// DaemonSets. It fails for an owner without a UID, and for a spec that is nil or has no JSON form.
func Find[T any](h History, spec *T, revisions []*appsv1.ControllerRevision) (*appsv1.ControllerRevision, error) {
	if err := check(h, spec); err != nil {
		return nil, err
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	want, err := podtemplate.StoredIn(arena, spec)
	if err != nil {
		return nil, fmt.Errorf("revision of %s: %w", h.Owner.GetName(), err)
	}
	owned := h.owned(revisions)
	for _, inUse := range []bool{true, false} {
		for _, r := range owned {
			if slices.Contains(h.InUse, r.Name) == inUse && holds[T](r, want) {
				return r, nil
			}
		}
	}
	return nil, nil
}

func holds[T any](r *appsv1.ControllerRevision, want []byte) bool {
	arena := jsondoc.NewArena()
	defer arena.Release()
	text, err := r.Data.MarshalJSON()
	if err != nil {
		return false
	}
	data, err := arena.Doc().Parse(text)
	if err != nil || !data.Get("spec").Exists() {
		return false
	}
	spec, err := podtemplate.DecodeAll[T](data.Get("spec"))
	if err != nil {
		return false
	}
	have, err := podtemplate.StoredIn(arena, spec)
	return err == nil && bytes.Equal(have, want)
}

// New builds the revision to create when Find finds none among revisions. Its data is
// {"spec": spec}, and its name is the owner's with hash.Label of spec. It has the next
// number, the owner reference, OwnerLabel, and the hash under the label controller-revision-hash.
//
// It is in the owner's namespace, so for a cluster-scoped owner set one. It fails as Find
// does, and if h lacks the owner's name or kind.
func New[T any](h History, spec *T, revisions []*appsv1.ControllerRevision) (*appsv1.ControllerRevision, error) {
	if err := check(h, spec); err != nil {
		return nil, err
	}
	if h.Owner.GetName() == "" || h.Kind.Kind == "" || h.Kind.Version == "" {
		return nil, errors.New("revision: the owner's name and Kind are needed for the owner reference")
	}
	label, err := hash.Label(spec, h.CollisionCount)
	var data []byte
	if err == nil {
		data, err = canonical.Marshal(map[string]*T{"spec": spec})
	}
	if err != nil {
		return nil, fmt.Errorf("revision of %s: %w", h.Owner.GetName(), err)
	}
	// A patch makes the server write the data anew, with &, < and > escaped, and it refuses
	// one that changes a byte of it. Decoding and encoding here would round large integers.
	var escaped bytes.Buffer
	json.HTMLEscape(&escaped, data)
	return &appsv1.ControllerRevision{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ControllerRevision"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       h.Owner.GetNamespace(),
			Name:            history.Name(h.Owner.GetName(), label),
			Labels:          map[string]string{OwnerLabel: string(h.Owner.GetUID()), appsv1.ControllerRevisionHashLabelKey: label},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(h.Owner, h.Kind)},
		},
		Data:     runtime.RawExtension{Raw: escaped.Bytes()},
		Revision: history.Next(h.owned(revisions), number, ""),
	}, nil
}

// Sync returns a copy of the current revision with a number above those of the owner's
// others, and whether that is a change. It is one after a rollback, and is then to be written.
func Sync(h History, current *appsv1.ControllerRevision, revisions []*appsv1.ControllerRevision) (*appsv1.ControllerRevision, bool) {
	if current == nil {
		return nil, false
	}
	synced := current.DeepCopy()
	synced.Revision = max(current.Revision, history.Next(h.owned(revisions), number, current.Name))
	return synced, synced.Revision != current.Revision
}

// Prune returns the revisions to delete, the lowest first. It spares those in use, among which
// the current one belongs, and the limit highest of the others. A negative limit spares all.
func Prune(h History, revisions []*appsv1.ControllerRevision, limit int) []*appsv1.ControllerRevision {
	old := slices.DeleteFunc(h.owned(revisions), func(r *appsv1.ControllerRevision) bool {
		return r.DeletionTimestamp != nil || slices.Contains(h.InUse, r.Name)
	})
	beyond := history.Beyond(old, limit)
	slices.Reverse(beyond)
	return beyond
}
