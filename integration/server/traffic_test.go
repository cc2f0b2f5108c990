package server

import (
	"net/http"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// traffic counts the requests for objects in namespaces, at the HTTP transport. Watches aside.
// All counts every request.
type traffic struct{ reads, writes, all atomic.Int64 }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (c *cluster) counted() (*rest.Config, *traffic) {
	config, seen := rest.CopyConfig(c.config), new(traffic)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if seen.all.Add(1); r.Method != http.MethodGet {
				seen.writes.Add(1)
			} else if strings.Contains(r.URL.Path, "/namespaces/") && !r.URL.Query().Has("watch") {
				seen.reads.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	return config, seen
}
