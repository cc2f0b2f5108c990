package apply

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/decide"
	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/store"
)

// This file holds what recreating a StatefulSet takes beyond any other kind.

// sizeRecord returns the object that holds a set's size while there is no set. Counting
// pods would not do, as some may be missing. It has no labels, so no set ever adopts it.
func (c *call) sizeRecord() *unstructured.Unstructured {
	record := new(unstructured.Unstructured)
	record.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ControllerRevision"))
	record.SetNamespace(c.stored.Name.Key.Namespace)
	sum := sha256.Sum256([]byte(c.stored.Name.Key.Name))
	record.SetName(fmt.Sprintf("%.200s-size-%x", c.stored.Name.Key.Name, sum[:4]))
	return record
}

// recordSize stores the size of a set that is about to be deleted.
func (a *Applier) recordSize(ctx context.Context, c *call, replacement jsondoc.Node) error {
	size := replacement.At("spec", "replicas")
	if !size.Exists() || !c.needsRecord() {
		return nil
	}
	record := c.sizeRecord()
	record.Object["revision"], record.Object["data"] = size.Value(), map[string]any{"statefulSet": c.stored.Name.Key.Name}
	if owner := metav1.GetControllerOf(c.object); owner != nil { // so that it goes with the operator's resource
		record.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID}})
	}
	err := a.client.Create(ctx, record.DeepCopy(), client.FieldOwner(a.manager))
	if apierrors.IsAlreadyExists(err) { // left by an earlier attempt
		body := client.RawPatch(types.MergePatchType, []byte(`{"revision":`+size.Text()+`}`))
		err = a.client.Patch(ctx, record, body, client.FieldOwner(a.manager))
	}
	if err != nil {
		return fmt.Errorf("recording the set's size: %w", err)
	}
	return nil
}

// needsRecord reports whether desired is a StatefulSet that may not give its size.
func (c *call) needsRecord() bool {
	setsOwnSize := c.desired.Text.At("spec", "replicas").Kind() == jsondoc.Number && len(c.how.Filters) == 0
	return c.stored.Name.Kind.GroupKind() == decide.StatefulSet && !setsOwnSize
}

// createWithRecordedSize creates desired, with the size that it had if a Recreate of it was cut short.
func (a *Applier) createWithRecordedSize(ctx context.Context, c *call) (Result, error) {
	set, err := c.annotated()
	if err != nil {
		return Result{}, err
	}
	var record store.Reading
	if c.needsRecord() {
		stored, _ := a.store.Object(c.sizeRecord()) // which has a kind and a name
		if record, err = stored.Read(ctx, true); err != nil {
			return Result{}, fmt.Errorf("looking for the set's recorded size: %w", err)
		}
	}
	if record.Object == nil {
		return a.create(ctx, c, set)
	}
	if set, err = c.withRecordedSize(set, record.Object.(*unstructured.Unstructured)); err != nil {
		return Result{}, err
	}
	result, err := a.create(ctx, c, set)
	if err == nil {
		a.forgetSize(ctx, c)
	}
	return result, err
}

func (c *call) withRecordedSize(set client.Object, record *unstructured.Unstructured) (client.Object, error) {
	size, _, err := unstructured.NestedInt64(record.Object, "revision")
	if err != nil {
		return nil, fmt.Errorf("the set's recorded size: %w", err)
	}
	// Comparing with a set of that size lets desired win, unless an option ignores its replicas.
	text, err := encode.Append(nil, set, encode.Object)
	if err != nil {
		return nil, err
	}
	former, err := c.stored.Decode(jsondoc.With(jsondoc.MustParse(text), strconv.AppendInt(nil, size, 10), "spec", "replicas"))
	if err != nil {
		return nil, err
	}
	o, err := c.compare(former)
	if err != nil {
		return nil, err
	}
	replacement, err := o.Replacement()
	if err != nil {
		return nil, err
	}
	return c.stored.Decode(replacement)
}

// forgetSize deletes the record once the new set exists. If that fails it is only left
// over: it is read while there is no set, and the next Recreate writes it anew.
func (a *Applier) forgetSize(ctx context.Context, c *call) {
	if c.needsRecord() {
		_ = a.client.Delete(ctx, c.sizeRecord())
	}
}
