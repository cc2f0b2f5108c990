// Package matcher tells whether two pod templates mean the same. [PodTemplateEqualIgnoreHash]
// gives the answer, and [PodTemplateChanges] says where they differ.
//
// Templates are equal when the API server would store the same thing for both:
// with its defaults up to Kubernetes 1.37 filled in, quantities by value, and the
// deprecated serviceAccount folded into serviceAccountName. The labels
// pod-template-hash and rollouts-pod-template-hash are left aside. A nil template
// counts as an empty one, and no argument is changed.
package matcher

import (
	"bytes"
	"errors"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podhash"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/patch"
)

// PodTemplateEqualIgnoreHash reports whether live and desired are equal.
func PodTemplateEqualIgnoreHash(live, desired *corev1.PodTemplateSpec) bool {
	arena := jsondoc.NewArena()
	defer arena.Release()
	from, to, err := stored(arena, live, desired)
	return err == nil && bytes.Equal(from, to)
}

// PodTemplateChanges lists how desired differs from live, and is empty exactly when
// they are equal. Paths start at the template. Values are shown as they are
// compared: defaulted, and with quantities as plain decimals. If a template has no
// JSON form, the one change has an empty path and the reason in New.
func PodTemplateChanges(live, desired *corev1.PodTemplateSpec) []patch.Change {
	arena := jsondoc.NewArena()
	defer arena.Release()
	from, to, err := stored(arena, live, desired)
	if err != nil {
		return []patch.Change{{Op: patch.Changed, New: err.Error()}}
	}
	o := compare.Between(podtemplate.Root(), arena.Index(from), arena.Index(to))
	return o.Show(o.Changes())
}

func stored(arena *jsondoc.Arena, live, desired *corev1.PodTemplateSpec) (from, to []byte, err error) {
	from, liveErr := podtemplate.Stored(arena, podhash.OrEmpty(live))
	to, desiredErr := podtemplate.Stored(arena, podhash.OrEmpty(desired))
	if err = errors.Join(liveErr, desiredErr); err != nil && reflect.DeepEqual(live, desired) {
		return nil, nil, nil
	}
	return from, to, err
}
