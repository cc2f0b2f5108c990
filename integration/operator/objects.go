package operator

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// objectsFor says only what the operator cares about. Defaults are left to the
// server, and the number of replicas to an autoscaler.
func objectsFor(site *Site) []client.Object {
	meta := metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}
	web := &metav1.LabelSelector{MatchLabels: map[string]string{"site": site.Name, "tier": "web"}}
	database := &metav1.LabelSelector{MatchLabels: map[string]string{"site": site.Name, "tier": "database"}}
	pods := func(selector *metav1.LabelSelector, image string) corev1.PodTemplateSpec {
		own := corev1.LocalObjectReference{Name: site.Name}
		return corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: selector.MatchLabels},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{
				Name: "main", Image: image,
				EnvFrom: []corev1.EnvFromSource{
					{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: own}},
					{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: own}},
				},
			}}},
		}
	}
	return []client.Object{
		&corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"GREETING": site.Spec.Greeting}},
		// A real operator would read or generate a password.
		&corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"PASSWORD": "example-" + site.Name}},
		&corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: web.MatchLabels, Ports: []corev1.ServicePort{{Port: 80}}}},
		&appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Selector: web, Template: pods(web, site.Spec.Image)}},
		&policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: web, MaxUnavailable: new(intstr.FromInt32(1))}},
		&appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Selector: database, Template: pods(database, "example.com/database:1"),
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
				ObjectMeta: metav1.ObjectMeta{Name: "data"},
				Spec: corev1.PersistentVolumeClaimSpec{
					AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
				},
			}},
		}},
	}
}
