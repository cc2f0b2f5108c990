package applycase

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
)

// Recorder notes the operator's requests to a real server, and their answers.
type Recorder struct {
	Next http.RoundTripper

	exchanges []exchange
	reply     []byte
}

// RoundTrip implements http.RoundTripper.
func (r *Recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	e, err := describe(request)
	if err != nil {
		return nil, err
	}
	response, err := r.Next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body, e.Code = io.NopCloser(bytes.NewReader(body)), response.StatusCode
	const fromGoType = false // a reply keeps its status
	body, err = tidy(body, fromGoType)
	if !bytes.Equal(body, r.reply) {
		e.Reply, r.reply = body, body
	}
	r.exchanges = append(r.exchanges, e)
	return response, err
}

var (
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
	version   = regexp.MustCompile(`(resourceVersion(?:","value)?":")(\d+)`)
)

// Text returns the recording of a run of s in the namespace id. It is the same for every run.
func (r *Recorder) Text(s *Scenario, id string) ([]byte, error) {
	var lines strings.Builder
	encoder := json.NewEncoder(&lines)
	for _, e := range r.exchanges {
		if err := encoder.Encode(e); err != nil {
			return nil, err
		}
	}
	source, err := json.Marshal(s)
	text := timestamp.ReplaceAllStringFunc(strings.ReplaceAll(lines.String(), id, patchcase.ID), func(stamp string) string {
		if chosenByScenario := bytes.Contains(source, []byte(stamp)); chosenByScenario {
			return stamp
		}
		return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Format(time.RFC3339)
	})
	return []byte(patchcase.WithStandIns(withRanks(text), source)), err
}

// withRanks numbers the resourceVersions from 1, in their order.
func withRanks(text string) string {
	number := func(match string) int {
		n, _ := strconv.Atoi(version.FindStringSubmatch(match)[2]) // the pattern has only digits there
		return n
	}
	var all []int
	for _, match := range version.FindAllString(text, -1) {
		all = append(all, number(match))
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	return version.ReplaceAllStringFunc(text, func(match string) string {
		return version.FindStringSubmatch(match)[1] + strconv.Itoa(1+slices.Index(all, number(match)))
	})
}
