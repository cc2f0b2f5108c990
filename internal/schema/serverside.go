package schema

import (
	"slices"
	"strings"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// ServerSide says how server-side apply divides a value among its owners. The merge divides some
// values otherwise: to it a Service's selector is a map that others may add to.
//
// The zero value is the server's default: an object is owned member by member, and a list whole.
type ServerSide struct {
	// Atomic marks an object that is owned and replaced whole.
	Atomic bool
	// Keys are the members that identify an item of a list, sorted. A Set's items are their own keys.
	Keys []string
	Set  bool
	// Stamp is what the server stores where the field is missing or empty, for a field that the merge ignores.
	Stamp jsondoc.Node
	// Entangled marks a member whose default depends on its siblings, or decides theirs, in a way that Default does not say.
	Entangled bool
}

// Keyed reports whether the items of a list are owned one by one.
func (s ServerSide) Keyed() bool { return s.Set || len(s.Keys) > 0 }

// setServerSide reads the marks of a line of builtin.txt.
func (f *Field) setServerSide(marks string) {
	for mark := range strings.FieldsSeq(marks) {
		switch name, keys, _ := strings.Cut(mark, "="); name {
		case "atomic":
			f.ServerSide.Atomic = true
		case "atomic-elements":
			f.Type.Elem.ServerSide.Atomic = true
		case "set":
			f.ServerSide.Set = true
		case "keys":
			f.ServerSide.Keys = strings.Split(keys, ",")
		}
	}
}

// serverSideOf reads the marks of one place in a CRD's schema.
func serverSideOf(schema jsondoc.Node) ServerSide {
	s := ServerSide{
		Atomic: schema.Get("x-kubernetes-map-type").Is(`"atomic"`),
		Set:    schema.Get("x-kubernetes-list-type").Is(`"set"`),
	}
	for key := range schema.Get("x-kubernetes-list-map-keys").Children {
		s.Keys = append(s.Keys, jsondoc.Escape(key.Text()))
	}
	slices.Sort(s.Keys)
	return s
}

// claimStamps is what the server writes into each claim template of a StatefulSet.
const claimStamps = `{"apiVersion":"v1","kind":"PersistentVolumeClaim","status":{"phase":"Pending"}}`

var entangled = map[string]string{
	"core/v1.ServiceSpec": "externalTrafficPolicy internalTrafficPolicy",
	"batch/v1.JobSpec":    "parallelism",
}

func serverSideRules() []rule {
	rules := rulesOf(entangled, func(f *Field) { f.ServerSide.Entangled = true })
	for stamp := range literal(claimStamps).Children {
		rules = append(rules, rule{"apps/v1.StatefulSetSpec", "volumeClaimTemplates." + stamp.Name(), func(f *Field) {
			f.ServerSide.Stamp = stamp
		}})
	}
	return rules
}
