package store

import (
	"context"
	"encoding/json"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/refusal"
)

// Create creates obj, which may be a copy of a stored object, and fills it with the reply.
func (h *Handle) Create(ctx context.Context, obj client.Object) error {
	return h.withoutSecrets(h.Write(func(probe *Probe) (client.Object, error) {
		return obj, h.store.client.Create(ctx, asNew(obj), client.FieldOwner(h.store.manager), h.unwatched, probe)
	}))
}

// TryCreate asks the server whether it would create obj. The server checks
// the name last of all, so AlreadyExists means yes.
func (h *Handle) TryCreate(ctx context.Context, obj client.Object) error {
	err := h.store.client.Create(ctx, asNew(obj), client.FieldOwner(h.store.manager), client.DryRunAll)
	return h.withoutSecrets(client.IgnoreAlreadyExists(err))
}

// asNew clears what a copy of a stored object has and a new one must not.
func asNew(obj client.Object) client.Object {
	obj.SetResourceVersion("")
	obj.SetUID("")
	obj.SetManagedFields(nil)
	return obj
}

// Patch sends a patch, which must name the resourceVersion that it is for, and returns the reply.
func (h *Handle) Patch(ctx context.Context, patchType types.PatchType, body []byte) (client.Object, error) {
	reply := h.Blank()
	err := h.withoutSecrets(h.Write(func(probe *Probe) (client.Object, error) {
		patch := client.RawPatch(patchType, body)
		return reply, h.store.client.Patch(ctx, reply, patch, client.FieldOwner(h.store.manager), probe)
	}))
	// The server runs a JSON patch before it looks at the resourceVersion, and names no cause if a path is gone.
	answer := refusal.In(err)
	hasNoCause := apierrors.IsInvalid(err) && len(answer.Causes) == 0 && !answer.ByAdmission
	pathIsGone := patchType == types.JSONPatchType && hasNoCause
	if apierrors.IsNotFound(err) || pathIsGone {
		err = StaleRead(err)
	}
	return reply, err
}

// PatchMetadata sends a merge patch of the metadata of one version of the object, and returns the reply.
func (h *Handle) PatchMetadata(ctx context.Context, version string, metadata map[string]any) (client.Object, error) {
	metadata["resourceVersion"] = version
	body, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	return h.Patch(ctx, types.MergePatchType, body)
}

// Delete deletes exactly the version of the object that was judged. The policy is always
// given, since the server's default for a Job leaves its pods running.
func (h *Handle) Delete(ctx context.Context, judged client.Object, policy metav1.DeletionPropagation) error {
	exactly := client.Preconditions{UID: ptr.To(judged.GetUID()), ResourceVersion: ptr.To(judged.GetResourceVersion())}
	err := h.Write(func(probe *Probe) (client.Object, error) {
		return nil, h.store.client.Delete(ctx, h.Blank(), exactly, client.PropagationPolicy(policy), h.unwatched, probe)
	})
	if SaysUnserved(err) { // a cache goes on showing a version that is no longer served
		return errors.Join(errors.New("its version is no longer served"), h.store.noteUnserved(h.Name.Kind))
	}
	if client.IgnoreNotFound(err) == nil && !h.DryRun && judged.GetUID() != "" {
		h.store.deleted.Add(judged.GetUID(), nil)
	}
	return h.withoutSecrets(err)
}

// DeleteAnyVersion deletes an object that holds no data, without reading it first.
func (h *Handle) DeleteAnyVersion(ctx context.Context) error {
	return h.Write(func(probe *Probe) (client.Object, error) {
		return nil, h.store.client.Delete(ctx, h.Blank(), h.unwatched, probe)
	})
}

func (h *Handle) withoutSecrets(err error) error {
	if kinds.Of(h.Name.Kind.GroupKind()).HoldsSecrets {
		return refusal.WithoutSecrets(err)
	}
	return err
}

// Write sends any write, and notes what it means for the cache. Request must pass the probe
// on as an option, and returns the stored object, or nil after a delete.
func (h *Handle) Write(request func(*Probe) (client.Object, error)) error {
	var before freshness
	h.store.freshness.Update(h.Name, func(f *freshness) {
		before = *f
		f.beginWrite()
	})
	var stored client.Object
	probe, err := new(Probe), errors.ErrUnsupported // if request panics
	defer h.store.freshness.Update(h.Name, func(f *freshness) {
		f.open = max(0, f.open-1) // it may have been forgotten meanwhile
		h.DryRun = h.store.IsDryRun || probe.Sent().DryRun
		if !h.DryRun {
			f.endWrite(before, stored, err, h.store.now())
		}
	})
	stored, err = request(probe)
	return err
}
