package apply_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// BenchmarkIdlePassWithHeldRestarts shows how a pass grows with its workloads, each of which still mounts an old ConfigMap.
func BenchmarkIdlePassWithHeldRestarts(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			parent := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "uid"}}
			applier, err := apply.New(fake.NewClientBuilder().WithRESTMapper(mapper).WithObjects(parent).Build())
			require.NoError(b, err)
			children := apply.Children{Applier: applier, Domain: "example.com", Kinds: []client.Object{&corev1.ConfigMap{}, &appsv1.DaemonSet{}}}
			run := func(version string) {
				_, err := children.Reconcile(b.Context(), parent, func(pass *apply.Pass) (bool, error) {
					for i := range size {
						name := fmt.Sprint(version, "-", i)
						mounted := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
						agent := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("agent-", i)}}
						agent.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "settings", VolumeSource: corev1.VolumeSource{ConfigMap: mounted}}}
						pass.Apply(b.Context(), configMap(name, ""))
						pass.Apply(b.Context(), agent, patch.IgnorePaths("spec.template"))
					}
					return true, nil
				})
				require.NoError(b, err)
			}
			run("old")
			run("new")
			for b.Loop() {
				run("new")
			}
		})
	}
}
