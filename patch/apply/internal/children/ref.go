package children

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// Ref names an object across its lives and the versions of its kind.
type Ref struct {
	Kind            kinds.Kind
	Namespace, Name string
}

// RefOf returns the name of an object of a kind.
func RefOf(kind kinds.Kind, obj metav1.Object) Ref {
	return Ref{kind, obj.GetNamespace(), obj.GetName()}
}

// String returns Kind.group/namespace/name. That text is stored in clusters, and may never change.
func (r Ref) String() string { return r.Kind.String() + "/" + r.Namespace + "/" + r.Name }

// ParseRef reads what String wrote.
func ParseRef(text string) (ref Ref, ok bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 || parts[0] == "" || parts[2] == "" {
		return Ref{}, false
	}
	return Ref{schema.ParseGroupKind(parts[0]), parts[1], parts[2]}, true
}
