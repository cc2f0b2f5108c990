package patch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// String shows the patch and the three documents. For a Secret it hides the
// values, and lists the changes in place of the patch.
//
// This is what logr's funcr, stdr and testr log for a PatchResult that is passed by value.
func (p PatchResult) String() string {
	shown := p
	if p.isOfSecret() {
		shown = p.masked(fmt.Append(nil, p.Changes()))
	}
	return fmt.Sprintf("\nPatch: %s \nCurrent: %s\nModified: %s\nOriginal: %s\n", shown.Patch, shown.Current, shown.Modified, shown.Original)
}

// MarshalJSON writes the exported fields as encoding/json would. For a Secret it hides the
// values in the three documents. A Patch that is not empty is then the word "redacted",
// which is not valid JSON, so that it cannot be sent by mistake.
//
// This is what zap and slog's JSON handler log for a PatchResult that is passed by value, or in a slice or a map.
func (p PatchResult) MarshalJSON() ([]byte, error) {
	type fields PatchResult // which has no methods
	if p.isOfSecret() {
		p = p.masked([]byte(secret.Placeholder))
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // the caller's encoder decides that
	err := encoder.Encode(fields(p))
	return bytes.TrimSpace(text.Bytes()), err
}

// masked returns a copy of a Secret's result without its values, and with standIn for a patch that does anything.
func (p *PatchResult) masked(standIn []byte) PatchResult {
	safe := *p
	if len(p.Patch) > 0 && !p.IsEmpty() {
		safe.Patch = standIn
	}
	for _, text := range []*[]byte{&safe.Current, &safe.Modified, &safe.Original} {
		object, _ := compare.ParseObject(new(jsondoc.Doc), *text) // what does not parse is not shown
		*text = secret.Redact(nil, object).Raw()
	}
	return safe
}

func (p *PatchResult) isOfSecret() bool {
	if p.saved.Root == nil { // made by a caller's own Maker
		return slices.ContainsFunc([][]byte{p.Current, p.Modified, p.Original}, mayBeSecret)
	}
	return p.saved.Root.IsSecret()
}

func mayBeSecret(document []byte) bool {
	object, err := compare.ParseObject(new(jsondoc.Doc), document)
	if err != nil {
		return bytes.Contains(document, []byte(`"Secret"`))
	}
	return schema.TypeMeta{APIVersion: object.Get("apiVersion").Text(), Kind: object.Get("kind").Text()}.IsSecret()
}

// Format prints String under every verb of package fmt, so that %#v shows no Secret either.
func (p PatchResult) Format(f fmt.State, verb rune) {
	if verb != 'q' {
		verb = 's'
	}
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), p.String()) // a Formatter has nowhere to report an error
}

// logged is what a structured logger gets.
type logged struct {
	Empty           bool     `json:"empty"`
	AnnotationStale bool     `json:"annotationStale"`
	Changes         []Change `json:"changes"`
}

// MarshalLog gives a logr logger the verdict and the changes, without a Secret's values.
func (p *PatchResult) MarshalLog() any {
	if p == nil {
		return nil
	}
	return logged{p.IsEmpty(), p.AnnotationStale, p.Changes()}
}

// LogValue gives a slog logger the verdict and the changes, without a Secret's values.
func (p *PatchResult) LogValue() slog.Value { return slog.AnyValue(p.MarshalLog()) }
