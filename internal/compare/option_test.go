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
	ignoring := &Option{Name: IgnorePaths, Filter: func(current, modified []byte) ([]byte, []byte, error) { return current, modified, nil }}
	wrapped := func(inner *Option) Filter {
		return func(current, modified []byte) ([]byte, []byte, error) {
			require.JSONEq(t, `{"apiVersion":"v1","kind":"ConfigMap"}`, string(current))
			return inner.Function()(current, modified)
		}
	}
	options, err := d.ReadOptions([]Filter{ours.Function(), wrapped(ignoring)})
	require.NoError(t, err)
	require.Same(t, ours, options[0])
	require.Equal(t, usersOwn, options[1].Name)
	require.Len(t, options.Filters(), 1)
	_, err = d.ReadOptions([]Filter{wrapped(ours)})
	require.ErrorContains(t, err, "RecreateOnlyFor must be passed to the call itself")
}
