package compare

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAnOptionThatIsPassedItselfIsRecognised(t *testing.T) {
	d, err := newComparer().Read(object(t, "v1 ConfigMap", ""))
	require.NoError(t, err)
	defer d.Release()
	ours := &Option{Name: RecreateOnlyFor, Paths: []string{"spec"}}
	wrapped := func(current, modified []byte) ([]byte, []byte, error) {
		require.JSONEq(t, `{"apiVersion":"v1","kind":"ConfigMap"}`, string(current))
		return ours.Function()(current, modified)
	}
	options := d.ReadOptions([]Filter{ours.Function(), wrapped})
	require.Same(t, ours, options[0])
	require.Empty(t, options[1].Name)
	require.Len(t, options.Filters(), 1)
	_, _, err = options[1].Filter(d.Text.Raw(), d.Text.Raw())
	require.ErrorContains(t, err, "RecreateOnlyFor must be passed to the call itself")
}
