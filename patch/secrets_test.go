package patch_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/objectmatcher/objectmatcher/patch"
)

func TestASecretIsMaskedHoweverItIsPrinted(t *testing.T) {
	for _, body := range []string{"stringData: {pw: hunter2}", "stringdata: {pw: hunter2}", "binaryData: {pw: hunter2}", "metadata: {stringData: {pw: hunter2}}"} {
		desired := object(t, "v1", "Secret", body)
		result := calculate(t, object(t, "v1", "Secret", "data: {pw: aHVudGVyMQ==}"), desired)
		var out strings.Builder
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "result", result)
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "result", result)
		funcr.New(func(_, line string) { out.WriteString(line) }, funcr.Options{}).Info("", "result", result)
		fmt.Fprintf(&out, "%v %+[1]v %#[1]v %v %s", result, *result, annotationOf(t, desired))
		require.Contains(t, out.String(), "redacted")
		require.NotRegexp(t, `hunter|aHVudGVy|"Patch"|\[123 |0x7b`, out.String(), body)
	}
}

func TestOptionsFindASecretsKeyUnderEitherName(t *testing.T) {
	for _, path := range []string{"stringData.pw", "data.pw"} {
		for reason, s := range map[string]scenario{
			"dropped, it stays": {
				last: "stringData: {pw: a, user: a}", live: "data: {pw: YQ==, user: YQ==}", desired: "stringData: {user: b}", merged: "data: {pw: YQ==, user: Yg==}",
			},
			"changed, it is quiet": {live: "data: {pw: YQ==}", desired: "stringData: {pw: b}"},
			"missing, it is quiet": {live: "type: Opaque", desired: "stringData: {pw: b}"},
		} {
			s.opts = ignoring(path)
			t.Run(path+"/"+reason, func(t *testing.T) { s.run(t, patch.DefaultPatchMaker, "v1", "Secret") })
		}
	}
}

func TestSetOnce(t *testing.T) {
	for reason, row := range map[string]struct {
		kind, path string
		scenario
	}{
		"a missing value is written":   {"Secret", "stringData.pw", scenario{live: "data: {a: YQ==}", desired: "stringData: {pw: b}", merged: "data: {a: YQ==, pw: Yg==}"}},
		"one that is there is kept":    {"Secret", "data.pw", scenario{live: "data: {pw: YQ==}", desired: "stringData: {pw: b}"}},
		"also when desired drops it":   {"Secret", "stringData.pw", scenario{last: "stringData: {pw: a}", live: "data: {pw: YQ==}", desired: "type: Opaque", merged: "{data: {pw: YQ==}, type: Opaque}"}},
		"a wildcard goes key by key":   {"ConfigMap", "data[*]", scenario{live: "data: {a: old}", desired: "data: {a: new, b: new}", merged: "data: {a: old, b: new}"}},
		"and item by item":             {"Pod", "spec.containers[*].image", scenario{live: "spec: {containers: [{name: b, image: old}]}", desired: "spec: {containers: [{name: a, image: new}, {name: b, image: new}]}", merged: "spec: {containers: [{name: a, image: new}, {name: b, image: old}]}"}},
		"a place in a list is kept":    {"Pod", "spec.containers[*].args[0]", scenario{live: "spec: {containers: [{name: a, args: [old, x]}]}", desired: "spec: {containers: [{name: a, args: [new, z]}]}", merged: "spec: {containers: [{name: a, args: [old, z]}]}"}},
		"the item around it is spared": {"Pod", "spec.containers[*].env[name=PW].value", scenario{last: "spec: {containers: [{name: a, env: [{name: PW, value: a}]}]}", live: "spec: {containers: [{name: a, env: [{name: PW, value: a}]}]}", desired: "spec: {containers: [{name: a}]}"}},
	} {
		row.opts = []patch.CalculateOption{patch.SetOnce(row.path)}
		t.Run(reason, func(t *testing.T) { row.run(t, patch.DefaultPatchMaker, "v1", row.kind) })
	}
	secret := object(t, "v1", "Secret", "data: {tls.key: YQ==}")
	require.ErrorContains(t, errorOf(patch.CalculatePatch(secret, secret, patch.SetOnce("data.tls.key"))), "data.tls.key selects nothing")
	require.True(t, calculate(t, secret, secret, patch.SetOnce(`data["tls.key"]`)).IsEmpty())
}

func BenchmarkSetOnceGrowth(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		live, desired := &corev1.Secret{Data: map[string][]byte{}}, &corev1.Secret{Data: map[string][]byte{}}
		for i := range size {
			live.Data[fmt.Sprint("key-", i)], desired.Data[fmt.Sprint("key-", i)] = []byte("old"), []byte("new")
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.True(b, calculate(b, live, desired, patch.SetOnce("data[*]")).IsEmpty())
			}
		})
	}
}

func TestBytesAreNeverCorrupted(t *testing.T) {
	latin := &corev1.ConfigMap{Data: map[string]string{"name": "caf\xe9"}}
	require.ErrorContains(t, errorOf(patch.CalculatePatch(latin, &corev1.ConfigMap{Data: map[string]string{"name": "caf\xe8"}})), "data.name: it is not valid UTF-8")
	err := errorOf(patch.CalculatePatch(new(corev1.Secret), &corev1.Secret{StringData: map[string]string{"key": "hunter\xff"}}))
	require.ErrorContains(t, err, "stringData.key")
	require.NotContains(t, err.Error(), "hunter")

	theirs := calculate(t, latin, &corev1.ConfigMap{Data: map[string]string{"ours": "\ufffd"}})
	require.Equal(t, []string{"data.ours"}, paths(theirs), "another writer's bytes stop no patch")
	require.ErrorContains(t, theirs.Into(new(corev1.ConfigMap)), "data.name", "but an Update would rewrite them")
}
