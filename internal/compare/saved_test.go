package compare

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASavedOutcomeMakesTheSameRequest(t *testing.T) {
	const a, ab, changed = "data: {a: x}", "data: {a: x, b: x}", "data: {a: z}"
	for reason, s := range map[string]scene{
		"nothing differs":            {kind: configMapKind, last: a, live: a, desired: a},
		"there is no annotation":     {kind: configMapKind, live: a, desired: changed},
		"a key is dropped":           {kind: configMapKind, last: ab, live: ab, desired: a},
		"a filter holds a key back":  {kind: configMapKind, last: ab, live: ab, desired: changed, hidden: "data.b"},
		"a filter hides all changes": {kind: configMapKind, last: a, live: a, desired: changed, hidden: "data.a"},
		"a Secret has stringData":    {kind: secretKind, live: "data: {a: eA==}", desired: "stringData: {a: z}"},
	} {
		t.Run(reason, func(t *testing.T) {
			o := s.compare(t)
			want, err := o.Request()
			require.NoError(t, err)
			saved := o.Save()
			var got []byte
			require.NoError(t, saved.Use(func(restored *Outcome) (err error) {
				got, err = restored.Request()
				return err
			}))
			require.Equal(t, string(want), string(got))
		})
	}
}
