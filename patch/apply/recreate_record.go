package apply

import (
	"context"
	"crypto/sha256"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/store"
)

// A StatefulSet's record is a ControllerRevision that holds the old set while there is none, so that the process may
// die half way. Counting pods would not give even its size, as some may be missing. The format is in docs/formats.md.

// blankRecord has no labels, so no set ever adopts it.
func (c *call) blankRecord() *unstructured.Unstructured {
	record, set := new(unstructured.Unstructured), c.stored.Name.Key
	record.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ControllerRevision"))
	record.SetNamespace(set.Namespace)
	sum := sha256.Sum256([]byte(set.Name))
	record.SetName(fmt.Sprintf("%.200s-size-%x", set.Name, sum[:4]))
	return record
}

func (a *Applier) storedRecord(c *call) *store.Object {
	stored, _ := a.store.Object(c.blankRecord()) // which has a kind and a name
	return stored
}

func (c *call) isStatefulSet() bool { return c.stored.Name.Kind.GroupKind() == kinds.StatefulSet }

// writeRecord stores a set that is about to be deleted, and reports whether the record holds this version of it.
func (a *Applier) writeRecord(ctx context.Context, c *call, old *unstructured.Unstructured) (bool, error) {
	record, stored := c.blankRecord(), a.storedRecord(c)
	size, found, _ := unstructured.NestedInt64(old.Object, "spec", "replicas")
	if !found { // on a fake client
		size = 1
	}
	record.Object["revision"], record.Object["data"] = size, map[string]any{"statefulSet": old.GetName(), "object": old.Object}
	if owner := metav1.GetControllerOf(c.object); owner != nil { // so that it goes with the operator's resource
		record.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID}})
	}
	err := stored.Create(ctx, record.DeepCopy())
	if stored.DryRun || !apierrors.IsAlreadyExists(err) {
		return err == nil, client.IgnoreAlreadyExists(err)
	}
	earlier, err := a.readRecord(ctx, c)
	if err != nil {
		return false, err
	}
	if earlier != nil {
		// Its data is immutable. There is no record between the delete and the create, so the set must not go meanwhile.
		held := setIn(earlier)
		isCurrent := held != nil && held.GetUID() == old.GetUID() && held.GetResourceVersion() == old.GetResourceVersion()
		if isCurrent || old.GetDeletionTimestamp() != nil {
			return isCurrent, nil
		}
		if err := a.deleteRecord(ctx, c, earlier); err != nil {
			return false, err
		}
	}
	err = stored.Create(ctx, record)
	return err == nil, err
}

// readRecord returns nil if there is none.
func (a *Applier) readRecord(ctx context.Context, c *call) (*unstructured.Unstructured, error) {
	if !c.isStatefulSet() {
		return nil, nil
	}
	found, err := a.storedRecord(c).Read(ctx, store.Server)
	if err != nil {
		return nil, fmt.Errorf("looking for the record of the old set: %w", namingRight(err))
	}
	record, _ := found.Object.(*unstructured.Unstructured)
	return record, nil
}

func (a *Applier) deleteRecord(ctx context.Context, c *call, record client.Object) error {
	return client.IgnoreNotFound(a.storedRecord(c).Delete(ctx, record, metav1.DeletePropagationBackground))
}

// setIn returns the set in a record, or nil for a record of the size alone.
func setIn(record *unstructured.Unstructured) *unstructured.Unstructured {
	if set, found, _ := unstructured.NestedMap(record.Object, "data", "object"); found {
		return &unstructured.Unstructured{Object: set}
	}
	return nil
}

// recordedSet returns the set to merge desired into. Where a record has only a size, that is desired with this size.
func (c *call) recordedSet(record *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	set := setIn(record)
	if set == nil {
		desired, err := c.annotated()
		if err != nil {
			return nil, err
		}
		text, err := encode.Append(nil, desired, encode.Object)
		if err != nil {
			return nil, err
		}
		set = c.untyped(jsondoc.MustParse(text))
	}
	// A record that 91d00e5 has updated has the newer size in its revision alone.
	return set, unstructured.SetNestedField(set.Object, record.Object["revision"], "spec", "replicas")
}
