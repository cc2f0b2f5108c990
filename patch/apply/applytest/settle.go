// Package applytest tests whether a reconciler settles, and whether a restart or an upgrade of it restarts pods.
//
// It works for any reconciler, whether or not that uses this library. It needs a real API server, such as the one that
// controller-runtime's envtest starts, and plays the controllers that such a server lacks. docs/testing.md shows a
// whole test.
package applytest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Settle starts a reconciler, reconciles owner until nothing changes any more, and returns what the reconciler wrote.
// Each call starts a new reconciler, so a second call is a restart or an upgrade.
//
// The config must be an administrator's. Start must make its clients from the copy that it is given, because Settle
// watches the requests that are sent through that copy.
//
// Settled means 50 reconciles without a change or an error, over more than a second. They start after a RequeueAfter
// of up to 5 seconds has passed. If the reconciler asks for the same delay again, Settle only logs that. It fails the
// test if the reconciler panics or never settles, and names the fields that keep changing or the error that stays.
// A reconcile.TerminalError settles, and so does a refusal that the reconciler ignores, so check Outcome.Errors.
//
// Meanwhile workloads and Pods turn ready, Jobs complete, StatefulSets get bound claims, and garbage is collected.
// A status that the test has set stays. All this happens only in the owner's namespace and in those that the
// reconciler writes to, so tests that have their own namespaces can run in parallel.
func Settle(
	t testing.TB, config *rest.Config, owner client.ObjectKey, start func(*rest.Config) reconcile.Reconciler,
) Outcome {
	t.Helper()
	if config == nil || owner.Name == "" || start == nil {
		t.Fatalf("applytest: a config, the owner's name and a start function are all required")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	prefix := "applytest: reconciling " + displayName(owner)
	cluster, err := connect(ctx, config, owner)
	if err != nil {
		t.Fatalf("%s: %v", prefix, err)
	}
	last, err := settle(ctx, cluster, owner, func() reconcile.Reconciler { return start(cluster.watch(ctx, config)) })
	outcome, err := cluster.outcome(owner, last, err)
	for _, entry := range outcome.Errors {
		t.Logf("%s: %s", prefix, entry)
	}
	if err != nil {
		t.Fatalf("%s: %v", prefix, err)
	}
	if last.err == nil && last.requeueAfter > 0 {
		t.Logf("%s: it still asks to run again after %v, and what it does then is untested", prefix, last.requeueAfter)
	}
	return outcome
}

// settle returns the last reconcile of a reconciler that has settled.
func settle(
	ctx context.Context, cluster *cluster, owner client.ObjectKey, start func() reconcile.Reconciler,
) (attempt, error) {
	if err := cluster.play(ctx, collectGarbage, runWorkloads); err != nil {
		return attempt{}, err
	}
	reconciler := start()
	if reconciler == nil {
		return attempt{}, errors.New("start returned no reconciler")
	}
	var progress progress
	for !progress.isSettled() {
		time.Sleep(progress.pause())
		latest, err := reconcileOnce(ctx, cluster, reconciler, owner)
		if err != nil {
			return attempt{}, err
		}
		if err := cluster.play(ctx, collectGarbage, runWorkloads); err != nil {
			return attempt{}, err
		}
		latest.changes = cluster.takeChanges()
		if err := progress.observe(latest); err != nil {
			return attempt{}, err
		}
	}
	if !cluster.wasUsed.Load() {
		return attempt{}, errors.New("no request was sent through the config that start was given")
	}
	return progress.last(), nil
}

const (
	// reconcileTimeout is how long one reconcile may take.
	reconcileTimeout = time.Minute
	// collectInterval is how often the garbage collector runs during a reconcile, which may be waiting for it.
	collectInterval = 50 * time.Millisecond
	// rolloutTime is how long workloads stay unready during a reconcile. Most reconciles end sooner, and so they
	// meet no conflict with a status that was written under them.
	rolloutTime = 3 * time.Second
	// ownerLabel is the profiler label that marks the goroutines of a reconcile.
	ownerLabel = "applytest"
)

// reconcileOnce calls the reconciler, and plays the controllers that it may wait for.
// The reconciler's own error is in the attempt. The returned error ends the test.
func reconcileOnce(
	ctx context.Context, cluster *cluster, reconciler reconcile.Reconciler, owner client.ObjectKey,
) (attempt, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// The stacks are taken before the context ends, since that may end the wait which they are to show.
	timeout := time.AfterFunc(reconcileTimeout, func() {
		cancel(fmt.Errorf("a reconcile did not return within %v, and is at:\n%s", reconcileTimeout, stacksOf(owner)))
	})
	defer timeout.Stop()
	began := time.Now()
	returned, crashed := make(chan attempt, 1), make(chan error, 1)
	go pprof.Do(ctx, pprof.Labels(ownerLabel, owner.String()), func(ctx context.Context) {
		hasReturned := false
		defer func() {
			if !hasReturned { // it has panicked, or has called t.FailNow
				crashed <- fmt.Errorf("the reconciler crashed: %v\n%s", recover(), debug.Stack())
			}
		}()
		result, err := reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: owner})
		hasReturned = true
		returned <- attempt{began: began, ended: time.Now(), requeueAfter: result.RequeueAfter, err: err}
	})
	for ctx.Err() == nil {
		select {
		case attempt := <-returned:
			return attempt, context.Cause(ctx)
		case err := <-crashed:
			return attempt{}, err
		case <-time.After(collectInterval):
		}
		controllers := []controller{collectGarbage}
		if time.Since(began) > rolloutTime {
			controllers = append(controllers, runWorkloads)
		}
		if err := cluster.play(ctx, controllers...); err != nil {
			cancel(err)
		}
	}
	return attempt{}, context.Cause(ctx)
}

// stacksOf returns the stacks of the goroutines that reconcile an owner, and of those that they have started.
func stacksOf(owner client.ObjectKey) string {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // format 1 is text with labels
	stacks := slices.DeleteFunc(strings.Split(profile.String(), "\n\n"), func(stack string) bool {
		return !strings.Contains(stack, fmt.Sprintf("%q:%q", ownerLabel, owner))
	})
	return strings.Join(stacks, "\n\n")
}
