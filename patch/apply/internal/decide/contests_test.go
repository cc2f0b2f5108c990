package decide

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestWhatCountsAsAContest(t *testing.T) {
	drift, repaired := writes("rival", "{spec: {replicas: 9}}"), finds("patched")
	contested := finds("patched, contest {spec.replicas rival 3 false}")
	play(t, aDeployment,
		story("the third repair", created, drift, repaired, drift, repaired, drift, contested),
		story("with quiet calls between", created, drift, repaired, finds("unchanged"), drift, repaired, finds("unchanged"), drift, contested),
		story("with other writes between",
			created, drift, repaired, drift, repaired, desire("{spec: {minReadySeconds: 2}}"), repaired, drift, contested),
		story("not over more than ten minutes", created, drift, repaired, after(6*time.Minute), drift, repaired, after(6*time.Minute), drift, repaired),
		story("not for another desired value", created, drift, repaired, drift, repaired, desire("{spec: {replicas: 3}}"), repaired, drift, repaired),
	)
}

func TestRestoringAStrippedAnnotationIsARepair(t *testing.T) {
	strip, restored := writes("rival", "{metadata: {annotations: null}}"), finds("patched")
	play(t, aDeployment,
		story("the third time", created, strip, restored, strip, restored, strip,
			finds(`patched, contest {metadata.annotations["banzaicloud.com/last-applied"]  3 false}`)),
		story("not if desired has changed", created, strip, restored, strip, restored, desire("{spec: {replicas: 3}}"), strip, restored),
	)
}

func TestWhenDesiredNeverSettles(t *testing.T) {
	flip := func(pause time.Duration, times int) step {
		return func(w *world) {
			for range times {
				size, _, _ := unstructured.NestedInt64(w.desired.Object, "spec", "replicas")
				desire(fmt.Sprintf("{spec: {replicas: %d}}", 5-size))(w)
				after(pause)(w)
				finds("patched")(w)
			}
		}
	}
	nine := desire("{spec: {replicas: 9}}")
	play(t, aDeployment,
		story("five calls in a row", created, flip(0, 4), nine, finds("patched, contest {spec.replicas  5 true}")),
		story("a quiet call ends the row", created, flip(0, 4), finds("unchanged"), flip(0, 4)),
		story("so does a call that writes something else", created, flip(0, 4), desire("{spec: {minReadySeconds: 2}}"), finds("patched"), flip(0, 4)),
		story("a release each hour is no loop", created, flip(time.Hour, 6)),
	)
}

func TestADefaultThatFollowsOurOwnChangeIsNoContest(t *testing.T) {
	deploy := func(image, defaulted string) step {
		return func(w *world) {
			desire("{spec: {template: {spec: {containers: [{name: a, image: '" + image + "'}]}}}}")(w)
			webhook("{spec: {template: {spec: {containers: [{name: a, image: '" + image + "', imagePullPolicy: " + defaulted + "}]}}}}")(w)
			require.NotContains(w, w.reconcile(), "contest")
		}
	}
	play(t, aDeployment, story("a tag comes and goes",
		deploy("a:1", "IfNotPresent"), deploy("a", "Always"), deploy("a:2", "IfNotPresent"), deploy("a", "Always"), deploy("a:3", "IfNotPresent")))
}
