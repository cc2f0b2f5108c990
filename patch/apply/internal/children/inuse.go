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
type withOptions struct {
	ref             Ref
	desired, stored metav1.Object
}

// NoteOptions takes a child that was applied with options.
func (p *Progress) NoteOptions(child Ref, desired, stored metav1.Object) {
	p.withOptions = append(p.withOptions, withOptions{child, desired, stored})
}

// lingeringUserOf returns a named child that refers to a leftover in its stored spec, and not in its desired one.
func (p *Progress) lingeringUserOf(child Ref) (user Ref, isInUse bool) {
	if !kinds.Of(child.Kind).UsedByPods {
		return Ref{}, false
	}
	if p.lingeringUsers == nil { // once a pass, or its time would grow with the square of the number of children
		p.lingeringUsers = map[Ref]Ref{}
		for _, named := range p.withOptions {
			desired := namesIn(named.desired)
			for used := range namesIn(named.stored) {
				if !desired[used] {
					p.lingeringUsers[used] = named.ref
				}
			}
		}
	}
	user, isInUse = p.lingeringUsers[child]
	return user, isInUse
}

// namesIn returns what an object's spec may refer to: each string under a key that has a kind's
// name in it, as configMapKeyRef, secretName and imagePullSecrets do. Custom kinds follow that custom too.
func namesIn(obj metav1.Object) map[Ref]bool {
	arena := jsondoc.NewArena()
	defer arena.Release()
	object, _ := encode.Parse(arena, obj, encode.Object) // it has just been compared
	names := map[Ref]bool{}
	var collect func(value jsondoc.Node, under []kinds.Kind)
	collect = func(value jsondoc.Node, under []kinds.Kind) {
		for _, kind := range under {
			if value.Kind() == jsondoc.String {
				names[Ref{kind, obj.GetNamespace(), value.Text()}] = true
			}
		}
		for member := range value.Children {
			collect(member, append(slices.Clip(under), kindsNamedBy(member.Key())...))
		}
	}
	collect(object.Get("spec"), nil)
	return names
}

func kindsNamedBy(key []byte) (named []kinds.Kind) {
	lower := strings.ToLower(string(key))
	for word, kind := range kindsInKeys {
		if strings.Contains(lower, word) {
			named = append(named, kind)
		}
	}
	return named
}

var kindsInKeys = map[string]kinds.Kind{
	"configmap": kinds.ConfigMap, "secret": kinds.Secret, "serviceaccount": kinds.ServiceAccount,
}
