package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// This file holds one process of the example operator, which TestSiteHistories lets send one request at a time.

// snapshots is a cache that shows each kind as it was when the test last listed it. The keys are Go types of lists.
type snapshots map[reflect.Type][]runtime.Object

func (s snapshots) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	for _, items := range s {
		for _, item := range items {
			if reflect.TypeOf(item) == reflect.TypeOf(into) && client.ObjectKeyFromObject(item.(client.Object)) == key {
				reflect.ValueOf(into).Elem().Set(reflect.ValueOf(item.DeepCopyObject()).Elem())
				return nil
			}
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (s snapshots) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	options := new(client.ListOptions).ApplyOptions(opts)
	var matches []runtime.Object
	for _, item := range s[reflect.TypeOf(into)] {
		obj := item.DeepCopyObject().(client.Object)
		hasLabels := options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(obj.GetLabels()))
		if hasLabels && (options.Namespace == "" || options.Namespace == obj.GetNamespace()) {
			matches = append(matches, obj)
		}
	}
	return meta.SetList(into, matches)
}

// delivery is what becomes of one request.
type delivery int

const (
	delivered delivery = iota
	requestLost
	replyLost
)

// siteCopy is one process. Its reconciles run in a goroutine, which stops before each request until the test says what
// becomes of that. So only one of the two runs at any time, and they share the fields without a lock.
type siteCopy struct {
	reconciler *operator.Reconciler
	site       client.ObjectKey
	cache      snapshots
	next       http.RoundTripper
	// hasGateway is true if a loss shows as an error from a gateway. Otherwise the connection breaks.
	hasGateway bool
	// hasUnansweredWrite is true if the library must reckon, for 70 seconds, with a write that may still land.
	hasUnansweredWrite bool

	deliveries    chan delivery
	stopped       chan struct{}
	isReconciling bool
	// last is the last request, and requests counts all. Result and err are those of the last reconcile.
	last     string
	requests int
	result   ctrl.Result
	err      error
}

func (c *cluster) newSiteCopy(t *testing.T, site client.ObjectKey) *siteCopy {
	p := &siteCopy{site: site, cache: snapshots{}, deliveries: make(chan delivery), stopped: make(chan struct{})}
	config := rest.CopyConfig(c.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		p.next = next
		return p
	})
	httpClient, err := rest.HTTPClientFor(config)
	require.NoError(t, err)
	options := client.Options{Scheme: c.Scheme(), Mapper: c.RESTMapper(), HTTPClient: httpClient}
	reader, err := client.New(config, options)
	require.NoError(t, err)
	options.Cache = &client.CacheOptions{Reader: p.cache}
	cached, err := client.New(config, options)
	require.NoError(t, err)
	applier, err := apply.NewWithConfig(cached, apply.Config{Reader: reader, MaxWait: time.Millisecond})
	require.NoError(t, err)
	p.reconciler = operator.New(cached, applier)
	return p
}

func (p *siteCopy) RoundTrip(r *http.Request) (*http.Response, error) {
	p.stopped <- struct{}{}
	fate := <-p.deliveries
	p.requests++
	p.last = r.Method + " " + r.URL.RequestURI()
	if fate != requestLost {
		reply, err := p.next.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		p.last += " " + reply.Status
		if fate == delivered {
			return reply, nil
		}
		_ = reply.Body.Close()
	}
	p.last += " (lost)"
	if p.hasGateway {
		return &http.Response{StatusCode: http.StatusBadGateway, Body: io.NopCloser(strings.NewReader("")), Request: r}, nil
	}
	p.hasUnansweredWrite = p.hasUnansweredWrite || r.Method != http.MethodGet
	return nil, errors.New("the connection broke")
}

// begin starts a reconcile, and returns when that has ended or is about to send a request.
func (p *siteCopy) begin() {
	p.isReconciling = true
	go func() {
		p.result, p.err = p.reconciler.Reconcile(ctx, ctrl.Request{NamespacedName: p.site})
		p.isReconciling = false
		p.stopped <- struct{}{}
	}()
	<-p.stopped
}

// send lets the request go that a reconcile has stopped at, and returns when that has ended or is at its next request.
func (p *siteCopy) send(fate delivery) {
	p.deliveries <- fate
	<-p.stopped
}

// kill ends the reconcile that is under way, without another request reaching the server.
func (p *siteCopy) kill() {
	for p.isReconciling {
		p.send(requestLost)
	}
}

// hasJustCheckedTheSite reports whether the last request has shown that the Site is as this process believes.
func (p *siteCopy) hasJustCheckedTheSite() bool {
	return strings.Contains(p.last, "/sites/") && strings.HasSuffix(p.last, "200 OK")
}
