// Command operator runs the example operator in one of three ways, and reports what that cost. BenchmarkScale drives it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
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

func main() {
	way := flag.String("way", "", "objectmatcher, server-side apply or CreateOrUpdate")
	flag.Parse()
	ctrl.SetLogger(logr.Discard())
	if err := run(context.Background(), *way); err != nil {
		log.Fatal(err)
	}
}

// run reads the way to the server from standard input, and prints the cost of starting and of a resync.
func run(ctx context.Context, way string) error {
	var access struct {
		Host, Token, ServerName string
		CA                      []byte
	}
	if err := json.NewDecoder(os.Stdin).Decode(&access); err != nil {
		return err
	}
	var requests atomic.Int64
	config := &rest.Config{Host: access.Host, BearerToken: access.Token, TLSClientConfig: rest.TLSClientConfig{CAData: access.CA, ServerName: access.ServerName}, QPS: -1}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{next, &requests} })
	operator.AddToScheme(scheme.Scheme)
	manager, err := ctrl.NewManager(config, ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	var reconciler reconcile.Reconciler = rival{manager.GetClient(), rivals[way]}
	if way == "objectmatcher" {
		if reconciler, err = operator.ForManager(ctx, manager); err != nil {
			return err
		}
	}
	go func() { log.Fatal(manager.Start(ctx)) }()
	if !manager.GetCache().WaitForCacheSync(ctx) {
		return errors.New("the cache did not start")
	}
	var before cost
	for range 2 {
		// Each Site is reconciled exactly once in a phase, which a work queue would not promise.
		var sites operator.SiteList
		if err := manager.GetClient().List(ctx, &sites); err != nil {
			return err
		}
		for i := range sites.Items {
			if _, err := reconciler.Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&sites.Items[i])}); err != nil {
				return err
			}
		}
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			return err
		}
		now := cost{float64(requests.Load()), time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds(), peakMiB()}
		if err := json.NewEncoder(os.Stdout).Encode(cost{now.Requests - before.Requests, now.CPUSeconds - before.CPUSeconds, now.PeakMiB}); err != nil {
			return err
		}
		before = now
	}
	return nil
}

// peakMiB reads Linux's high-water mark. The one in Rusage would start at that of the parent, which holds a control plane.
func peakMiB() float64 {
	status, _ := os.ReadFile("/proc/self/status") // elsewhere the figure is 0
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024
}
