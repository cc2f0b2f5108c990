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

// A record is a ControllerRevision that holds an old StatefulSet or Deployment while there is none, so that the process
// may die half way. Counting pods would not give even its size, as some may be missing. See docs/formats.md.

func (c *call) recordFormat() kinds.RecordFormat { return kinds.Of(c.kind()).Record }

func (c *call) hasRecord() bool { return kinds.Of(c.kind()).HasRecord() }

// doesWithoutRecord reports whether err says that a right to the record is missing, and the call can go on without it.
func (c *call) doesWithoutRecord(err error) bool { return !c.needsRecord && apierrors.IsForbidden(err) }

// blankRecord has no labels, so no workload ever adopts it.
func (c *call) blankRecord() *unstructured.Unstructured {
	record, workload := new(unstructured.Unstructured), c.handle.Name.Key
	record.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ControllerRevision"))
	record.SetNamespace(workload.Namespace)
	sum := sha256.Sum256([]byte(workload.Name))
	record.SetName(fmt.Sprintf("%.200s-%s-%x", workload.Name, c.recordFormat().Infix, sum[:4]))
	return record
}

func (c *call) newRecord(old *unstructured.Unstructured) *unstructured.Unstructured {
	size, found, _ := unstructured.NestedInt64(old.Object, "spec", "replicas")
	if !found { // on a fake client
		size = 1
	}
	record := c.blankRecord()
	record.Object["revision"] = size
	record.Object["data"] = map[string]any{c.recordFormat().NameKey: old.GetName(), "object": old.DeepCopy().Object}
	if owner := metav1.GetControllerOf(c.object); owner != nil { // so that it goes with the operator's resource
		owner.Controller, owner.BlockOwnerDeletion = nil, nil
		record.SetOwnerReferences([]metav1.OwnerReference{*owner})
	}
	return record
}

func (a *Applier) recordHandle(c *call) *store.Handle {
	handle, _ := a.store.Handle(c.blankRecord()) // which has a kind and a name
	return handle.Unwatched()
}

// writeRecord stores an object that is about to be deleted, and reports whether a record holds this version of it.
func (a *Applier) writeRecord(ctx context.Context, c *call, old *unstructured.Unstructured) (bool, error) {
	if !c.hasRecord() {
		return false, nil
	}
	handle := a.recordHandle(c)
	err := handle.Create(ctx, c.newRecord(old))
	if handle.DryRun || !apierrors.IsAlreadyExists(err) {
		return err == nil, client.IgnoreAlreadyExists(err)
	}
	return a.replaceRecord(ctx, c, old)
}

// replaceRecord is writeRecord where there is an earlier record, whose data cannot be changed.
func (a *Applier) replaceRecord(ctx context.Context, c *call, old *unstructured.Unstructured) (bool, error) {
	earlier, err := a.readRecord(ctx, c)
	if err != nil {
		return false, err
	}
	if earlier != nil {
		recorded := workloadIn(earlier)
		isSameObject := recorded != nil && recorded.GetUID() == old.GetUID()
		isCurrent := isSameObject && recorded.GetResourceVersion() == old.GetResourceVersion()
		// Replacing a record means deleting it first. A workload that is being deleted could go
		// in that gap, so its record stays as it is.
		if isCurrent || old.GetDeletionTimestamp() != nil {
			return isCurrent, nil
		}
	}
	// Another process may have written that record, and deleted the workload, since we read it.
	if _, err := c.readWhole(ctx, old); err != nil {
		return false, err
	}
	if earlier != nil {
		if err := a.deleteRecord(ctx, c, earlier); err != nil {
			return false, err
		}
	}
	err = a.recordHandle(c).Create(ctx, c.newRecord(old))
	return err == nil, err
}

// readRecord returns nil if there is none.
func (a *Applier) readRecord(ctx context.Context, c *call) (*unstructured.Unstructured, error) {
	if !c.hasRecord() {
		return nil, nil
	}
	found, err := a.recordHandle(c).Read(ctx, store.Server)
	record, _ := found.Object.(*unstructured.Unstructured)
	return record, err
}

func (a *Applier) deleteRecord(ctx context.Context, c *call, record client.Object) error {
	return client.IgnoreNotFound(a.recordHandle(c).Delete(ctx, record, metav1.DeletePropagationBackground))
}

// workloadIn returns the workload in a record, or nil for a record of the size alone.
func workloadIn(record *unstructured.Unstructured) *unstructured.Unstructured {
	if workload, found, _ := unstructured.NestedMap(record.Object, "data", "object"); found {
		return &unstructured.Unstructured{Object: workload}
	}
	return nil
}

// recordedWorkload returns the object to merge desired into. For a record of the size alone, that is desired.
func (c *call) recordedWorkload(record *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	workload := workloadIn(record)
	if workload == nil {
		desired, err := c.annotated()
		if err != nil {
			return nil, err
		}
		text, err := encode.Append(nil, desired, encode.Object)
		if err != nil {
			return nil, err
		}
		workload = c.untyped(jsondoc.MustParse(text))
	}
	// An earlier release updated the size in the record's revision alone, so that counts.
	return workload, unstructured.SetNestedField(workload.Object, record.Object["revision"], "spec", "replicas")
}
