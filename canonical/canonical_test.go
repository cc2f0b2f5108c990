package canonical_test

import (
	"encoding/json"
	"errors"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

type (
	obj    = map[string]any
	byWord string // zero by a value receiver
	byAddr struct{ N int }
	inner  struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	rival struct {
		B int `json:"b"`
	}
	failing struct{}
	ring    struct{ Next *ring }
)

func (w byWord) IsZero() bool                { return w == "none" }
func (p *byAddr) IsZero() bool               { return p.N == -1 }
func (failing) MarshalJSON() ([]byte, error) { return nil, errors.New("broken") }

func TestMarshal(t *testing.T) {
	zero, empty := int32(0), ""
	for reason, test := range map[string]struct {
		value any
		want  string
	}{
		"keys sort by their bytes, not their escapes": {obj{"b": 1, "a": 1, "\"": 1, "#": 1, "\n": 1, "é": 1, "": 1}, `{"":1,"\n":1,"\"":1,"#":1,"a":1,"b":1,"é":1}`},
		"null members go, null items stay":            {obj{"a": nil, "b": []any{nil}, "c": (*int)(nil), "d": []string(nil)}, `{"b":[null]}`},
		"empty map entries stay":                      {obj{"a": "", "b": obj{}, "c": []any{}, "d": false}, `{"a":"","b":{},"c":[],"d":false}`},
		"a nil Secret value keeps its key":            {map[string][]byte{"a": nil, "b": []byte("x")}, `{"a":"","b":"eA=="}`},
		"only what JSON demands is escaped":           {"<&>\u2028\x7f\b\x1f\"\\/", "\"<&>\u2028\x7f\\b\\u001f\\\"\\\\/\""},
		"invalid UTF-8 reads as the server reads it":  {map[string]string{"\xff": "\xc3", "\U0010ffff": ""}, "{\"\ufffd\":\"\ufffd\",\"\U0010ffff\":\"\"}"},
		"64-bit integers are exact":                   {[]any{int64(math.MinInt64), uint64(math.MaxUint64), int64(1<<53 + 1)}, `[-9223372036854775808,18446744073709551615,9007199254740993]`},
		"floats have one spelling":                    {[]any{2.0, math.Copysign(0, -1), 1e21, 1e-7, float32(0.1), json.Number("1.50e1")}, `[2,0,1e+21,1e-7,0.1,15]`},
		"raw JSON is sorted too":                      {runtime.RawExtension{Raw: []byte(`{"b": 1.0, "a": {"d": null, "c": 1}}`)}, `{"a":{"c":1},"b":1}`},
		"zero structs go":                             {appsv1.Deployment{}, `{}`},
		"a pointer to zero stays":                     {corev1.PersistentVolumeClaimSpec{StorageClassName: &empty}, `{"storageClassName":""}`},
		"zero replicas stay":                          {appsv1.DeploymentSpec{Replicas: &zero}, `{"replicas":0,"template":{}}`},
		"a pointer to an empty struct stays":          {corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}, `{"emptyDir":{}}`},
		"a scalar that is always sent stays":          {corev1.EnvVar{}, `{"name":""}`},
		"a parsed zero quantity is zero":              {corev1.ResourceFieldSelector{Divisor: resource.MustParse("0")}, `{"resource":""}`},
		"times are UTC":                               {metav1.NewTime(time.Date(2020, 1, 1, 2, 0, 0, 5, time.FixedZone("", 7200))), `"2020-01-01T00:00:00Z"`},
		"unstructured objects have no schema":         {&unstructured.Unstructured{Object: obj{"spec": obj{"paused": false}}}, `{"spec":{"paused":false}}`},
		"keys may be numbers or text":                 {[]any{map[int]int{10: 1, 9: 1}, map[netip.Addr]int{netip.IPv6Loopback(): 1}}, `[{"10":1,"9":1},{"::1":1}]`},
		"omitempty and omitzero agree, and ask IsZero": {struct {
			A byWord    `json:"a,omitempty"`
			B byAddr    `json:"b,omitzero"`
			C []int     `json:"c,omitzero"`
			D inner     `json:"d,omitempty"`
			E time.Time `json:"e,omitempty"`
			F *byAddr   `json:"f,omitzero"`
		}{A: "none", B: byAddr{-1}, C: []int{}, F: &byAddr{-1}}, `{"f":{"N":-1}}`},
		"embedding follows encoding/json": {struct {
			*inner
			rival
			*byAddr
			Q      int `json:",string"`
			Hidden int `json:"-"`
		}{inner: &inner{1, 2}, Q: 7, Hidden: 1}, `{"Q":"7","a":1}`},
	} {
		t.Run(reason, func(t *testing.T) {
			got, err := canonical.Marshal(test.value)
			require.NoError(t, err)
			require.Equal(t, test.want, string(got))
		})
	}
}

