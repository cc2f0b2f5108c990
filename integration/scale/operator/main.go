// Command operator runs the example operator in one of five ways, and reports what that cost. BenchmarkScale drives it.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/objectmatcher/objectmatcher/integration/operator"
)

// cost is what one phase took. PeakMiB is the most that the process has held so far.
type cost struct{ Requests, CPUSeconds, PeakMiB float64 }

type counter struct {
	http.RoundTripper
	requests *atomic.Int64
}

func (c counter) RoundTrip(r *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return c.RoundTripper.RoundTrip(r)
}

var (
	way      = flag.String("way", "", "objectmatcher, no managedFields (objectmatcher on a cache without them), SkipNoOps, server-side apply or CreateOrUpdate")
	once     = flag.Bool("once", false, "set up: reconcile each Site once, and report nothing")
	profiles = flag.String("profiles", "", "a folder for profiles of the resyncs' CPU time and of the heap after them")
)

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.Discard())
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// run prints the cost of starting, and the mean cost of a resync.
func run(ctx context.Context) error {
	var requests atomic.Int64
	resync, err := start(ctx, &requests)
	if err == nil {
		err = resync()
	}
	if err != nil || *once {
		return err
	}
	cold := spent(&requests)
	endProfiles := beginProfiles()
	// One quick resync may or may not meet a garbage collection, so they are repeated for three seconds of CPU time.
	total, rounds := cold, 0.0
	for ; total.CPUSeconds < cold.CPUSeconds+3; total, rounds = spent(&requests), rounds+1 {
		if err := resync(); err != nil {
			return err
		}
	}
	if err := endProfiles(); err != nil {
		return err
	}
	mean := cost{(total.Requests - cold.Requests) / rounds, (total.CPUSeconds - cold.CPUSeconds) / rounds, total.PeakMiB}
	return json.NewEncoder(os.Stdout).Encode([]cost{cold, mean})
}

// start reads the way to the server from standard input. Resync reconciles each Site exactly once, which a work queue would not promise.
func start(ctx context.Context, requests *atomic.Int64) (resync func() error, _ error) {
	var access struct {
		Host, Token, ServerName string
		CA                      []byte
	}
	if err := json.NewDecoder(os.Stdin).Decode(&access); err != nil {
		return nil, err
	}
	config := &rest.Config{Host: access.Host, BearerToken: access.Token, TLSClientConfig: rest.TLSClientConfig{CAData: access.CA, ServerName: access.ServerName}, QPS: -1}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{next, requests} })
	operator.AddToScheme(scheme.Scheme)
	options := ctrl.Options{Metrics: server.Options{BindAddress: "0"}}
	if *way == "no managedFields" {
		options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	var reconciler reconcile.Reconciler
	if *way == "objectmatcher" || *way == "no managedFields" {
		reconciler, err = operator.ForManager(ctx, manager)
	} else {
		reconciler, err = newRival(ctx, manager, writers[*way])
	}
	if err != nil {
		return nil, err
	}
	go func() { log.Fatal(manager.Start(ctx)) }()
	if !manager.GetCache().WaitForCacheSync(ctx) {
		return nil, errors.New("the cache did not start")
	}
	var sites operator.SiteList
	err = manager.GetClient().List(ctx, &sites, client.UnsafeDisableDeepCopy)
	return func() error {
		for i := range sites.Items {
			if _, err := reconciler.Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&sites.Items[i])}); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// beginProfiles returns the function that writes them, if they are asked for.
func beginProfiles() (end func() error) {
	if *profiles == "" {
		return func() error { return nil }
	}
	var cpu, heap bytes.Buffer
	err := pprof.StartCPUProfile(&cpu)
	return func() error {
		pprof.StopCPUProfile()
		runtime.GC()
		name := filepath.Join(*profiles, *way)
		return errors.Join(err, pprof.WriteHeapProfile(&heap), os.WriteFile(name+".cpu", cpu.Bytes(), 0o644), os.WriteFile(name+".heap", heap.Bytes(), 0o644))
	}
}

// spent returns the cost of the process so far.
func spent(requests *atomic.Int64) cost {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // which cannot fail for this process
	return cost{float64(requests.Load()), time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds(), peakMiB()}
}

// peakMiB reads Linux's high-water mark. The one in Rusage would start at that of the parent, which holds a control plane.
func peakMiB() float64 {
	status, _ := os.ReadFile("/proc/self/status") // elsewhere the figure is 0
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024
}
