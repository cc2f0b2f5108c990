package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestOnlyAnUnwatchedWriteWaitsForNoInformer(t *testing.T) {
	for _, want := range []bool{false, true} {
		var options struct{ DisableReadYourWritesConsistency bool }
		unwatched(want).applyTo(&options)
		require.Equal(t, want, options.DisableReadYourWritesConsistency)
	}
	s := New(fake.NewClientBuilder().Build(), nil, "us", time.Now)
	stored, err := s.Handle(settings("shop", ""))
	require.NoError(t, err)
	require.NoError(t, stored.Unwatched().Create(t.Context(), settings("shop", "")), "an older client lacks the field")
}
