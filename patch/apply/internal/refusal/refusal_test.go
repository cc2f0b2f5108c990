package refusal

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func invalid(path, message string) error {
	return apierrors.NewInvalid(runtimeschema.GroupKind{Kind: "K"}, "a", field.ErrorList{field.Invalid(field.NewPath(path), "hunter2", message)})
}

func TestWhichRefusalsCallAPathImmutable(t *testing.T) {
	const pod = "pod updates may not change fields other than `spec.containers[*].image`,`spec.tolerations` (only additions to existing tolerations)," +
		"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)\n a diff"
	const claim = "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"
	for _, test := range []struct {
		reason, field, message, path string
		immutable                    bool
	}{
		{"the field itself", "spec.selector", "field is immutable", "spec.selector", true},
		{"a member of it", "spec.selector", "field is immutable", "spec.selector.matchLabels.a", true},
		{"a field whose name only starts alike", "spec.selector", "field is immutable", "spec.selectors", false},
		{"an invalid value", "spec.selector", "must not be empty", "spec.selector", false},
		{"the word in a quoted value", "spec.mode", `must not be "immutable"`, "spec.mode", false},
		{"a Pod's other fields", "spec", pod, "spec.containers[name=a].args", true},
		{"a Pod's image may change", "spec", pod, "spec.containers[name=a].image", false},
		{"its tolerations may grow", "spec", pod, "spec.tolerations", false},
		{"its grace period may change only from a value that none has", "spec", pod, "spec.terminationGracePeriodSeconds", true},
		{"a new scheduling gate", "spec.schedulingGates[0].name", "only deletion is allowed, but found new scheduling gate 'a'", "spec.schedulingGates[name=a]", true},
		{"a gated Pod's selector", "spec.nodeSelector", "only additions to spec.nodeSelector are allowed (no mutations or deletions)", "spec.nodeSelector.a", true},
		{"a volume's affinity", "nodeAffinity", "field is immutable, except for updating from beta label to GA", "spec.nodeAffinity.required", true},
		{"a pending claim may grow once it is bound", "spec", claim, "spec.resources.requests.storage", false},
	} {
		cause := In(invalid(test.field, test.message)).Causes[0]
		require.Equal(t, test.immutable, cause.SaysImmutable() && cause.IsAbout(test.path), test.reason)
	}
}

func TestOnlyTheServersOwnWordsAreShownOfASecret(t *testing.T) {
	secrets := runtimeschema.GroupResource{Resource: "secrets"}
	for want, err := range map[string]error{
		"422 Invalid data: Invalid value: too weak": invalid("data", "too weak"),
		"400 BadRequest from admission":             apierrors.NewBadRequest(`admission webhook "a" denied the request: hunter2`),
		`secrets "a" not found`:                     apierrors.NewNotFound(secrets, "a"),
		"connection refused":                        errors.New("connection refused"),
	} {
		shown := WithoutSecrets(err)
		require.ErrorContains(t, shown, want)
		require.NotContains(t, shown.Error(), "hunter2")
		require.ErrorIs(t, shown, err)
	}
}
