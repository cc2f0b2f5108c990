package podtemplate

import (
	"bytes"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// Restarts reports whether changing an object of this kind from before to after replaces running pods.
func Restarts(kind schema.TypeMeta, before, after jsondoc.Node) bool {
	workload, _ := workloadNamed(kind)
	if !workload.replacesPods || !updatesPods(before.Get("spec"), after.Get("spec")) {
		return false
	}
	return Differ(before.At(workload.template...), after.At(workload.template...))
}

// Differ reports whether a controller sees a change from one template to another. The server fills
// in its defaults before a controller looks, so dropping one that was spelled out changes nothing.
func Differ(before, after jsondoc.Node) bool {
	arena := jsondoc.NewArena()
	defer arena.Release()
	stored := func(template jsondoc.Node) []byte {
		template, _ = arena.Doc().Parse(template.Raw()) // without its nulls; there may be none
		return StoredJSON(arena, template)
	}
	return !bytes.Equal(stored(before), stored(after))
}

// updatesPods reports whether any pod runs under both specs that the controller would bring up to date by itself.
func updatesPods(before, after jsondoc.Node) bool {
	if after.Get("paused").Is("true") || after.At("updateStrategy", "type").Is(`"OnDelete"`) {
		return false
	}
	staying := min(numberOr(before.Get("replicas"), 1), numberOr(after.Get("replicas"), 1))
	// A StatefulSet updates only the pods from its partition on.
	return staying > numberOr(after.At("updateStrategy", "rollingUpdate", "partition"), 0)
}

func numberOr(n jsondoc.Node, otherwise int64) int64 {
	if value, ok := n.Value().(int64); ok {
		return value
	}
	return otherwise
}
