package rollout_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

func TestRawFindsAndPlansButDoesNotBuild(t *testing.T) {
	withField := func(value int) []byte {
		return fmt.Appendf(nil, `{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":"web:1"}],"future":%d}}`, value)
	}
	r, first, second := newRollout("web:1"), oldSet("a", "web:1", 1), oldSet("b", "web:1", 2)
	r.Raw = &rollout.RawTemplates{Desired: withField(2), Sets: map[string][]byte{first.Name: withField(1), second.Name: withField(2)}}
	require.Equal(t, rollout.ByNone, find(r, first))
	require.Equal(t, rollout.ByTemplate, find(r, second))
	require.Equal(t, "[spec.future: 1 -> 2]", fmt.Sprint(rollout.TemplateChanges(r, first)))
	require.Equal(t, "set-deadline web-a 0", actions(t, r, first, second))

	_, err := rollout.NewReplicaSet(r, nil)
	var unknown *rollout.UnknownFieldsError
	require.ErrorAs(t, err, &unknown)
	require.Equal(t, []string{"spec.future"}, unknown.Paths)

	r.Raw.Desired = []byte(`{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":"web:1"}]}}`)
	require.Equal(t, build(t, newRollout("web:1")), build(t, r), "the types hold all of this one")
}
