package children

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// withOptions is a child that was applied with options. They may have held a change
// back, so that it is ready while its pods still mount the old configuration.
type withOptions struct{ desired, stored metav1.Object }

// NoteOptions takes a child that was applied with options.
func (p *Progress) NoteOptions(desired, stored metav1.Object) {
	p.withOptions = append(p.withOptions, withOptions{desired, stored})
}

// isInUse reports whether a child that was not named is still in use, though its user was meant to give it up.
func (p *Progress) isInUse(child Ref) bool {
	if !kinds.Of(child.Kind).UsedByPods || slices.Contains(p.Early, child.Kind) {
		return false
	}
	return slices.ContainsFunc(p.withOptions, func(user withOptions) bool {
		return user.stored.GetNamespace() == child.Namespace && uses(user.stored, child) && !uses(user.desired, child)
	})
}

// uses reports whether an object's spec has the child's name under a key that has its kind,
// as configMapKeyRef, secretName and imagePullSecrets do. Custom kinds follow that custom too.
func uses(obj metav1.Object, child Ref) bool {
	arena := jsondoc.NewArena()
	defer arena.Release()
	object, _ := encode.Parse(arena, obj, encode.Object) // it has just been compared
	kind := strings.ToLower(child.Kind.Kind)
	isName := func(n jsondoc.Node) bool { return n.Kind() == jsondoc.String && n.Text() == child.Name }
	return object.Get("spec").Any(func(n jsondoc.Node) bool {
		return strings.Contains(strings.ToLower(string(n.Key())), kind) && n.Any(isName)
	})
}
