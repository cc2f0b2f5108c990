package refusal

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestOnlyOneWordOfARefusalIsReported(t *testing.T) {
	for reason, want := range map[metav1.StatusReason]string{"Forbidden": "Forbidden", "": "error", "request 17 is denied": "error"} {
		require.Equal(t, want, Reason(fmt.Errorf("apply: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Reason: reason}})))
	}
}

func TestARefusalIsToldWithoutItsValues(t *testing.T) {
	jobs := schema.GroupResource{Group: "batch", Resource: "jobs"}
	invalid := apierrors.NewInvalid(schema.GroupKind{Kind: "Job"}, "a", field.ErrorList{
		field.Invalid(field.NewPath("spec", "template"), "PASSWORD=hunter2", "field is immutable"),
	})
	for want, err := range map[string]error{
		"apply a: the server answered Invalid spec.template (FieldValueInvalid)": fmt.Errorf("apply a: %w", invalid),
		"EOF\nthe server answered Invalid spec.template (FieldValueInvalid)":     errors.Join(io.EOF, invalid),
		"admission refused it":                                     apierrors.NewBadRequest(`admission webhook "a" denied the request: hunter2 is weak`),
		"the server answered Forbidden":                            apierrors.NewForbidden(jobs, "a", errors.New("violates PodSecurity: hunter2")),
		"it is forbidden: exceeded quota":                          apierrors.NewForbidden(jobs, "a", errors.New("exceeded quota: q, used: 17")),
		`it is forbidden: User "us" cannot create resource "jobs"`: apierrors.NewForbidden(jobs, "a", errors.New(`User "us" cannot create resource "jobs" in API group "batch"`)),
	} {
		require.Equal(t, want, WithoutValues(err))
	}
}

func TestASecretsRefusalKeepsTheServersOwnWords(t *testing.T) {
	err := apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "a", field.ErrorList{
		field.Invalid(field.NewPath("data").Key("a b"), "a b", "a valid key must consist of letters (regex used for validation is '[a-z]+')"),
	})
	require.ErrorContains(t, WithoutSecrets(err), "data[a b]: Invalid value: a valid key must consist of letters")
}
