package apply_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/objectmatcher/objectmatcher/internal/testing/applycase"
	"github.com/objectmatcher/objectmatcher/internal/testing/patchcase"
)

// The recordings hold each request of a scenario, and what a real server answered. As long as the
// library sends what it sent then, the object goes through what the server test checked.
func TestScenariosAgainstTheirRecordings(t *testing.T) {
	const testdata = "../../testdata"
	names := applycase.Names(testdata)
	require.NotEmpty(t, names)
	for _, name := range names {
		scenario, err := applycase.Load(testdata, name, patchcase.ID)
		require.NoError(t, err)
		for _, form := range scenario.Forms() {
			t.Run(name+"/"+form, func(t *testing.T) {
				config := &rest.Config{Host: "127.0.0.1", Transport: applycase.Play(t, patchcase.RecordingFile(testdata, name, form))}
				operator := applycase.Operator{Scenario: scenario, Client: scenario.Client(t, config), Form: form}
				for i, step := range scenario.Steps {
					t.Logf("step %d", i+1)
					operator.Do(t, step)
				}
			})
		}
	}
}
