package cli

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
)

// identity is what makes two objects the same one.
type identity struct{ group, kind, namespace, name string }

func identityOf(o manifest.Object) identity { return identity{o.Group(), o.Kind, o.Namespace, o.Name} }

// pair is a desired object and its live one, if it has one.
type pair struct {
	desired manifest.Object
	live    *manifest.Object
}

// desiredObject returns a copy of the desired object, in the namespace that it was paired in.
func (p pair) desiredObject() *unstructured.Unstructured {
	u := p.desired.Unstructured()
	u.SetNamespace(p.desired.Namespace)
	return u
}

// pairUp finds each desired object's live one. A desired object that leaves its
// namespace out gets namespace, or else that of the only live object with its name.
func pairUp(live, desired []manifest.Object, namespace string) ([]pair, error) {
	exact, anywhere := map[identity]*manifest.Object{}, map[identity][]*manifest.Object{}
	for i := range live {
		o := &live[i]
		id := identityOf(*o)
		if first := exact[id]; first != nil && o.Name != "" {
			return nil, o.Errorf("duplicate object, first at %s", first.Source)
		}
		exact[id], id.namespace = o, ""
		anywhere[id] = append(anywhere[id], o)
	}
	pairs, seen := make([]pair, len(desired)), map[identity]string{}
	for i, o := range desired {
		pairs[i].desired = o
		if o.Name == "" {
			if !o.JSON.Get("metadata").Get("generateName").Exists() {
				return nil, o.Errorf("it has no metadata.name")
			}
			continue
		}
		id, unscoped := identityOf(o), identity{o.Group(), o.Kind, "", o.Name}
		id.namespace = cmp.Or(id.namespace, namespace)
		match := cmp.Or(exact[id], exact[unscoped]) // the server drops the namespace of a cluster-scoped object
		if candidates := anywhere[unscoped]; id.namespace == "" && match == nil && len(candidates) > 0 {
			if len(candidates) > 1 {
				const problem = "it has no namespace, and is live in %s; choose one with --namespace"
				return nil, o.Errorf(problem, namespacesOf(candidates))
			}
			match = candidates[0]
		}
		if match != nil {
			id = identityOf(*match)
		}
		if first, repeated := seen[id]; repeated {
			return nil, o.Errorf("duplicate object, first at %s", first)
		}
		seen[id], pairs[i].live, pairs[i].desired.Namespace = o.Source, match, id.namespace
	}
	return pairs, nil
}

func namespacesOf(objects []*manifest.Object) string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.Namespace
	}
	return strings.Join(names, ", ")
}
