package decide

import (
	"testing"
	"time"
)

func TestWhatCountsAsAContest(t *testing.T) {
	drift, repaired := writes("rival", "{spec: {replicas: 9}}"), finds("patched")
	contested := finds("patched, contest {spec.replicas rival 3}")
	play(t, deployment,
		story("the third repair", created, drift, repaired, drift, repaired, drift, contested),
		story("with quiet calls between", created, drift, repaired, finds("unchanged"), drift, repaired, finds("unchanged"), drift, contested),
		story("with other writes between",
			created, drift, repaired, drift, repaired, desire("{spec: {minReadySeconds: 2}}"), repaired, drift, contested),
		story("not over more than ten minutes", created, drift, repaired, after(6*time.Minute), drift, repaired, after(6*time.Minute), drift, repaired),
		story("not for another desired value", created, drift, repaired, drift, repaired, desire("{spec: {replicas: 3}}"), repaired, drift, repaired),
	)
}
