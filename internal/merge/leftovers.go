package merge

import (
	"bytes"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/ownership"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// leavesLeftovers reports whether a change to a struct of this type can make its other members invalid or stale.
func leavesLeftovers(t *schema.Type) bool {
	return t.OneOf != nil || t.Switches != nil || t.LabelsFollow || slices.ContainsFunc(t.Defaulted, func(f *schema.Field) bool { return f.Follows })
}

// clearLeftovers rewrites the changed struct that starts at start without the
// members that the change has made invalid or stale. It never clears what desired sets.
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
	if t.LabelsFollow {
		const metadata, labels = "metadata", "labels"
		m.enter(schema.Step{Key: []byte(metadata)})
		if m.isStaleDefault(t.Field(metadata).Type.Field(labels), desired.Get(metadata), live.Get(metadata), merged.Get(metadata)) {
			stale = append(stale, fieldpath.Member(metadata, labels))
		}
		m.leave()
	}
	if len(stale) > 0 {
		// The text is rewritten in place, so it is read from a copy.
		merged = arena.Index(bytes.Clone(merged.Raw()))
		w := jsondoc.Writer{Buf: m.w.Buf[start:start]}
		fieldpath.Remove(&w, merged, stale...)
		m.w.Buf = append(m.w.Buf[:start], w.Buf...)
	}
}

// isStaleDefault reports whether f holds the default that the live struct earned and the
// merged one does not. Once it is removed, the server works it out afresh.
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

// switchedOff lists what cannot stay beside the switch's merged value.
func switchedOff(t *schema.Type, s schema.Switch, desired, live, merged node) (stale []fieldpath.Path) {
	f := t.Field(s.Field)
	value := f.Effective(merged).Text()
	if standard := f.DefaultIn(merged).Text(); value != standard && !sets(t, desired, s.Field) {
		// Another writer's choice gives way to the default if desired needs that.
		needsDefault := slices.ContainsFunc(s.Arms, func(arm schema.Arm) bool {
			return arm.Path.Exists(desired) && !slices.Contains(arm.Values, value) && slices.Contains(arm.Values, standard)
		})
		if needsDefault {
			stale, value = append(stale, fieldpath.Member(s.Field)), standard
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
