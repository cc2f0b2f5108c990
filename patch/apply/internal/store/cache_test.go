package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestAReadThatTheCacheCannotAnswerGoesToTheServer(t *testing.T) {
	for _, test := range []struct {
		reason string
		cache  func(context.Context) error
		// asked is how often the cache has been asked after two reads, and after another one a minute later.
		asked []int
	}{
		{"it does not watch the namespace", func(context.Context) error { return errors.New("unknown namespace") }, []int{2, 3}},
		{"its informer never fills", func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}, []int{1, 2}},
	} {
		server, asked := fake.NewClientBuilder().WithObjects(settings("shop", "1")).Build(), 0
		ask := func(ctx context.Context) error {
			asked++
			return test.cache(ctx)
		}
		clock := clocktesting.NewFakeClock(time.Unix(1e9, 0))
		s := New(interceptor.NewClient(server, interceptor.Funcs{
			Get: func(ctx context.Context, _ client.WithWatch, _ client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
				return ask(ctx)
			},
			List: func(ctx context.Context, _ client.WithWatch, _ client.ObjectList, _ ...client.ListOption) error {
				return ask(ctx)
			},
		}), server, "us", clock.Now)
		s.longestCachedRead = time.Millisecond
		list := func() {
			found, err := s.ChildrenOf(t.Context(), settings("shop", ""), new(corev1.ConfigMap), nil, anyObject)
			require.NoError(t, err, test.reason)
			require.Len(t, found, 1, test.reason)
		}
		stored, err := s.Handle(settings("shop", ""))
		require.NoError(t, err)
		live, err := stored.Read(t.Context(), Cache)
		require.NoError(t, err, test.reason)
		require.True(t, live.Object != nil && live.FromServer, test.reason)
		list()
		require.Equal(t, test.asked[0], asked, test.reason)
		clock.Step(time.Minute)
		list()
		require.Equal(t, test.asked[1], asked, test.reason)
	}
}

func TestACacheThatAnswersAtOnceStartsNoTimer(t *testing.T) {
	ctx := &lazyTimeout{Context: t.Context(), limit: time.Hour}
	require.False(t, ctx.end())
	require.Nil(t, ctx.cancel)
	require.NoError(t, ctx.Err())
}