func TestMarshalByValue(t *testing.T) {
	for want, spellings := range map[string][]string{
		`"1073741824"`:          {"1Gi", "1024Mi", "1073741824", "1.073741824G"},
		`"2"`:                   {"2000m", "2", "0.002k", "2e0"},
		`"-0.0005"`:             {"-500u", "-0.5m"},
		`"1.5"`:                 {"1500m", "1.50"},
		`"0"`:                   {"0", "0Gi", "-0"},
		`"1000000000000000000"`: {"1E", "1e18"},
		`"1e30"`:                {"1e30", "1000000000000E"},
	} {
		for _, spelling := range spellings {
			got, err := canonical.MarshalByValue(resource.MustParse(spelling))
			require.NoError(t, err)
			require.Equal(t, want, string(got), spelling)
		}
	}
	got, err := canonical.MarshalByValue(corev1.PodSpec{HostAliases: []corev1.HostAlias{{}}, Containers: []corev1.Container{}})
	require.NoError(t, err)
	require.Equal(t, `{"hostAliases":[{}]}`, string(got), "zero fields go whatever their tag")
}

func nested(levels int) (value any) {
	for range levels {
		value = []any{value}
	}
	return value
}

func TestMarshalErrorsNameThePath(t *testing.T) {
	loop, self, big := &ring{}, new(any), obj{"a": strings.Repeat("x", 1<<20)}
	loop.Next, *self, big["b"] = loop, self, big
	for want, value := range map[string]any{
		`a[1]["x.y"]: NaN`:                       obj{"a": []any{1, obj{"x.y": math.NaN()}}},
		"a: unsupported Go type chan int":        obj{"a": make(chan int)},
		"unsupported Go type map[float64]int":    map[float64]int{1: 1},
		"a: canonical_test.failing.MarshalJSON":  obj{"a": failing{}},
		"a.k: duplicate key":                     obj{"a": json.RawMessage(`{"k":1,"k":null}`)},
		"duplicate key":                          obj{"\xfe": 1, "\xff": 2},
		"Next.Next.Next":                         loop,
		"has a cycle":                            self,
		"[0]...: nesting is deeper than 10000":   nested(10001),
		"a: nesting is deeper than 10000 levels": obj{"a": json.RawMessage(strings.Repeat("[", 10000) + strings.Repeat("]", 10000))},
		"larger than 32 MiB":                     big,
		"a method panicked":                      struct{ *time.Time }{},
	} {
		_, err := canonical.Marshal(value)
		require.ErrorContains(t, err, want)
		require.Less(t, len(err.Error()), 400)
	}
	_, err := canonical.Marshal(nested(10000))
	require.NoError(t, err)
}

func TestTransform(t *testing.T) {
	for text, want := range map[string]string{
		`{ "b" : [ 1.0, 1E2, -0, 0.10 ], "a" : null }`: `{"b":[1,100,0,0.1]}`,
		`"\u00e9\/\u000A\ud83d\ude80"`:                 `"é/\n🚀"`,
		`{"\ud800\ud83d\ude80":1}`:                     "{\"\ufffd🚀\":1}",
		`[9007199254740993,9007199254740993.0,1e-400]`: `[9007199254740993,9007199254740993,0]`,
		`123456789012345678901234567890`:               `1.2345678901234568e+29`,
	} {
		got, err := canonical.Transform([]byte(text))
		require.NoError(t, err)
		require.Equal(t, want, string(got))
	}
	for text, want := range map[string]string{
		``:                                   "ends early",
		`{"a":1} x`:                          "unexpected character at byte 9",
		`{"a":[{"b":1,"\u0062":2}]}`:         "a[0].b: duplicate key",
		`{"a":1e999}`:                        "a: number is too large",
		`{"a":` + strings.Repeat("[", 10000): "a[0][0]",
	} {
		_, err := canonical.Transform([]byte(text))
		require.ErrorContains(t, err, want)
	}
}

func TestAJSONRoundTripChangesNothing(t *testing.T) {
	source := randobj.New(1)
	for range 500 {
		var original, back appsv1.StatefulSet
		source.Fill(&original)
		text, err := json.Marshal(&original)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &back))
		for _, marshal := range []func(any) ([]byte, error){canonical.Marshal, canonical.MarshalByValue} {
			want, err := marshal(&original)
			require.NoError(t, err)
			got, err := marshal(back)
			require.NoError(t, err)
			require.Equal(t, string(want), string(got))
			again, err := canonical.Transform(got)
			require.NoError(t, err)
			require.Equal(t, string(want), string(again))
		}
	}
}
