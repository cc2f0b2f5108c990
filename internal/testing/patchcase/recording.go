package patchcase

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Step is one write of a case, and what the server stored for it.
type Step struct {
	// By is "create", "other" or "request".
	By string `json:"by"`
	// Sent is the annotation of a create, or the body of a request.
	Sent   string                     `json:"sent,omitempty"`
	Stored *unstructured.Unstructured `json:"stored"`
}

// RecordingFile returns where the steps of a case in one form are kept, one to a line.
func RecordingFile(testdata, name, form string) string {
	return filepath.Join(testdata, "recordings", name+"."+form+".jsonl")
}

const paddingMark = "<padding>"

// varying matches what the server picks anew on each run, and gives the format of its stand-in.
var varying = []struct {
	pattern *regexp.Regexp
	format  string
}{
	{regexp.MustCompile(`()([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`), "00000000-0000-0000-0000-%012d"},
	{regexp.MustCompile(`(")(10\.0\.\d+\.\d+)`), "10.0.0.%d"},
	{regexp.MustCompile(`([nN]odePort\\?":)(\d{5})`), "32%03d"},
	{regexp.MustCompile(`(kube-api-access-)(\w{5})`), "%05d"},
	{regexp.MustCompile(`("mac-)(\d+)`), "%d"},
}

var (
	timestamp = regexp.MustCompile(`"(creationTimestamp|time|timeAdded|lastTransitionTime|lastPhaseTransitionTime)":"[^"]+"`)
	version   = regexp.MustCompile(`(resourceVersion\\?":\\?")\d+`)
)

// Record returns the text of the recording of a run in the namespace id. It is the same for every run.
func (c *Case) Record(steps []Step, id string) ([]byte, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, step := range steps {
		step.Stored = step.Stored.DeepCopy()
		// The server orders entries by their times, in whole seconds.
		step.Stored.SetManagedFields(slices.SortedFunc(slices.Values(step.Stored.GetManagedFields()), func(a, b metav1.ManagedFieldsEntry) int {
			return cmp.Or(strings.Compare(a.Manager, b.Manager), strings.Compare(a.Subresource, b.Subresource))
		}))
		if err := encoder.Encode(step); err != nil {
			return nil, err
		}
	}
	text := lines.String()
	if c.Pad != nil {
		text = strings.ReplaceAll(text, c.padding(), paddingMark)
	}
	text = timestamp.ReplaceAllString(strings.ReplaceAll(text, id, ID), `"$1":"2026-01-01T00:00:00Z"`)
	text = version.ReplaceAllString(text, "${1}1")
	source, err := json.Marshal(c)
	return []byte(WithStandIns(text, source)), err
}

// WithStandIns replaces what the server picked, unless source, which is the case, chose it.
func WithStandIns(text string, source []byte) string {
	for _, v := range varying {
		var seen []string
		text = v.pattern.ReplaceAllStringFunc(text, func(match string) string {
			parts := v.pattern.FindStringSubmatch(match)
			if chosenByCase := bytes.Contains(source, []byte(parts[2])); chosenByCase {
				return match
			}
			if !slices.Contains(seen, parts[2]) {
				seen = append(seen, parts[2])
			}
			return parts[1] + fmt.Sprintf(v.format, 101+slices.Index(seen, parts[2]))
		})
	}
	return text
}

// Replay reads a recording of c.
func (c *Case) Replay(file string) (steps []Step, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if c.Pad != nil {
		text = bytes.ReplaceAll(text, []byte(paddingMark), []byte(c.padding()))
	}
	for line := range bytes.Lines(text) {
		var step Step
		if err := utiljson.Unmarshal(line, &step); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		steps = append(steps, step)
	}
	return steps, nil
}
