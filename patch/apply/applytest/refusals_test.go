package applytest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var immutable = apierrors.NewInvalid(schema.GroupKind{Kind: "Job"}, "web", field.ErrorList{
	field.Invalid(field.NewPath("spec", "template"), "hunter2", "field is immutable"),
})

func TestARefusalStandsUntilAWriteMakesUpForIt(t *testing.T) {
	before := stored(t, "Job", `resourceVersion: "1"`, running("a", ""))
	after := stored(t, "Job", `resourceVersion: "2"`, running("b", ""))
	j := newJournal()
	j.refused("web", write{body: document(after).Raw()}, before, immutable)
	j.accepted("web", write{}, before, before)
	j.accepted("web", write{subresource: "status"}, before, after)
	j.accepted("other", write{}, before, after)
	want := "web: refused as immutable (spec.template, " + containers + ".image)"
	require.Equal(t, []string{want}, j.standingRefusals())

	j.accepted("web", write{}, before, nil)
	require.Empty(t, j.standingRefusals())
}

func TestWhichRefusalsAreRoutine(t *testing.T) {
	var jobs schema.GroupResource
	require.True(t, isRoutine(apierrors.NewAlreadyExists(jobs, "web")))
	require.True(t, isRoutine(apierrors.NewConflict(jobs, "web", errors.New("it has been modified"))))
	require.False(t, isRoutine(apierrors.NewForbidden(jobs, "web", errors.New("no right"))))
	owned := []metav1.StatusCause{{Type: metav1.CauseTypeFieldManagerConflict}}
	require.False(t, isRoutine(apierrors.NewApplyConflict(owned, "another manager owns it")))
}

func TestATextLosesOnlyTheRefusedValues(t *testing.T) {
	missing := apierrors.NewNotFound(schema.GroupResource{Resource: "secrets"}, "login")
	shorter := apierrors.NewBadRequest(`Job "web" is invalid`)
	j := journal{answers: []error{shorter, immutable, missing, new(apierrors.StatusError)}}
	const want = `migrating: the server answered Invalid spec.template (FieldValueInvalid); secrets "login" not found`
	require.Equal(t, want, j.withoutValues("migrating: "+immutable.Error()+"; "+missing.Error()))
}
