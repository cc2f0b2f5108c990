package canonical_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/canonical"
)

// Each of these gets IsZero from a type that it embeds.
type (
	limited struct {
		byAddr
		Unit  string `json:"unit,omitempty"`
		Cache string `json:"-"`
	}
	limitedFurther struct{ limited }
	limitedByRef   struct {
		*byAddr
		Unit string `json:"unit,omitempty"`
	}
	window struct {
		metav1.Time
		zone string
	}
)

func (w window) MarshalJSON() ([]byte, error) { return json.Marshal([]any{w.Time, w.zone}) }

type optional[T any] struct {
	V T `json:"v,omitempty"`
}

func TestAnEmbeddedIsZeroDoesNotSpeakForTheFieldsBesideIt(t *testing.T) {
	unset := byAddr{N: -1}
	for _, row := range []struct {
		reason string
		value  any
		want   string
	}{
		{"a field beside it is set", optional[limited]{limited{byAddr: unset, Unit: "s"}}, `{"v":{"N":-1,"unit":"s"}}`},
		{"none is set, so its word holds", optional[limited]{limited{byAddr: unset}}, `{}`},
		{"a field that is never written does not count", optional[limited]{limited{byAddr: unset, Cache: "x"}}, `{}`},
		{
			"the method comes through another struct",
			optional[limitedFurther]{limitedFurther{limited{byAddr: unset, Unit: "s"}}}, `{"v":{"N":-1,"unit":"s"}}`,
		},
		{"an embedded pointer is nil", optional[limitedByRef]{limitedByRef{Unit: "s"}}, `{"v":{"unit":"s"}}`},
		{"an embedded pointer leads to a zero", optional[limitedByRef]{limitedByRef{byAddr: &unset}}, `{}`},
		{"a marshal method may write any field", optional[window]{window{zone: "CET"}}, `{"v":[null,"CET"]}`},
		{"a time with nothing beside it is zero", optional[window]{}, `{}`},
	} {
		for _, marshal := range []func(any) ([]byte, error){canonical.Marshal, canonical.MarshalByValue} {
			got, err := marshal(row.value)
			require.NoError(t, err, row.reason)
			require.Equal(t, row.want, string(got), row.reason)
		}
	}
}
