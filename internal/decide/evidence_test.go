package decide

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const deployment = `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2, minReadySeconds: 1, template: {spec: {hostname: a}}}}`

func TestWhatCountsAsAnOverride(t *testing.T) {
	const pinned = "{spec: {template: {spec: {hostname: pinned}}}}"
	const hostname = "spec.template.spec.hostname"
	play(t, deployment,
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
