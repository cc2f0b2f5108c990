package merge

import (
	"bytes"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
)

// clearLeftovers rewrites the changed struct that starts at start without the
// members that the change has made invalid or stale. It never clears what desired sets.
func (m *merger) clearLeftovers(t *schema.Type, start int, desired, live node) {
	follows := slices.ContainsFunc(t.Defaulted, func(f *schema.Field) bool { return f.Follows })
	if !follows && t.OneOf == nil && t.Switches == nil {
		return
	}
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
		value := merged.Get(f.Key)
		if f.Follows && value.Exists() && (!sets(t, desired, f.Key) || f.Disregarded(desired)) &&
			value.Equal(f.Default(live)) && !value.Equal(f.Default(merged)) {
			stale = append(stale, fieldpath.Member(f.Key))
		}
	}
	if len(stale) > 0 {
		merged = arena.Index(bytes.Clone(merged.Raw()))
		w := jsondoc.Writer{Buf: m.w.Buf[start:start]}
		fieldpath.Remove(&w, merged, stale...)
		m.w.Buf = append(m.w.Buf[:start], w.Buf...)
	}
}

func sets(t *schema.Type, object node, key string) bool {
	return !t.Field(key).Unset(object.Get(key))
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
	if standard := f.DefaultIn(merged).Text(); !sets(t, desired, s.Field) {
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
