package applytest

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// scope says which objects the controllers are played for. The others may belong to another test.
type scope struct {
	// existing has all objects that were there at the start, each with the names of its cluster-scoped owners.
	existing map[address][]string
	areas    sets.Set[client.ObjectKey]
	played   sets.Set[address]
}

func newScope() *scope {
	return &scope{existing: map[address][]string{}, areas: sets.New[client.ObjectKey](), played: sets.New[address]()}
}

// areaOf returns an object's namespace, or its name if it is cluster-scoped. A key does not say which kind it is of.
func areaOf(key client.ObjectKey) client.ObjectKey {
	if key.Namespace != "" {
		key.Name = ""
	}
	return key
}

// add takes in an object and its area.
func (s *scope) add(at address) {
	s.played.Insert(at)
	s.addArea(at.ObjectKey)
}

// addArea takes in an object's namespace. For a cluster-scoped object it takes in the areas of what that owns, since
// an earlier reconciler has written there, and the garbage collector must know all of an owner's dependents.
func (s *scope) addArea(key client.ObjectKey) {
	area := areaOf(key)
	if s.areas.Has(area) {
		return
	}
	s.areas.Insert(area)
	for at, owners := range s.existing {
		if areaOf(at.ObjectKey) == area || slices.Contains(owners, area.Name) {
			s.add(at)
		}
	}
}
