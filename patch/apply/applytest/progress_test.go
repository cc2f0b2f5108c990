package applytest

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// follow runs a scripted reconciler on a clock of its own, and returns when it settled or was given up on.
func follow(each time.Duration, script func(n int, now time.Duration) attempt) (time.Duration, int, error) {
	var p progress
	var now time.Duration
	for !p.isSettled() {
		now += max(0, p.pause())
		a := script(len(p.attempts), now)
		a.began = time.Unix(0, 0).Add(now)
		now += each
		a.ended = time.Unix(0, 0).Add(now)
		if err := p.observe(a); err != nil {
			return now, len(p.attempts), err
		}
	}
	return now, len(p.attempts), nil
}

func changeIf(condition bool, field string) attempt {
	if !condition {
		return attempt{}
	}
	return attempt{changes: []note{{"Site shop/web", "changed", []string{field}}}}
}

func TestWhenAReconcilerHasSettled(t *testing.T) {
	const second = time.Second
	for name, test := range map[string]struct {
		script func(n int, now time.Duration) attempt
		// waits is how long it takes before the quiet second.
		waits time.Duration
	}{
		"one that is quiet": {func(int, time.Duration) attempt { return attempt{} }, 0},
		"a change starts the count again": {
			func(n int, _ time.Duration) attempt { return changeIf(n == 49, "spec") }, second},
		"so does an error": {func(n int, _ time.Duration) attempt {
			return map[int]attempt{49: {err: errors.New("conflict")}}[n]
		}, second},
		"a terminal error is quiet": {func(int, time.Duration) attempt {
			return attempt{err: fmt.Errorf("wrapped: %w", reconcile.TerminalError(errors.New("bad spec")))}
		}, 0},
		"a poll is waited for once": {
			func(int, time.Duration) attempt { return attempt{requeueAfter: 5 * second} }, 5 * second},
		"a longer delay is not waited for": {
			func(int, time.Duration) attempt { return attempt{requeueAfter: 6 * second} }, 0},
		"a longer delay after a short one is waited for too": {func(_ int, now time.Duration) attempt {
			if now < second {
				return attempt{requeueAfter: second - now}
			}
			return attempt{requeueAfter: max(0, 4*second-now)}
		}, 4 * second},
	} {
		took, _, err := follow(time.Millisecond, test.script)
		require.NoError(t, err, name)
		require.InDelta(t, (test.waits+second).Seconds()+0.1, took.Seconds(), 0.1, name)
	}
}

func TestASlowReconcilerGetsAllItsQuietReconciles(t *testing.T) {
	_, count, err := follow(10*time.Second, func(n int, _ time.Duration) attempt { return changeIf(n == 0, "spec") })
	require.NoError(t, err)
	require.Equal(t, 1+quietReconciles, count)
}

func TestWhatAFailureSays(t *testing.T) {
	written := time.Duration(-1)
	_, _, err := follow(time.Microsecond, func(n int, now time.Duration) attempt {
		if n == 0 {
			return changeIf(n == 0, "spec.needed")
		}
		isNew := now.Truncate(time.Second) != written
		written = now.Truncate(time.Second)
		return changeIf(isNew, "status.time")
	})
	require.ErrorContains(t, err, "it keeps changing Site shop/web: changed (status.time)")

	failing := func(int, time.Duration) attempt { return attempt{err: errors.New("no such image")} }
	_, count, err := follow(time.Millisecond, failing)
	require.Regexp(t, "150 of the last 150 reconciles failed.*: no such image", err.Error())
	require.Equal(t, maxReconciles, count)

	_, _, err = follow(time.Millisecond, func(n int, now time.Duration) attempt {
		if n%10 == 9 {
			return failing(n, now)
		}
		return attempt{}
	})
	require.ErrorContains(t, err, "15 of the last 150 reconciles failed")

	took, _, err := follow(5*time.Second, failing)
	require.Error(t, err)
	require.Equal(t, maxTime+5*time.Second, took, "a slow one is given up on by the time")
}
