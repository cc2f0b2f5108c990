package decide

import (
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/internal/fieldpath"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// crd gives the operator a schema. Root and spec are further members of the schemas at those places.
func crd(root, spec string) step {
	return func(w *world) {
		text, err := yaml.YAMLToJSON([]byte(`{spec: {group: example.com, names: {kind: Database}, versions: [{name: v1, schema: {openAPIV3Schema: {` +
			root + ` properties: {spec: {` + spec + ` properties: {engine: {type: string}, size: {type: integer}}}}}}}]}}`))
		require.NoError(w, err)
		require.NoError(w, w.comparer.Kinds.AddCRD(jsondoc.MustParse(text)))
	}
}

const database = "{apiVersion: example.com/v1, kind: Database, spec: {engine: a, size: 1}}"

func TestARefusalThatMayBeTemporaryIsNotImmutable(t *testing.T) {
	says := func(place, message string, more ...*field.Error) step {
		return refuses("spec.engine", append(more, invalid(place, message))...)
	}
	rule := func(text string) string { return "x-kubernetes-validations: [{rule: " + text + "}]," }
	const byStatus = `"oldSelf.?status.?phase.orValue('') != 'Upgrading' || self.spec == oldSelf.spec"`
	change, forGood, plain := desire("{spec: {engine: b}}"), finds("refused [spec.engine]"), finds("refused []")
	play(t, database,
		story("the wording counts without a schema", created, says("spec", "engine is immutable"), change, forGood),
		story("and with one", crd("", ""), created, says("<nil>", "engine is immutable"), change, forGood),
		story("without a schema, a rule at the root may read status", created, says("<nil>", "engine is immutable"), change, plain),
		story("this one does", crd(rule(byStatus), ""), created, says("<nil>", "spec is immutable"), change, plain),
		story("and reports at its fieldPath", crd(rule(byStatus+`, fieldPath: ".spec['engine']"`), ""), created, says("spec.engine", "immutable"), change, plain),
		story("a refusal elsewhere is another rule's", crd(rule(byStatus), ""), created, says("spec.engine", "immutable"), change, forGood),
		story("a member of spec is not the status", crd(rule("self.spec.status == oldSelf.spec.status"), ""), created, says("<nil>", "immutable"), change, forGood),
		story("while", created, says("spec.engine", "cannot be changed while a backup runs"), change, plain),
		story("during", created, says("spec.engine", "During an upgrade it is immutable"), change, plain),
		story("until", created, says("spec.engine", "immutable until tomorrow"), change, plain),
		story("unless", created, says("spec.engine", "immutable unless paused"), change, plain),
		story("a quoted value says nothing", created, says("spec.engine", `"while" is immutable`), change, forGood),
		story("one passing cause is enough", created, says("spec.engine", "immutable", invalid("spec", "frozen during upgrades")), change, plain),
		story("self == oldSelf on a parent needs no wording", crd("", rule("self == oldSelf")), created, says("spec", "no"), change, forGood),
		story("and outranks any", crd("", rule("oldSelf==self")), created, says("spec", "fixed while it exists"), change, forGood),
		story("drift that is frozen for now is no override",
			created, writes("admin", "{spec: {engine: b}}"), says("spec.engine", "immutable during upgrades"), plain),
	)
}

func TestDeclaredPathsAreImmutableOnlyWhenRefused(t *testing.T) {
	declare := func(path string) step {
		return func(w *world) { w.declared = []fieldpath.Path{fieldpath.MustParse(path)} }
	}
	answers := func(code int32, message string) step {
		return func(w *world) {
			w.admit = func(_, _ *unstructured.Unstructured) error {
				return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
			}
		}
	}
	const denial = `admission webhook "a" denied the request: not while it exists`
	denies, change, plain := answers(403, denial), desire("{spec: {engine: b, size: 2}}"), finds("refused []")
	disks := func(list string) step { return desire("{spec: {disks: " + list + "}}") }
	play(t, database,
		story("a webhook's words alone prove nothing", created, denies, change, plain),
		story("the declared path is named, and no other", declare("spec.engine"), created, denies, change, finds("refused [spec.engine]")),
		story("so is all under it", declare("spec"), created, denies, change, finds("refused [spec.engine spec.size]")),
		story("validation counts too", declare("spec.engine"), created, refuses("spec.engine", invalid("spec", "no")), change, finds("refused [spec.engine]")),
		story("an accepted patch stays a patch", declare("spec.engine"), created, change, finds("patched")),
		story("the patch does not change the path", declare("spec.engine"), created, denies, desire("{spec: {size: 2}}"), plain),
		story("a removal is a change", declare("spec.engine"), created, denies, desire("{spec: {engine: null}}"), finds("refused [spec.engine]")),
		story("a missing right is no verdict", declare("spec.engine"), created, answers(403, "forbidden"), change, plain),
		story("nor is a webhook's failure", declare("spec.engine"), created, answers(500, denial), change, plain),
		story("nor its overload", declare("spec.engine"), created, answers(429, denial), change, plain),
		story("a path inside a list that is sent whole", declare("spec.disks[*].class"), disks("[{class: a, size: 1}]"), created, denies,
			disks("[{class: a, size: 2}]"), plain, disks("[{class: b, size: 1}]"), finds("refused [spec.disks]")),
	)
}
