package apply

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// This file holds what recreating a StatefulSet takes beyond any other kind.

func (c *call) isStatefulSet() bool {
	return c.name.gvk.GroupKind() == schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}
}

// checkPodsFit fails if the old set's pods would wedge the new one, which can neither use them nor take their names.
func checkPodsFit(oldText, newText jsondoc.Node) error {
	var old, next appsv1.StatefulSet
	if err := errors.Join(utiljson.Unmarshal(oldText.Raw(), &old), utiljson.Unmarshal(newText.Raw(), &next)); err != nil {
		return err
	}
	claimNames := func(templates []corev1.PersistentVolumeClaim) (names []string) {
		for _, t := range templates {
			names = append(names, t.Name)
		}
		return slices.Sorted(slices.Values(names))
	}
	switch {
	case old.Spec.ServiceName != next.Spec.ServiceName:
		return errors.New("its pods cannot take another serviceName")
	case !slices.Equal(claimNames(old.Spec.VolumeClaimTemplates), claimNames(next.Spec.VolumeClaimTemplates)):
		return errors.New("its pods cannot take other claim templates")
	case !selectsPodsOf(&old, next.Spec.Selector):
		return errors.New("the new selector may not select its pods")
	default:
		return nil
	}
}

// selectsPodsOf reports whether a selector is sure to select every pod of a set.
func selectsPodsOf(set *appsv1.StatefulSet, selector *metav1.LabelSelector) bool {
	before, errBefore := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	after, errAfter := metav1.LabelSelectorAsSelector(selector)
	if errBefore != nil || errAfter != nil {
		return false
	}
	// In the middle of an update some pods lack the template's labels, and all that is known of them is the old selector.
	status := set.Status
	if status.CurrentRevision == status.UpdateRevision && (status.ObservedGeneration == 0 || status.ObservedGeneration >= set.Generation) {
		return after.Matches(labels.Set(set.Spec.Template.Labels))
	}
	known, _ := before.Requirements()
	asked, _ := after.Requirements()
	return !slices.ContainsFunc(asked, func(r labels.Requirement) bool { return !slices.ContainsFunc(known, r.Equal) })
}

// sizeRecord returns the object that holds a set's size while there is no set. Counting
// pods would not do, as some may be missing. It has no labels, so no set ever adopts it.
func (c *call) sizeRecord() *unstructured.Unstructured {
	record := new(unstructured.Unstructured)
	record.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("ControllerRevision"))
	record.SetNamespace(c.name.key.Namespace)
	sum := sha256.Sum256([]byte(c.name.key.Name))
	record.SetName(fmt.Sprintf("%.200s-size-%x", c.name.key.Name, sum[:4]))
	return record
}

// recordSize stores the size of a set that is about to be deleted.
func (c *call) recordSize(ctx context.Context, replacement jsondoc.Node) error {
	size := replacement.At("spec", "replicas")
	if !size.Exists() || c.setsOwnSize() {
		return nil
	}
	record := c.sizeRecord()
	record.Object["revision"], record.Object["data"] = size.Value(), map[string]any{"statefulSet": c.name.key.Name}
	if owner := metav1.GetControllerOf(c.object); owner != nil { // so that it goes with the operator's resource
		record.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID}})
	}
	err := c.client.Create(ctx, record.DeepCopy(), client.FieldOwner(c.manager))
	if apierrors.IsAlreadyExists(err) { // left by an earlier attempt
		body := client.RawPatch(types.MergePatchType, []byte(`{"revision":`+size.Text()+`}`))
		err = c.client.Patch(ctx, record, body, client.FieldOwner(c.manager))
	}
	if err != nil {
		return fmt.Errorf("recording the set's size: %w", err)
	}
	c.sizeIsRecorded = true
	return nil
}

// setsOwnSize reports whether desired gives the size, so that no record is needed.
func (c *call) setsOwnSize() bool {
	return c.desired.Text.At("spec", "replicas").Kind() == jsondoc.Number && len(c.filters) == 0
}

// withRecordedSize gives a set that is to be created the size that it had, if a Recreate of it was cut short.
func (c *call) withRecordedSize(ctx context.Context, set client.Object) (client.Object, error) {
	if c.setsOwnSize() {
		return set, nil
	}
	record := c.sizeRecord()
	if err := c.getFromServer(ctx, record); apierrors.IsNotFound(err) {
		return set, nil
	} else if err != nil {
		return nil, fmt.Errorf("looking for the set's recorded size: %w", err)
	}
	size, _, err := unstructured.NestedInt64(record.Object, "revision")
	if err != nil {
		return nil, fmt.Errorf("the set's recorded size: %w", err)
	}
	c.sizeIsRecorded = true
	// Comparing with a set of that size lets desired win, unless an option ignores its replicas.
	text, err := encode.Append(nil, set, encode.Object)
	if err != nil {
		return nil, err
	}
	former, err := c.decode(jsondoc.With(jsondoc.MustParse(text), strconv.AppendInt(nil, size, 10), "spec", "replicas"))
	if err != nil {
		return nil, err
	}
	o, err := c.compare(former, nil)
	if err != nil {
		return nil, err
	}
	replacement, err := o.Replacement()
	if err != nil {
		return nil, err
	}
	set, err = c.decode(replacement)
	return forCreate(set), err
}

// forgetSize deletes the record once the new set exists. If that fails it is only left
// over: it is read while there is no set, and the next Recreate writes it anew.
func (c *call) forgetSize(ctx context.Context) { _ = c.client.Delete(ctx, c.sizeRecord()) }
