package schema

import (
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// defaulter works out a default from the object that holds the field. It returns the zero Node for none.
type defaulter = func(parent jsondoc.Node) jsondoc.Node

func literal(text string) jsondoc.Node { return jsondoc.MustParse([]byte(text)) }

var (
	emptyList        = literal(`[]`)
	ingressOnly      = literal(`["Ingress"]`)
	ingressAndEgress = literal(`["Ingress","Egress"]`)
)

func constant(value jsondoc.Node) defaulter {
	return func(jsondoc.Node) jsondoc.Node { return value }
}

// when gives value while the sibling key holds one of the texts.
func when(key string, value jsondoc.Node, texts ...string) defaulter {
	return func(parent jsondoc.Node) jsondoc.Node {
		if slices.Contains(texts, parent.Get(key).Text()) {
			return value
		}
		return jsondoc.Node{}
	}
}

// ifSet gives one value while the sibling key is there, and another while it is not.
func ifSet(key string, then, otherwise jsondoc.Node) defaulter {
	return func(parent jsondoc.Node) jsondoc.Node {
		if parent.Get(key).Exists() {
			return then
		}
		return otherwise
	}
}

func copyOf(keys ...string) defaulter {
	return func(parent jsondoc.Node) jsondoc.Node {
		if value := parent.At(keys...); !value.IsBlank() && !value.IsEmpty() {
			return value
		}
		return jsondoc.Node{}
	}
}

// templateLabels is the default of an object's own labels, so its parent is metadata.
func templateLabels(metadata jsondoc.Node) jsondoc.Node {
	return copyOf("spec", "template", "metadata", "labels")(metadata.Top())
}

func fromKind(derive func(kind string) string) defaulter {
	return func(names jsondoc.Node) jsondoc.Node {
		return jsondoc.MustParse(jsondoc.AppendString(nil, derive(names.Get("kind").Text())))
	}
}

func emptyDirWithoutSource(volume jsondoc.Node) jsondoc.Node {
	for m := range volume.Children {
		if string(m.Key()) != "name" {
			return jsondoc.Node{}
		}
	}
	return jsondoc.EmptyObject
}

func policyTypes(spec jsondoc.Node) jsondoc.Node {
	if spec.Get("egress").First().Exists() {
		return ingressAndEgress
	}
	return ingressOnly
}

// firstOf takes each entry from the first of the sibling maps that has it.
func firstOf(keys ...string) defaulter {
	return func(parent jsondoc.Node) jsondoc.Node {
		all := jsondoc.EmptyObject
		for _, key := range keys {
			var w jsondoc.Writer
			w.Open('{')
			for j := jsondoc.NewJoin(all, parent.Get(key)); j.Next(); {
				w.Member(j.A.Or(j.B))
			}
			w.Close('}')
			all = jsondoc.MustParse(w.Buf)
		}
		return all
	}
}

// containerLimits is firstOf in a LimitRange's item for containers.
func containerLimits(keys ...string) defaulter {
	return func(item jsondoc.Node) jsondoc.Node {
		if !item.Get("type").Is(`"Container"`) {
			return jsondoc.Node{}
		}
		return firstOf(keys...)(item)
	}
}
