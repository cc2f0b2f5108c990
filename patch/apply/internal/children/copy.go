package children

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/annotation"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/secret"
)

// isCopy reports whether an object was copied from another, as by a backup or kubectl. It then has
// the marks of the original, which say nothing of itself. Only its last-applied gives it away.
func (f *Family) isCopy(live metav1.Object) bool {
	_, last, err := annotation.Decode(new(jsondoc.Doc), live.GetAnnotations()[string(f.lastApplied)])
	if err != nil {
		return false
	}
	metadata := last.Get("metadata")
	return namesAnother(metadata.Get("name"), live.GetName()) ||
		namesAnother(metadata.Get("namespace"), live.GetNamespace())
}

// namesAnother is false if either name is missing. A client may fill in a namespace, and the server may drop one.
func namesAnother(applied jsondoc.Node, name string) bool {
	isUnknown := applied.IsBlank() || name == "" || applied.Text() == secret.Placeholder
	return !isUnknown && !annotation.Matches(applied, jsondoc.MustParse(jsondoc.AppendString(nil, name)))
}

// ShowsLastApplied reports whether a cached object has the annotation by which a copy is known. A cache may strip that.
func (f *Family) ShowsLastApplied(cached metav1.Object) bool {
	return cached.GetAnnotations()[string(f.lastApplied)] != ""
}
