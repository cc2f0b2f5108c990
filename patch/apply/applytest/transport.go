package applytest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// watch returns a copy of config whose writes go into the journal until ctx ends.
func (c *cluster) watch(ctx context.Context, config *rest.Config) (*rest.Config, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	watched := rest.CopyConfig(config)
	watched.QPS, watched.RateLimiter = -1, nil // the default limit would stretch the quiet reconciles to a minute
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return &transport{ctx, c, server, next} })
	return watched, nil
}

// transport reads an object before and after each write to it. That shows what the write has changed,
// whichever client has sent it and in whichever format.
type transport struct {
	ctx     context.Context
	cluster *cluster
	server  *url.URL
	next    http.RoundTripper
}

// WrappedRoundTripper lets client-go reach the connections below.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.ctx.Err() != nil || request.URL.Host != t.server.Host {
		return t.next.RoundTrip(request)
	}
	t.cluster.wasUsed.Store(true)
	request = request.Clone(request.Context())
	body, err := peek(&request.Body)
	if err != nil {
		return nil, err
	}
	path := strings.TrimPrefix(request.URL.Path, strings.TrimSuffix(t.server.Path, "/"))
	w, isWrite := parseWrite(request, path, body)
	if !isWrite {
		return t.next.RoundTrip(request)
	}

	t.cluster.lock.Lock()
	defer t.cluster.lock.Unlock()
	targets, err := t.targets(w, request.URL.Query())
	if err != nil {
		return nil, t.cluster.fail(err)
	}
	isNameless := w.method == http.MethodPost && w.Name == ""
	if isNameless {
		// Only the reply has a name that the server has generated. Every client reads JSON, whatever it asked for.
		request.Header.Set("Accept", "application/json")
	}
	response, sendErr := t.next.RoundTrip(request)
	switch {
	case sendErr != nil: // the server may have stored it all the same
	case response.StatusCode >= http.StatusBadRequest:
		t.cluster.journal.refused(t.cluster.describe(w.address), response.StatusCode)
		return response, nil
	case isNameless:
		reply, err := peek(&response.Body)
		if err != nil {
			return nil, t.cluster.fail(err)
		}
		w.Name = parse(reply).At("metadata", "name").Text()
	}
	if len(targets) == 0 {
		targets = map[address]object{w.address: nil}
	}
	for at, before := range targets {
		after, err := t.cluster.read(t.ctx, at)
		if err != nil {
			return nil, t.cluster.fail(err)
		}
		t.cluster.noteWrite(at, w, before, after)
	}
	return response, sendErr
}

// targets returns the stored objects that a write is about to act on. A delete without a name may have many.
func (t *transport) targets(w write, query url.Values) (map[address]object, error) {
	if w.Name != "" || w.method != http.MethodDelete {
		stored, err := t.cluster.read(t.ctx, w.address)
		if stored == nil {
			return nil, err
		}
		return map[address]object{w.address: stored}, nil
	}
	list, err := t.cluster.objects(w.address).List(t.ctx, metav1.ListOptions{
		LabelSelector: query.Get("labelSelector"), FieldSelector: query.Get("fieldSelector"),
	})
	if err != nil {
		return nil, ignoreRefusal(err)
	}
	targets := map[address]object{}
	for _, item := range list.Items {
		targets[addressOf(w.resource, &item)] = &item
	}
	return targets, nil
}

// peek reads a body, and puts in its place one that can be read again.
func peek(body *io.ReadCloser) ([]byte, error) {
	if *body == nil || *body == http.NoBody {
		return nil, nil
	}
	content, err := io.ReadAll(*body)
	_ = (*body).Close()
	*body = io.NopCloser(bytes.NewReader(content))
	return content, err
}
