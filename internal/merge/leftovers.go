package merge

import (
	"bytes"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// A leftover is a member that we never applied, and that our change makes wrong. When a strategy's type becomes
// Recreate, the server refuses the rollingUpdate that it once filled in. When an image's tag becomes latest, the
// imagePullPolicy that the old tag was given no longer fits.

// mayHaveLeftovers reports whether a change to a struct of this type can make its other members invalid or stale.
func mayHaveLeftovers(t *schema.Type) bool {
	if t.OneOf != nil || t.Switches != nil || t.LabelsFollow {
		return true
	}
	return slices.ContainsFunc(t.Defaulted, func(f *schema.Field) bool { return f.Follows })
}

// clearLeftovers takes the leftovers out of the struct that was just written, from the
// offset start on. It never clears what desired sets.
func (m *merger) clearLeftovers(t *schema.Type, start int, desired, live node) {
	arena := jsondoc.NewArena()
	defer arena.Release()
	merged := arena.Index(m.w.Buf[start:])
	var stale []fieldpath.Path
	for _, key := range rivalArms(t, desired) {
		if merged.Get(key).Exists() {
			stale = append(stale, fieldpath.Member(key))
		}
	}
	for _, s := range t.Switches {
		stale = append(stale, switchedOff(t, s, desired, live, merged)...)
	}
	for _, f := range t.Defaulted {
		if f.Follows && m.isStaleDefault(f, desired, live, merged) {
			stale = append(stale, fieldpath.Member(f.Key))
		}
	}
	if t.LabelsFollow && m.hasStaleLabels(t, desired, live, merged) {
		stale = append(stale, fieldpath.Member("metadata", "labels"))
	}
	if len(stale) > 0 {
		// The text is rewritten in position, so it is read from a copy.
		merged = arena.Index(bytes.Clone(merged.Raw()))
		w := jsondoc.Writer{Buf: m.w.Buf[start:start]}
		fieldpath.Remove(&w, merged, stale...)
		m.w.Buf = append(m.w.Buf[:start], w.Buf...)
	}
}

// hasStaleLabels reports whether an object's labels are the server's copy of those that its pod template had.
func (m *merger) hasStaleLabels(t *schema.Type, desired, live, merged node) bool {
	const metadata = "metadata"
	m.enter(schema.Step{Key: []byte(metadata)})
	defer m.leave()
	labels := t.Field(metadata).Type.Field("labels")
	return m.isStaleDefault(labels, desired.Get(metadata), live.Get(metadata), merged.Get(metadata))
}

// isStaleDefault reports whether f holds the default for the live struct, while the merged struct
// would get another. Once it is removed, the server works it out afresh.
func (m *merger) isStaleDefault(f *schema.Field, desired, live, merged node) bool {
	value := merged.Get(f.Key)
	leftToServer := f.Unset(desired.Get(f.Key)) || f.ServerIgnores(desired)
	if !value.Exists() || !leftToServer || !value.Equal(f.Default(live)) || value.Equal(f.Default(merged)) {
		return false
	}
	if f.Alias {
		return true // it would bring the old value back, whoever wrote it
	}
	m.enter(schema.Step{Key: []byte(f.Key)})
	defer m.leave()
	return !m.ownedBy(ownership.Other)
}

// sets reports whether object gives the member with this key a value.
func sets(t *schema.Type, object node, key string) bool {
	value := object.Get(key)
	return !t.Field(key).Unset(value) && value.Kind() != jsondoc.Null
}

// rivalArms lists the arms of t's one-of that desired rules out by setting another.
func rivalArms(t *schema.Type, desired node) []string {
	rivals := slices.DeleteFunc(slices.Clone(t.OneOf), func(key string) bool { return sets(t, desired, key) })
	if len(rivals) == len(t.OneOf) {
		return nil
	}
	return rivals
}

// switchedOff lists the members that the merged value of a switch, such as a strategy's type, does not allow.
func switchedOff(t *schema.Type, s schema.Switch, desired, live, merged node) (stale []fieldpath.Path) {
	f := t.Field(s.Field)
	value := f.Effective(merged).Text()
	byDefault := f.DefaultIn(merged).Text()
	if value != byDefault && !sets(t, desired, s.Field) {
		// Another writer has set the switch. It goes back to the default if only that allows what desired sets.
		needsDefault := slices.ContainsFunc(s.Arms, func(arm schema.Arm) bool {
			onlyDefaultAllows := slices.Contains(arm.Values, byDefault) && !slices.Contains(arm.Values, value)
			return onlyDefaultAllows && arm.Path.Exists(desired)
		})
		if needsDefault {
			stale = append(stale, fieldpath.Member(s.Field))
			value = byDefault
		}
	}
	if value == "" || value == f.Effective(live).Text() {
		return stale
	}
	for _, arm := range s.Arms {
		if !slices.Contains(arm.Values, value) && !arm.Path.Exists(desired) {
			stale = append(stale, arm.Path)
		}
	}
	return stale
}
