package patch

import (
	"bytes"
	"fmt"
	"log/slog"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// String shows the patch and the three documents. For a Secret it hides the
// values, and lists the changes in place of the patch.
func (p *PatchResult) String() string {
	if p == nil {
		return "<nil>"
	}
	patch, documents := p.Patch, [][]byte{p.Current, p.Modified, p.Original}
	if p.isOfSecret() {
		if !p.IsEmpty() {
			patch = fmt.Append(nil, p.Changes())
		}
		for i, text := range documents {
			object, _ := compare.ParseObject(new(jsondoc.Doc), text) // what does not parse is not shown
			documents[i] = secret.Redact(nil, object).Raw()
		}
	}
	return fmt.Sprintf("\nPatch: %s \nCurrent: %s\nModified: %s\nOriginal: %s\n", patch, documents[0], documents[1], documents[2])
}

func (p *PatchResult) isOfSecret() bool {
	if p.saved.Root == nil { // made by a caller's own Maker
		return bytes.Contains(p.Current, []byte(`"kind":"Secret"`))
	}
	return p.saved.Root.IsSecret()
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
