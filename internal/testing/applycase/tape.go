package applycase

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// exchange is one request of the operator, and the server's answer.
type exchange struct {
	Request string          `json:"request"`
	Sent    json.RawMessage `json:"sent,omitempty"`
	Code    int             `json:"code"`
	// Reply is left out where it is the one before.
	Reply json.RawMessage `json:"reply,omitempty"`
}

// describe reads a request into a form that is the same under every version of the Kubernetes libraries.
func describe(r *http.Request) (e exchange, err error) {
	e.Request = r.Method + " " + r.URL.Path
	if r.URL.RawQuery != "" {
		e.Request += "?" + r.URL.RawQuery
	}
	if r.Body == nil {
		return e, nil
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return e, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	e.Sent, err = tidy(body, r.Method != http.MethodPatch)
	return e, err
}

// tidy sorts members and managedFields, which the server orders by their times. From JSON that
// was made of a Go type it also drops the status, and the empty members that only some versions send.
func tidy(text []byte, fromGoType bool) (json.RawMessage, error) {
	var top any
	if err := utiljson.Unmarshal(text, &top); err != nil {
		return nil, err
	}
	var walk func(value any) (isEmpty bool)
	walk = func(value any) bool {
		items, _ := value.([]any)
		for _, item := range items {
			walk(item)
		}
		members, isObject := value.(map[string]any)
		for key, member := range members {
			if entries, ok := member.([]any); ok && key == "managedFields" {
				slices.SortFunc(entries, func(a, b any) int { return strings.Compare(author(a), author(b)) })
			} else if omissible := walk(member) || key == "status"; omissible && fromGoType {
				delete(members, key)
			}
		}
		return value == nil || (isObject && len(members) == 0)
	}
	walk(top)
	if options, _ := top.(map[string]any); options["kind"] == "DeleteOptions" {
		delete(options, "apiVersion")
	}
	return json.Marshal(top)
}

func author(entry any) string {
	members, _ := entry.(map[string]any)
	return fmt.Sprint(members["manager"], members["operation"], members["subresource"])
}

// Player is a server that gives the recorded answers, for as long as it gets the recorded requests.
type Player struct {
	t     *testing.T
	left  []exchange
	reply []byte
}

// Play reads a recording. The test fails unless every request in it has been made when it ends.
func Play(t *testing.T, file string) *Player {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	p := &Player{t: t}
	for line := range bytes.Lines(text) {
		var e exchange
		require.NoError(t, json.Unmarshal(line, &e), file)
		p.left = append(p.left, e)
	}
	t.Cleanup(func() {
		if len(p.left) > 0 && !t.Failed() {
			t.Errorf("%s was not sent; %s", p.left[0].Request, rerecord)
		}
	})
	return p
}

const rerecord = "the library sends something else now; if that is right, run `make recordings`"

// RoundTrip implements http.RoundTripper.
func (p *Player) RoundTrip(r *http.Request) (*http.Response, error) {
	got, err := describe(r)
	require.NoError(p.t, err)
	require.NotEmpty(p.t, p.left, "%s is one request too many; %s", got.Request, rerecord)
	want := p.left[0]
	require.Equal(p.t, want.Request+" "+string(want.Sent), got.Request+" "+string(got.Sent), rerecord)
	p.left = p.left[1:]
	if want.Reply != nil {
		p.reply = want.Reply
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: want.Code, Header: header, Body: io.NopCloser(bytes.NewReader(p.reply)), Request: r}, nil
}
