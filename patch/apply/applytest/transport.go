package applytest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
)

// watch returns a copy of config whose writes go into the journal until ctx ends.
func (c *cluster) watch(ctx context.Context, config *rest.Config) *rest.Config {
	server, _, _ := rest.DefaultServerUrlFor(config) // connect has made a client from it
	watched := rest.CopyConfig(config)
	watched.QPS, watched.RateLimiter = -1, nil // the default limit would stretch the quiet reconciles to a minute
	watched.Wrap(func(next http.RoundTripper) http.RoundTripper { return &transport{ctx, c, server, next} })
	return watched
}

// transport compares an object before and after each write to it. That shows what the write has changed,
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
	request.Header.Set("Accept", "application/json") // every client reads JSON, whatever it asked for

	t.cluster.lock.Lock()
	defer t.cluster.lock.Unlock()
	if w.isDryRun { // it is no write, but its refusal may quote values
		sent := t.exchange(request, nil)
		return sent.response, sent.err
	}
	sent, err := t.send(request, w)
	if err == nil {
		err = t.record(w, sent)
	}
	if err != nil {
		t.cluster.err = fmt.Errorf("reading %s around a write to it: %w", t.cluster.describe(w.address), err)
		return nil, t.cluster.err
	}
	return sent.response, sent.err
}

// exchange is a write that has been sent.
type exchange struct {
	// before has the objects that the write acted on, as they were stored.
	before   map[address]object
	response *http.Response
	reply    []byte
	// refusal is set if the server has answered with an error. Err is set if its answer did not arrive.
	refusal *apierrors.StatusError
	err     error
}

// maxTries is how often a patch may lose the race against other writers. After that it is sent as it came.
const maxTries = 20

// send reads the targets of a write, and sends it. Another writer may get in between, and its change would then pass
// for the reconciler's. So a patch is tied to the version that was read, and starts over if that is out of date.
func (t *transport) send(request *http.Request, w write) (exchange, error) {
	for try := 1; ; try++ {
		before, err := t.targets(w, request.URL.Query())
		if err != nil {
			return exchange{}, err
		}
		tied := w.tiedTo(resourceVersion(before[w.address]))
		if tied == nil || try > maxTries {
			return t.exchange(request, before), nil
		}
		tiedRequest := request.Clone(request.Context())
		tiedRequest.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(tied)), nil }
		tiedRequest.Body, _ = tiedRequest.GetBody()
		tiedRequest.ContentLength = int64(len(tied))
		if sent := t.exchange(tiedRequest, before); sent.refusal == nil || !isOutOfDate(sent.refusal) {
			return sent, nil
		}
	}
}

func (t *transport) exchange(request *http.Request, before map[address]object) exchange {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return exchange{before: before, err: err}
	}
	reply, err := peek(&response.Body)
	if err != nil {
		return exchange{before: before, err: err}
	}
	sent := exchange{before: before, response: response, reply: reply}
	if response.StatusCode >= http.StatusBadRequest {
		sent.refusal = new(apierrors.StatusError)
		_ = json.Unmarshal(reply, &sent.refusal.ErrStatus) // a proxy's answer has no reason and no causes
		t.cluster.journal.answers = append(t.cluster.journal.answers, sent.refusal)
	}
	return sent
}

// record adds a write to the journal. If its answer was lost, the server may have stored it all the same.
func (t *transport) record(w write, sent exchange) error {
	if sent.refusal != nil {
		t.cluster.journal.refused(t.cluster.describe(w.address), w, sent.before[w.address], sent.refusal)
		return nil
	}
	// The reply shows what was stored, without what others have written since. It may be about something else, such
	// as a Scale, or show an object that went with its last finalizer.
	replied := new(unstructured.Unstructured)
	isObject := w.method != http.MethodDelete && w.isToObject() && replied.UnmarshalJSON(sent.reply) == nil
	if isObject && isAlive(replied) {
		w.Name = replied.GetName() // which the server may have generated
		t.cluster.noteWrite(w.address, w, sent.before[w.address], replied)
		return nil
	}
	if len(sent.before) == 0 {
		sent.before = map[address]object{w.address: nil}
	}
	for at, before := range sent.before {
		after, err := t.cluster.read(t.ctx, at)
		if err != nil {
			return err
		}
		t.cluster.noteWrite(at, w, before, after)
	}
	return nil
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
