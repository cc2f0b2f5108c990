package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func (c *cluster) testGrowClaims(t *testing.T) {
	namespace, r := c.namespace(t), c.reconciler(t, nil)
	c.setUp(t, object(t, "{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/disks, metadata: {name: fixed}}"))
	claims := []struct{ name, size, labels, spec, want string }{
		{"data-app-0", "1Gi", "a: a", "", "2Gi"},
		{"data-app-1", "1Gi", "unbound: 'yes'", "", "1Gi"},
		{"data-app-2", "1Gi", "", "storageClassName: fixed", "1Gi"},
		{"data-app-3", "5Gi", "", "", "5Gi"},
		{"data-app-4", "1Gi", "a: another", "", "1Gi"},
		{"data-app-7", "1Gi", "", "", "2Gi"}, // left by a scale-down
		{"data-app-2-0", "1Gi", "a: a", "", "1Gi"},
	}
	claim := func(i int) client.Object {
		return object(t, "{apiVersion: %s, metadata: {name: %s, namespace: %s, labels: {%s}}, %s}", claimKind, claims[i].name, namespace, claims[i].labels, claimWith(claims[i].size, claims[i].spec))
	}
	for i := range claims {
		require.NoError(t, c.Create(ctx, claim(i)))
		eventually(t, "the claim to be bound", func() bool { return i == 1 || at(c.read(t, claim(i)), "/status/phase") == "Bound" })
	}
	results, err := r.GrowClaims(ctx, inForm(t, "typed", named(t, setKind, namespace, setWith("data", "2Gi", ""))).(*appsv1.StatefulSet))
	require.ErrorContains(t, err, "data-app-1: it is not bound yet")
	require.ErrorContains(t, err, "data-app-2: its storage class cannot expand")
	require.Len(t, results, 2)
	for i := range claims {
		require.Equal(t, claims[i].want, at(c.read(t, claim(i)), "/spec/resources/requests/storage"), claims[i].name)
	}
}

func (c *cluster) testWhoseClaims(t *testing.T) {
	namespace, r := c.namespace(t), c.reconciler(t, nil)
	of := func(size, more string) *appsv1.StatefulSet {
		return inForm(t, "typed", named(t, setKind, namespace, setWith("data", size, more))).(*appsv1.StatefulSet)
	}
	var claims []client.Object
	for ordinal := range 4 {
		const restored = "{apiVersion: %s, metadata: {name: data-app-%d, namespace: %s, labels: {a: restored}}, %s}"
		claim := object(t, restored, claimKind, ordinal, namespace, claimWith("1Gi", ""))
		require.NoError(t, c.Create(ctx, claim))
		eventually(t, "the claim to be bound", func() bool { return at(c.read(t, claim), "/status/phase") == "Bound" })
		claims = append(claims, claim)
	}
	c.mergePatch(t, claims[1], "status", `{"status":{"capacity":{"storage":"5Gi"}}}`)
	require.NoError(t, c.Create(ctx, of("1Gi", "replicas: 3")))
	_, err := r.GrowClaims(ctx, of("500Gi", ""))
	require.ErrorIs(t, err, apply.ErrOwned)
	require.Zero(t, r.writes.Load())

	require.NoError(t, c.Delete(ctx, of("1Gi", "")))
	r.settle(t, of("1Gi", "replicas: 3"), apply.Created)
	_, err = r.GrowClaims(ctx, of("2Gi", ""))
	require.NoError(t, err)
	for ordinal, want := range []string{"2Gi", "1Gi", "2Gi", "1Gi"} {
		require.Equal(t, want, at(c.read(t, claims[ordinal]), "/spec/resources/requests/storage"), ordinal)
	}
}

func (c *cluster) testClaimSettings(t *testing.T) {
	namespace := c.namespace(t)
	of := func(size, tier string) *appsv1.StatefulSet {
		set := inForm(t, "typed", named(t, setKind, namespace, setWith("data", size, "replicas: 2"))).(*appsv1.StatefulSet)
		template := &set.Spec.VolumeClaimTemplates[0]
		template.Labels, template.Annotations = map[string]string{"tier": tier}, map[string]string{"tier": tier}
		template.Spec.VolumeAttributesClassName = new(strings.ToLower(strings.Trim(tier, "!")))
		return set
	}
	claim := func(ordinal int) client.Object {
		return object(t, "{apiVersion: %s, metadata: {name: data-app-%d, namespace: %s}}", claimKind, ordinal, namespace)
	}
	c.reconciler(t, nil).settle(t, of("1Gi", "bronze"), apply.Created)
	eventually(t, "both claims", func() bool { return c.exists(t, claim(1)) && at(c.read(t, claim(1)), "/status/phase") == "Bound" })
	eventually(t, "both claims", func() bool { return at(c.read(t, claim(0)), "/status/phase") == "Bound" })
	c.edit(t, claim(1), "replace", "/metadata/labels/tier", `"tuned"`)
	c.edit(t, claim(1), "replace", "/spec/resources/requests/storage", `"11Pi"`)

	filtered, err := client.New(c.config, client.Options{Scheme: c.Scheme(), Cache: &client.CacheOptions{Reader: blind{c.Client}}})
	require.NoError(t, err)
	applier, err := apply.NewWithConfig(filtered, apply.Config{Reader: c.Client})
	require.NoError(t, err)
	for _, step := range []struct{ reason, size, tier, wantErr, want string }{
		{"all is carried, but for an admin's values", "10Pi", "silver", "", "10Pi silver silver, 11Pi tuned silver"},
		{"our own typo is taken back", "10Gi", "gold", "", "10Gi gold gold, 11Pi tuned gold"},
		{"a refused label stops no growth", "20Gi", "gold!", "metadata.labels", "20Gi gold gold, 11Pi tuned gold"},
		{"the server takes only a size above the capacity", "1Gi", "gold", "status.capacity", "20Gi gold gold, 11Pi tuned gold"},
	} {
		_, err := applier.GrowClaims(ctx, of(step.size, step.tier))
		require.Equal(t, step.wantErr == "", err == nil, "%s: %v", step.reason, err)
		require.Contains(t, fmt.Sprint(err), step.wantErr, step.reason)
		var states []string
		for ordinal := range 2 {
			stored := c.read(t, claim(ordinal))
			states = append(states, fmt.Sprintf("%v %v %v", at(stored, "/spec/resources/requests/storage"), at(stored, "/metadata/labels/tier"), at(stored, "/spec/volumeAttributesClassName")))
		}
		require.Equal(t, step.want, strings.Join(states, ", "), step.reason)
	}
}
