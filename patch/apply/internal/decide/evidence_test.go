package decide

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
)

const aDeployment = `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2, minReadySeconds: 1, template: {spec: {hostname: a}}}}`

func TestWhatCountsAsAnOverride(t *testing.T) {
	const pinned = "{spec: {template: {spec: {hostname: pinned}}}}"
	const hostname = "spec.template.spec.hostname"
	play(t, aDeployment,
		story("the reply shows one, and after a restart the object does",
			webhook(pinned), finds("created, "+hostname+" by reply"), finds("unchanged, "+hostname+" by reply"),
			restart, finds("unchanged, "+hostname+" by ownership")),
		story("another writer's value is drift",
			created, writes("admin", pinned), finds("patched"), holds("{spec: {template: {spec: {hostname: a}}}}")),
		story("so is one that replaced an override",
			webhook(pinned), created, webhook("{}"), writes("admin", "{spec: {template: {spec: {hostname: b}}}}"), finds("patched")),
		story("a value that we have not sent yet is a change, although we own the field",
			created, restart, desire("{spec: {replicas: 3}}"), finds("patched"), holds("{spec: {replicas: 3}}")),
		story("a missing field takes one write after a restart",
			webhook("{spec: {minReadySeconds: null}}"), created, restart,
			finds("patched, spec.minReadySeconds by reply"), after(time.Hour), finds("unchanged, spec.minReadySeconds by reply")),
		story("what was learned of an earlier object is no evidence",
			webhook(pinned), created, webhook("{}"), after(time.Second), func(w *world) {
				stored := w.desired.DeepCopy()
				require.NoError(w, w.comparer.Annotate(stored, nil))
				w.stored = nil
				require.NoError(w, w.store("admin", w.edited(stored, pinned)))
			}, finds("patched")),
		story("scaling leaves an override in the template alone",
			webhook(pinned), created, webhook("{}"), desire("{spec: {replicas: 3}}"), finds("patched, "+hostname+" by reply"), holds(pinned)),
		story("a change of the template sends it again",
			webhook(pinned), created, webhook("{}"), desire("{spec: {template: {spec: {subdomain: b}}}}"), finds("patched")),
		story("if that is refused, the change goes without it",
			webhook(pinned), created, refuses(hostname, invalid(hostname, "is not allowed")),
			desire("{spec: {template: {spec: {subdomain: b}}}}"), finds("patched, "+hostname+" by reply")),
		story("also if the refusal names another field",
			webhook(pinned), created, refuses(hostname, invalid("spec.replicas", "needs a pinned host")),
			desire("{spec: {template: {spec: {subdomain: b}}}}"), finds("patched, "+hostname+" by reply")),
		story("a field that can no longer be changed is one, whoever owns it",
			created, writes("older release", pinned), immutable(hostname), finds("unchanged, "+hostname+" by refusal")),
		story("but not if we ask for something new",
			created, immutable(hostname), desire(pinned), finds("refused ["+hostname+"]")),
		story("an invalid value is not immutable",
			created, refuses(hostname, invalid(hostname, "is too long")), desire(pinned), finds("refused []")),
	)
}

func TestAnOverrideOutlivesTheProgramsName(t *testing.T) {
	const pinned = "{spec: {template: {spec: {hostname: pinned}}}}"
	createdBy := func(manager string) step {
		return func(w *world) {
			obj := w.desired.DeepCopy()
			require.NoError(w, w.comparer.Annotate(obj, nil))
			require.NoError(w, w.store(manager, w.edited(obj, pinned)))
		}
	}
	play(t, aDeployment,
		story("Apply wrote it under another name",
			createdBy("old:"+string(annotation.DefaultKey)), finds("unchanged, spec.template.spec.hostname by ownership")),
		story("a program with another key is another writer", createdBy("old:example.com/applied"), finds("patched")),
	)
}

func TestTheAnnotationSaysNothingOfASecretsValue(t *testing.T) {
	play(t, "{apiVersion: v1, kind: Secret, data: {a: b2xk}}",
		story("a value that is the placeholder itself still ships", created, restart, desire("{data: {a: redacted}}"), finds("patched")))
}

func TestALongValueInACompactAnnotation(t *testing.T) {
	long := func(letter string) string { return "{data: {a: " + strings.Repeat(letter, 65) + "}}" }
	compact := func(w *world) { w.comparer.Annotation.Compact = true }
	digests := func(on bool) step { return func(w *world) { w.comparer.Annotation.Digests = on } }
	play(t, "{apiVersion: v1, kind: ConfigMap}",
		story("its digest shows an override after a restart",
			compact, desire(long("a")), webhook(long("b")), created, restart, finds("unchanged, data.a by ownership")),
		story("another long value ships", compact, desire(long("a")), created, restart, desire(long("b")), finds("patched")),
		story("an annotation without a digest causes no write, and hides none",
			compact, digests(false), desire(long("a")), created, digests(true), restart, finds("unchanged"), desire(long("b")), finds("patched")),
	)
}

// restoredAs makes the object anew after a pause, with an edit and the saved managedFields.
func restoredAs(pause time.Duration, edit string) step {
	return func(w *world) {
		w.now, w.stored = w.now.Add(pause), w.edited(w.stored, edit)
		w.stored.SetUID("restored")
		w.stored.SetCreationTimestamp(metav1.NewTime(w.now))
	}
}

func TestWhenOwnershipIsNoEvidence(t *testing.T) {
	var saved string
	save := func(w *world) {
		saved = fmt.Sprintf("metadata: {annotations: {%s: '%s'}}", annotation.DefaultKey, w.stored.GetAnnotations()[string(annotation.DefaultKey)])
	}
	undo := func(w *world) { writes("kubectl", saved)(w) }
	adopt := func(w *world) {
		obj := w.desired.DeepCopy()
		require.NoError(w, w.comparer.Annotate(obj, nil))
		require.NoError(w, w.store("older release", w.edited(obj, "{spec: {replicas: 1}}")))
	}
	play(t, aDeployment,
		story("a restore set another size", created, restoredAs(time.Hour, "{spec: {replicas: 0}}"), finds("patched"), holds("{spec: {replicas: 2}}")),
		story("slow admission is no restore",
			created, restoredAs(time.Minute, "{spec: {replicas: 0}}"), finds("unchanged, spec.replicas by ownership")),
		story("a restore restarts no pod",
			created, restoredAs(time.Hour, "{spec: {template: {spec: {hostname: b}}}}"), finds("unchanged, spec.template.spec.hostname by ownership")),
		story("an undo brought back the annotation of the size that is desired again",
			created, save, desire("{spec: {replicas: 5}}"), finds("patched"), after(time.Second), undo, desire("{spec: {replicas: 2}}"), finds("patched")),
		story("an adopted object's annotation is older than our entry",
			adopt, after(time.Second), webhook("{spec: {replicas: 3}}"), finds("patched, spec.replicas by reply"),
			restart, finds("unchanged, spec.replicas by ownership")),
	)
	for _, kind := range []string{"apiVersion: v1, kind: Pod", "apiVersion: example.com/v1, kind: Database"} {
		play(t, "{"+kind+", spec: {hostname: a}}",
			story("any write may restart it", created, restoredAs(time.Hour, "{spec: {hostname: b}}"), finds("unchanged, spec.hostname by ownership")))
	}
}
