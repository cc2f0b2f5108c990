package server

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// faults is a connection that loses and delays replies, and answers some requests itself.
type faults struct {
	mu     sync.Mutex
	source *randobj.Source
	next   http.RoundTripper
}

func (f *faults) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	fault, delay := f.source.IntN(16), time.Duration(f.source.IntN(20))*time.Millisecond
	f.mu.Unlock()
	answer := func(code int, reason string) (*http.Response, error) {
		body := fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q}`, code, reason)
		return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
	}
	switch fault {
	case 0:
		return answer(http.StatusConflict, "Conflict")
	case 1:
		return answer(http.StatusTooManyRequests, "TooManyRequests")
	case 2:
		return answer(http.StatusInternalServerError, "InternalError")
	}
	reply, err := f.next.RoundTrip(r)
	switch {
	case err != nil:
	case fault == 3:
		return nil, errors.Join(errors.New("the reply was lost"), reply.Body.Close())
	case fault == 4: // the write was made all the same
		_ = reply.Body.Close()
		return answer(http.StatusInternalServerError, "InternalError")
	case fault < 9:
		time.Sleep(delay)
	}
	return reply, err
}

// When Apply returns no error, the server holds desired apart from Overridden, unless someone else wrote since.
func TestApplyUnderFaults(t *testing.T) {
	c := start(t)
	hook := c.startWebhook(t)
	for seed := range uint64(4) {
		source, namespace, form := randobj.New(seed), c.namespace(t), forms[seed%2]
		if seed >= 2 {
			hook.set(namespace, "mirror")
		}
		config, cache := rest.CopyConfig(c.config), new(frozen)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return &faults{source: randobj.New(seed + 100), next: next}
		})
		faulty, err := client.New(config, client.Options{Scheme: c.Scheme(), Mapper: c.RESTMapper(), Cache: &client.CacheOptions{Reader: cache, Unstructured: true}})
		require.NoError(t, err)
		app := func(image string) client.Object { return inForm(t, form, workload(t, namespace, image, "")) }
		var applier *apply.Applier
		// versions are the states that the server has held. The cache shows one of them, and only moves on.
		versions, cached, othersLast, checked := []client.Object{nil}, 0, 0, 0
		note := func() client.Object {
			var stored client.Object
			if c.exists(t, app("")) {
				stored = c.read(t, app(""))
			}
			versions = append(versions, stored)
			return stored
		}
		// Which of two concurrent calls meets which fault is up to the scheduler, so a history goes on until it has shown enough.
		for step := 0; step < 250 || checked < 40; step++ {
			require.Less(t, step, 2500, "hardly any call succeeds")
			switch event := source.IntN(20); {
			case step == 0 || event == 0:
				applier, err = apply.New(faulty)
				require.NoError(t, err)
				cached = len(versions) - 1
			case event == 1 && versions[len(versions)-1] != nil:
				c.edit(t, app(""), "replace", imagePointer, `"theirs"`)
				note()
				othersLast = len(versions) - 1
			case event < 6:
				cached += source.IntN(len(versions) - cached)
			}
			cache.object = versions[cached]
			images := make([]string, randobj.Pick(source, 1, 1, 1, 2))
			results, errs := make([]apply.Result, len(images)), make([]error, len(images))
			var group sync.WaitGroup
			for i := range images {
				images[i] = randobj.Pick(source, "app:a", "app:b", "app:c")
				desired := app(images[i])
				group.Go(func() { results[i], errs[i] = applier.Apply(ctx, desired) })
			}
			group.Wait()
			stored := note()
			if errors.Join(errs...) != nil || cached < othersLast {
				continue
			}
			checked++
			require.NotNil(t, stored)
			image, mirrored := strings.CutPrefix(at(stored, imagePointer).(string), "mirror.")
			require.Contains(t, images, image, "seed %d, step %d: %v", seed, step, results)
			require.Equal(t, mirrored, len(results[0].Overridden) > 0, "seed %d, step %d: %v", seed, step, results)
		}
	}
}
