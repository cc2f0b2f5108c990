package decide

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
)

// world is one object, the operator that applies it, and a small server that keeps managedFields with the real
// server's code. That the real one behaves like it is shown by the scenarios in testdata/cases/apply.
type world struct {
	*testing.T
	now time.Time

	stored *unstructured.Unstructured
	// admit runs on each write after managedFields are worked out. Old is nil for a create.
	admit func(old, next *unstructured.Unstructured) error

	readOwner func() (metav1.Object, error)

	comparer *compare.Comparer
	memory   Memory
	desired  *unstructured.Unstructured
	filters  []compare.Filter
	declared []fieldpath.Path
}

// A script tells what the operator, other writers and the server do, and what the operator must find.
type script struct {
	reason string
	steps  []step
}

type step func(*world)

func story(reason string, steps ...step) script { return script{reason, steps} }

// play runs each script on an object that starts out desired as base.
func play(t *testing.T, base string, scripts ...script) {
	for _, s := range scripts {
		t.Run(s.reason, func(t *testing.T) {
			w := newWorld(t, base)
			for _, step := range s.steps {
				step(w)
			}
		})
	}
}

func newWorld(t *testing.T, desired string) *world {
	comparer := &compare.Comparer{Annotation: annotation.Form{Key: annotation.DefaultKey, Digests: true}, Kinds: new(schema.Resolver)}
	w := &world{T: t, now: time.Unix(1e9, 0), comparer: comparer}
	w.admit = func(_, _ *unstructured.Unstructured) error { return nil }
	w.desired = w.edited(&unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": "a"}}}, desired)
	return w
}

const us = "us"

// edited returns a copy of obj after a merge patch, which may be in YAML.
func (w *world) edited(obj *unstructured.Unstructured, edit string) *unstructured.Unstructured {
	body, err := yaml.YAMLToJSON([]byte(edit))
	require.NoError(w, err)
	text, err := json.Marshal(obj.Object)
	require.NoError(w, err)
	text, err = jsonpatch.MergePatch(text, body)
	require.NoError(w, err)
	next := new(unstructured.Unstructured)
	require.NoError(w, next.UnmarshalJSON(text))
	return next
}

func (w *world) store(manager string, next *unstructured.Unstructured) error {
	old := w.stored
	if old == nil {
		old = new(unstructured.Unstructured)
		old.SetGroupVersionKind(next.GroupVersionKind())
	}
	tracker := managedfieldstest.NewFakeFieldManager(managedfields.NewDeducedTypeConverter(), next.GroupVersionKind())
	tracked, err := tracker.Update(old, next, manager)
	require.NoError(w, err)
	next = tracked.(*unstructured.Unstructured)
	entries := next.GetManagedFields()
	for _, e := range entries {
		if byRealClock := e.Time.After(w.now); byRealClock {
			e.Time.Time = w.now
		}
	}
	next.SetManagedFields(entries)
	if w.stored == nil {
		next.SetUID(types.UID(w.now.String()))
		next.SetCreationTimestamp(metav1.NewTime(w.now))
	}
	if err := w.admit(w.stored, next); err != nil {
		return err
	}
	w.stored = next
	return nil
}

func (w *world) compare(live *unstructured.Unstructured) *compare.Outcome {
	desired, err := w.comparer.Read(w.desired)
	require.NoError(w, err)
	o, err := desired.Compare(live, compare.Call{Manager: us, Filters: w.filters})
	require.NoError(w, err)
	return o
}

func (w *world) facts() Facts {
	return Facts{Kind: w.desired.GroupVersionKind().GroupKind(), Manager: us, Immutable: w.declared, FromServer: true, Memory: w.memory, Now: w.now}
}

// reconcile takes a plan's steps as Apply does, and tells how that ended.
func (w *world) reconcile() string {
	if w.stored == nil {
		obj := w.desired.DeepCopy()
		require.NoError(w, w.comparer.Annotate(obj, nil))
		require.NoError(w, w.store(us, obj))
		return w.learn("created", nil)
	}
	for plan := NewPlan(w.compare(w.stored), w.facts()); ; {
		switch plan.Next() {
		case Nothing:
			w.memory.NoteUnchanged(plan)
			return "unchanged" + overridesOf(plan)
		case ReadOwner:
			if err := plan.OwnerIs(w.readOwner()); err != nil {
				return err.Error()
			}
		case Write:
			if err := plan.CheckNoRival(); err != nil {
				return "owned"
			}
			_, body, err := plan.Request()
			if err == nil {
				err = w.store(us, w.edited(w.stored, string(body)))
			}
			if err == nil {
				return w.learn("patched", plan)
			}
			plan.Refused(err)
		default:
			return fmt.Sprint("refused ", plan.ImmutableFields())
		}
	}
}

func (w *world) learn(action string, sent *Plan) string {
	left := AfterWrite(w.compare(w.stored), w.facts())
	action += overridesOf(left)
	for _, contest := range w.memory.NoteWrite(sent, left) {
		action += fmt.Sprint(", contest ", contest)
	}
	return action
}

func overridesOf(p *Plan) (text string) {
	names := map[evidence]string{byReply: "reply", byOwnership: "ownership", byRefusal: "refusal", byGoneOwner: "a dead owner"}
	for d := range p.each {
		text += fmt.Sprintf(", %s by %s", d.Path, names[d.evidence])
	}
	return text
}

func finds(want string) step { return func(w *world) { require.Equal(w, want, w.reconcile()) } }

var (
	created = func(w *world) { require.Regexp(w, "^created", w.reconcile()) }
	restart = func(w *world) { w.memory = Memory{} }
)

func desire(edit string) step { return func(w *world) { w.desired = w.edited(w.desired, edit) } }

func after(pause time.Duration) step { return func(w *world) { w.now = w.now.Add(pause) } }

func writes(manager, edit string) step {
	return func(w *world) { require.NoError(w, w.store(manager, w.edited(w.stored, edit))) }
}

// holds checks that the stored object already has what a merge patch would give it.
func holds(edit string) step {
	return func(w *world) { require.Equal(w, w.edited(w.stored, edit), w.stored) }
}

// webhook makes admission apply a merge patch from now on.
func webhook(edit string) step {
	return func(w *world) {
		w.admit = func(_, next *unstructured.Unstructured) error {
			*next = *w.edited(next, edit)
			return nil
		}
	}
}

// refuses makes validation answer with a problem whenever the value at a dotted path changes.
func refuses(path string, problems ...*field.Error) step {
	return func(w *world) {
		w.admit = func(old, next *unstructured.Unstructured) error {
			pointer := "/" + strings.ReplaceAll(path, ".", "/")
			if old == nil || fmt.Sprint(patchcase.At(old, pointer)) == fmt.Sprint(patchcase.At(next, pointer)) {
				return nil
			}
			return apierrors.NewInvalid(next.GroupVersionKind().GroupKind(), "a", problems)
		}
	}
}

func immutable(path string) step { return refuses(path, invalid(path, "field is immutable")) }

func invalid(path, detail string) *field.Error {
	return field.Invalid(field.NewPath(path), "x", detail)
}
