package apply_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// stubborn is a server that holds one object, and answers every patch with that.
type stubborn struct {
	client.Client
	stored *unstructured.Unstructured
}

func (s stubborn) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*unstructured.Unstructured).Object = s.stored.Object
	return nil
}

func (s stubborn) Patch(ctx context.Context, obj client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return s.Get(ctx, client.ObjectKey{}, obj)
}

// growing gives, for each way in which an object can be large, an object of some size whose values are all value.
var growing = map[string]func(size int, value string) map[string]any{
	"keys of a Secret": func(size int, value string) map[string]any {
		data := map[string]any{}
		for i := range size {
			data[fmt.Sprint("key-", i)] = value
		}
		return map[string]any{"apiVersion": "v1", "kind": "Secret", "data": data}
	},
	"variables": func(size int, value string) map[string]any {
		var env []any
		for i := range size {
			env = append(env, map[string]any{"name": fmt.Sprint("V", i), "value": value})
		}
		return map[string]any{"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"containers": []any{map[string]any{"name": "a", "env": env}}}}
	},
	"depth": func(size int, value string) map[string]any {
		spec := any(value)
		for range size {
			spec = map[string]any{"inner": spec}
		}
		return map[string]any{"apiVersion": "a.b/v1", "kind": "K", "spec": spec}
	},
}

// overrideAll changes every value, has the server override them all, and then writes something else.
func overrideAll(t testing.TB, build func(int, string) map[string]any, size int) func() {
	stored, desired := &unstructured.Unstructured{Object: build(size, "b2xk")}, &unstructured.Unstructured{Object: build(size, "bmV3")}
	stored.SetName("a")
	desired.SetName("a")
	require.NoError(t, patch.SetLastAppliedAnnotation(stored))
	return func() {
		applier, err := apply.New(stubborn{fake.NewClientBuilder().Build(), stored})
		require.NoError(t, err)
		for _, label := range []string{"one", "two"} {
			desired.SetLabels(map[string]string{label: ""})
			result, err := applier.Apply(context.Background(), desired)
			require.NoError(t, err)
			require.Equal(t, apply.Patched, result.Action)
		}
	}
}

func TestTenTimesTheSizeTakesAtMostTwentyTimesTheMemory(t *testing.T) {
	allocated := func(f func()) float64 {
		var before, after runtime.MemStats
		runtime.GC() // twice, to empty the pools
		runtime.GC()
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for name, build := range growing {
		small, large := allocated(overrideAll(t, build, 500)), allocated(overrideAll(t, build, 5000))
		t.Logf("%s: %.1f times", name, large/small)
		require.Less(t, large/small, 20.0, name)
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, build := range growing {
		for _, size := range []int{500, 5000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				for run := overrideAll(b, build, size); b.Loop(); {
					run()
				}
			})
		}
	}
}
