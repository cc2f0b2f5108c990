package apply_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func ExampleSkipNoOpPatches() {
	var manager apply.Manager // from ctrl.NewManager

	// Wrap the client once when the operator starts, and give the result to the reconciler.
	c, err := apply.SkipNoOpPatches(manager.GetClient(), apply.SkipConfig{Kinds: []client.Object{&corev1.ConfigMap{}}})
	if err != nil {
		log.Fatal(err)
	}
	settings := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"},
		Data:       map[string]string{"key": "one"},
	}
	if err := c.Patch(context.Background(), settings, client.Apply, client.FieldOwner("operator")); err != nil {
		log.Fatal(err)
	}
	fmt.Println(settings.UID) // from the reply, or from the cache if no request was needed
}

func TestAKindThatCannotBeSkippedIsNamed(t *testing.T) {
	type unregistered struct{ corev1.ConfigMap }
	for want, kind := range map[string]client.Object{
		"neither nil":           nil,
		"*v1.ConfigMap":         (*corev1.ConfigMap)(nil),
		"nor metadata alone":    &metav1.PartialObjectMetadata{},
		"'Kind' is missing":     &unstructured.Unstructured{},
		"no kind is registered": &unregistered{},
	} {
		_, err := apply.SkipNoOpPatches(fake.NewClientBuilder().Build(), apply.SkipConfig{Kinds: []client.Object{&corev1.Secret{}, kind}})
		require.ErrorContains(t, err, "apply: SkipConfig.Kinds[1]: ")
		require.ErrorContains(t, err, want)
	}
}

type (
	someOptions struct{}
	someOption  interface{ ApplyToApply(*someOptions) }
	onlyApplies struct{}
)

func (*onlyApplies) Apply(context.Context, string, ...someOption) error { return nil }

func TestOnlyAClientCanBeWrapped(t *testing.T) {
	_, err := apply.SkipNoOps(new(onlyApplies), apply.SkipConfig{})
	require.EqualError(t, err, "apply: a *apply_test.onlyApplies is not a client.Client")
	_, err = apply.SkipNoOps[string, someOption](nil, apply.SkipConfig{})
	require.EqualError(t, err, "apply: the client is nil")
	_, err = apply.SkipNoOpPatches(nil, apply.SkipConfig{})
	require.EqualError(t, err, "apply: the client is nil")
}

func TestTheWrappedClientReadsAndWritesAsBefore(t *testing.T) {
	c, err := apply.SkipNoOpPatches(fake.NewClientBuilder().Build(), apply.SkipConfig{Kinds: []client.Object{&corev1.Secret{}}})
	require.NoError(t, err)
	secret, stored := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, new(corev1.Secret)
	require.NoError(t, c.Create(context.Background(), secret))
	require.NoError(t, c.Get(context.Background(), client.ObjectKeyFromObject(secret), stored))
	require.Equal(t, secret.ResourceVersion, stored.ResourceVersion)
}
