package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/gotype"
	"github.com/objectmatcher/objectmatcher/patch"
)

// Prune deletes what owner no longer wants, and returns those objects. They are the objects
// of these kinds that owner controls, by UID, that carry the last-applied annotation, and that
// are not in keep. Kinds are empty objects, such as &corev1.Service{}. Pass all that the
// operator can create, and in keep all that it wants now.
//
// It spares an object annotated objectmatcher/keep: "true". The garbage collector then takes
// what a deleted object owns, such as a Job's pods. A kind that the cluster does not serve is
// skipped, and looked for again after a minute. With a cached client and nothing to delete
// there is no request.
//
// Claims, volumes, Namespaces and CRDs among kinds are an error, and so are an owner without a
// UID and a nil or nameless entry in keep. Nothing is deleted then. After any other error the
// result still lists what was.
func (a *Applier) Prune(ctx context.Context, owner client.Object, keep []client.Object, kinds ...client.Object) ([]client.Object, error) {
	p, err := a.newPruning(owner, keep, kinds)
	if err != nil {
		return nil, fmt.Errorf("prune: %w", err)
	}
	var deleted []client.Object
	var problems []error
	for i, kind := range p.kinds {
		objects, err := p.unwanted(ctx, kind, kinds[i])
		if err != nil {
			problems = append(problems, fmt.Errorf("prune: listing %s: %w", kind.Kind, err))
		}
		for _, obj := range objects {
			gone, err := p.remove(ctx, obj)
			if problems = append(problems, err); gone != nil {
				deleted = append(deleted, gone)
			}
		}
	}
	return deleted, errors.Join(problems...)
}

// pruning is the state of one Prune.
type pruning struct {
	*Applier
	owner client.Object
	kinds []schema.GroupVersionKind
	// wanted gives the namespaces in which an object is to be kept.
	wanted map[kindAndName][]string
}

type kindAndName struct {
	kind schema.GroupKind
	name string
}

func (a *Applier) newPruning(owner client.Object, keep, kinds []client.Object) (*pruning, error) {
	if gotype.IsNil(owner) {
		return nil, fmt.Errorf("owner %w", patch.ErrNilObject)
	}
	if owner.GetUID() == "" {
		return nil, errors.New("the owner has no UID; pass the object as it was read from the cluster")
	}
	p := &pruning{Applier: a, owner: owner, wanted: map[kindAndName][]string{}}
	for i, obj := range keep {
		gvk, err := a.kindOf(obj)
		if err == nil && obj.GetName() == "" {
			err = errors.New("it has no name")
		}
		if err != nil {
			return nil, fmt.Errorf("keep[%d]: %w", i, err)
		}
		id := kindAndName{gvk.GroupKind(), obj.GetName()}
		p.wanted[id] = append(p.wanted[id], obj.GetNamespace())
	}
	for i, obj := range kinds {
		gvk, err := a.kindOf(obj)
		if err == nil && holdsData(gvk.GroupKind()) {
			err = fmt.Errorf("a %s is never pruned, since data would go with it", gvk.Kind)
		}
		if err != nil {
			return nil, fmt.Errorf("kinds[%d]: %w", i, err)
		}
		p.kinds = append(p.kinds, gvk)
	}
	return p, nil
}

func (a *Applier) kindOf(obj client.Object) (schema.GroupVersionKind, error) {
	if gotype.IsNil(obj) {
		return schema.GroupVersionKind{}, patch.ErrNilObject
	}
	return a.client.GroupVersionKindFor(obj)
}

// unwanted returns the objects of a kind that are to go. It lists them in the form of like,
// so that they come from the cache that the caller's own reads fill.
func (p *pruning) unwanted(ctx context.Context, kind schema.GroupVersionKind, like client.Object) (objects []client.Object, err error) {
	if _, unserved := p.unserved.Get(kind); unserved {
		return nil, nil
	}
	listKind := kind.GroupVersion().WithKind(kind.Kind + "List")
	var list runtime.Object
	switch like.(type) {
	case runtime.Unstructured:
		list = new(unstructured.UnstructuredList)
	case *metav1.PartialObjectMetadata:
		list = new(metav1.PartialObjectMetadataList)
	default:
		if list, err = p.client.Scheme().New(listKind); err != nil {
			return nil, err
		}
	}
	list.GetObjectKind().SetGroupVersionKind(listKind)
	// Most of a namespace is other owners'. Copying it all would cost more than the rest of a reconcile, so only what goes is copied.
	err = p.client.List(ctx, list.(client.ObjectList), client.InNamespace(p.owner.GetNamespace()), client.UnsafeDisableDeepCopy)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		p.unserved.Set(kind, nil, time.Minute) // finding that out costs requests
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if p.isUnwanted(kind.GroupKind(), item.(client.Object)) {
			item = item.DeepCopyObject()
			item.GetObjectKind().SetGroupVersionKind(kind)
			objects = append(objects, item.(client.Object))
		}
		return nil
	})
	return objects, err
}

func (p *pruning) isUnwanted(kind schema.GroupKind, obj client.Object) bool {
	if !metav1.IsControlledBy(obj, p.owner) || obj.GetAnnotations()[string(p.key)] == "" || isKept(obj) || obj.GetDeletionTimestamp() != nil {
		return false
	}
	// The server drops the namespace of a cluster-scoped object, and a namespaced client fills in a missing one.
	return !slices.ContainsFunc(p.wanted[kindAndName{kind, obj.GetName()}], func(namespace string) bool {
		return namespace == obj.GetNamespace() || namespace == "" || obj.GetNamespace() == ""
	})
}

// remove deletes an object, and returns it unless it turns out to be gone or wanted.
func (p *pruning) remove(ctx context.Context, listed client.Object) (gone client.Object, err error) {
	t, err := p.targetOf(listed)
	if err != nil || t.memory.hasPruned(listed) {
		return nil, err
	}
	err = retry(ctx, func(again bool) error {
		live := reading{Object: listed}
		if again { // the cache was behind, so the object is judged anew
			if live, err = t.read(ctx, true); err != nil || live.Object == nil || !p.isUnwanted(t.name.gvk.GroupKind(), live.Object) {
				return err
			}
		}
		err := t.delete(ctx, live.Object, metav1.DeletePropagationBackground)
		if err == nil {
			gone = live.Object
		}
		return client.IgnoreNotFound(err)
	})
	if err != nil {
		err = fmt.Errorf("prune %s: %w", t.name, t.withoutSecrets(err))
		t.report(Result{}, err)
	} else if gone != nil && !t.preview {
		t.memory.setPruned(gone)
		t.report(Result{Action: pruned, Object: gone}, nil)
	}
	return gone, err
}

// hasPruned reports whether a cache is showing an object that we have deleted.
func (m *memory) hasPruned(obj client.Object) bool {
	m.Lock()
	defer m.Unlock()
	return m.deleted && m.uid != "" && m.uid == obj.GetUID()
}

func (m *memory) setPruned(obj client.Object) {
	m.Lock()
	defer m.Unlock()
	m.about(obj.GetUID())
	m.deleted = true
}
