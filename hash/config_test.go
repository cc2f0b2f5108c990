package hash_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/objectmatcher/objectmatcher/hash"
)

func configObjects() (*corev1.ConfigMap, *corev1.Secret) {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"a": "1"}, BinaryData: map[string][]byte{"b": {0xff}}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "login", UID: "uid-1"}, Data: map[string][]byte{"user": []byte("app"), "password": []byte("hunter2")}}
}

// Users' pod templates hold this value, which follows from docs/formats.md. Never change it to make the test pass.
const pinnedConfig = "47459ec6eb325d4ec3b9fba5b6014d652b6a6ffed19a4a2a6abb244a6dbe7c95"

func TestConfig(t *testing.T) {
	digest := func(objects ...runtime.Object) string {
		sum, err := hash.Config(objects...)
		require.NoError(t, err)
		return sum
	}
	settings, login := configObjects()
	require.Equal(t, pinnedConfig, digest(settings, login))
	settings.Labels, settings.UID, login.Annotations = map[string]string{"a": "b"}, "other", map[string]string{"a": "b"}
	require.Equal(t, pinnedConfig, digest(login, settings), "order, labels and annotations do not count")
	require.Equal(t, pinnedConfig, digest(settings, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "login", "uid": "uid-1"},
		"data": map[string]any{"user": "YXBw", "password": "b2xk"}, "stringData": map[string]any{"password": "hunter2"},
	}}))

	for what, change := range map[string]func(*corev1.ConfigMap, *corev1.Secret){
		"a name":                  func(c *corev1.ConfigMap, _ *corev1.Secret) { c.Name = "other" },
		"a byte":                  func(c *corev1.ConfigMap, _ *corev1.Secret) { c.BinaryData["b"] = []byte{0xfe} },
		"where a key ends":        func(c *corev1.ConfigMap, _ *corev1.Secret) { c.Data = map[string]string{"a1": ""} },
		"a password":              func(_ *corev1.ConfigMap, s *corev1.Secret) { s.Data["password"] = nil },
		"a guess without the UID": func(_ *corev1.ConfigMap, s *corev1.Secret) { s.UID = "" },
	} {
		settings, login := configObjects()
		change(settings, login)
		require.NotEqual(t, pinnedConfig, digest(settings, login), what)
	}
	for _, bad := range []runtime.Object{nil, (*corev1.Secret)(nil), new(corev1.Pod), &unstructured.Unstructured{Object: map[string]any{"apiVersion": "a.b/v1", "kind": "Secret"}}} {
		_, err := hash.Config(settings, bad)
		require.ErrorContains(t, err, "argument 2")
	}
}

func TestLabelOfATemplateIsItsPodTemplateHash(t *testing.T) {
	template, count := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Hostname: "a"}}, int32(2)
	label, err := hash.Label(template, &count)
	require.NoError(t, err)
	require.Equal(t, hash.ComputePodTemplateHash(template, &count), label)
}
