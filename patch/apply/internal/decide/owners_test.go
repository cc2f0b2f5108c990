package decide

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
)

const site = "{metadata: {ownerReferences: [{apiVersion: a.b/v1, kind: Site, name: site, uid: one, controller: true}]}}"

func TestWhenAnOwnerIsPutBack(t *testing.T) {
	orphan, putBack := writes("collector", "{metadata: {ownerReferences: null}}"), finds("patched")
	leftOut := finds("unchanged, metadata.ownerReferences[uid=one] by a dead owner")
	answer := func(owner *metav1.ObjectMeta, err error) step {
		return func(w *world) { w.readOwner = func() (metav1.Object, error) { return owner, err } }
	}
	sites := runtimeschema.GroupResource{Resource: "sites"}
	alive, gone := answer(&metav1.ObjectMeta{UID: "one"}, nil), answer(nil, apierrors.NewNotFound(sites, "site"))
	unserved := apierrors.NewGenericServerResponse(404, "GET", sites, "site", "404 page not found", 0, true)
	owned := desire(site)
	play(t, "{apiVersion: v1, kind: ConfigMap}",
		story("it is alive", owned, created, orphan, alive, putBack),
		story("it is gone", owned, created, orphan, gone, leftOut),
		story("it is being deleted", owned, created, orphan, answer(&metav1.ObjectMeta{UID: "one", DeletionTimestamp: &metav1.Time{}}, nil), leftOut),
		story("another has its name", owned, created, orphan, answer(&metav1.ObjectMeta{UID: "two"}, nil), leftOut),
		story("the rest is written, and no later write takes the reference along", owned, created, orphan, gone, leftOut,
			desire("{data: {a: b}}"), finds("patched, metadata.ownerReferences[uid=one] by reply"), holds("{data: {a: b}, metadata: {ownerReferences: null}}"),
			restart, leftOut),
		story("we may not read it", owned, created, orphan, answer(nil, apierrors.NewForbidden(sites, "site", nil)), putBack),
		story("its kind is not known", owned, created, orphan, answer(nil, new(meta.NoKindMatchError)), putBack),
		story("its kind is no longer served", owned, created, orphan, answer(nil, unserved), putBack),
		story("the read failed", owned, created, orphan, answer(nil, errors.New("timed out")), finds("timed out")),
		story("it shared the object, and its co-owner applied last",
			desire("{metadata: {ownerReferences: [{apiVersion: a.b/v1, kind: Site, name: other, uid: two}]}}"), created, orphan,
			desire(strings.Replace(site, ", controller: true", "", 1)), gone, leftOut),
		story("a new reference needs no read", created, owned, putBack),
		story("nor does a fake client's object", owned, created, orphan, func(w *world) { w.stored.SetUID("") }, putBack),
	)
}
