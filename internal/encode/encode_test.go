package encode_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

// make race runs this package under -race, which turns on checkptr for ref.go.
func TestTheIndexBuiltWhileEncodingIsTheScannedOne(t *testing.T) {
	source := randobj.New(1)
	values := []any{
		nil, "text", map[string]any{"a": nil, "b": []any{nil, map[string]any{"c": nil}}},
		map[string]any{"raw": json.RawMessage(`{"b":[1],"a":null}`), "z": 1}, map[string]int{"a": 1, "\xff": 2},
		[2][]struct{}{{{}, {}}, {}},
	}
	for range 300 {
		set := new(appsv1.StatefulSet)
		source.Fill(set)
		values = append(values, set)
	}
	for _, value := range values {
		for _, mode := range []encode.Mode{encode.Canonical, encode.ByValue, encode.Object} {
			arena := jsondoc.NewArena()
			root, err := encode.Parse(arena, value, mode)
			require.NoError(t, err)
			scanned, err := new(jsondoc.Doc).ParseWithNulls(root.Raw())
			require.NoError(t, err)
			require.Equal(t, scanned.Value(), root.Value())
			require.Equal(t, scanned.MayHoldNull(), root.MayHoldNull())
			arena.Release()
		}
	}
}

func TestObjectModeSendsWhatEncodingJSONSendsForCustomTypes(t *testing.T) {
	type feature struct {
		Enabled bool `json:"enabled"`
	}
	value := struct {
		metav1.ObjectMeta `json:"metadata"`
		Sent              feature          `json:"sent,omitempty"`
		Omitted           feature          `json:"omitted,omitzero"`
		Empty             []string         `json:"empty,omitzero"`
		BuiltIn           corev1.Container `json:"builtIn"`
	}{ObjectMeta: metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "m"}}}, Empty: []string{}}
	text, err := encode.Append(nil, &value, encode.Object)
	require.NoError(t, err)
	require.Equal(t, `{"builtIn":{"name":""},"empty":[],"metadata":{},"sent":{"enabled":false}}`, string(text))
}
