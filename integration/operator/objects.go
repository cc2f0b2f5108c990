package operator

import (
	"crypto/rand"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These objects say only what the operator cares about. Defaults are left to the
// server, the number of replicas to an autoscaler, and owner references to the pass.

func (s *Site) child(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name + suffix}
}

func (s *Site) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"site": s.Name}}
}

// Settings returns the Site's configuration.
func (s *Site) Settings() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: s.child(""), Data: map[string]string{"GREETING": s.Spec.Greeting}}
}

// Password returns a Secret with a password that is new on every call.
func (s *Site) Password() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: s.child(""), StringData: map[string]string{"PASSWORD": rand.Text()}}
}

// Migration returns the Job that must have run with the Site's image before the servers get that image.
func (s *Site) Migration() *batchv1.Job {
	return &batchv1.Job{ObjectMeta: s.child("-migrate"), Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{{Name: "main", Image: s.Spec.Image, Args: []string{"migrate"}}},
	}}}}
}

// ClusterRole returns a role for whoever monitors the Site. It has no namespace, so its name holds the Site's.
func (s *Site) ClusterRole() *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "site:" + s.Namespace + ":" + s.Name},
		Rules:      []rbacv1.PolicyRule{{NonResourceURLs: []string{"/sites/" + s.Namespace + "/" + s.Name}, Verbs: []string{"get"}}},
	}
}

// Servers returns the Site's StatefulSet. Its pods restart when configDigest changes.
func (s *Site) Servers(configDigest string) *appsv1.StatefulSet {
	own, policy := corev1.LocalObjectReference{Name: s.Name}, appsv1.OrderedReadyPodManagement
	if s.Spec.Parallel {
		policy = appsv1.ParallelPodManagement
	}
	return &appsv1.StatefulSet{ObjectMeta: s.child(""), Spec: appsv1.StatefulSetSpec{
		Selector: s.selector(), ServiceName: s.Name + "-peers", PodManagementPolicy: policy,
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: s.selector().MatchLabels, Annotations: map[string]string{"example.com/config": configDigest}},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{
				Name: "main", Image: s.Spec.Image,
				VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
				EnvFrom: []corev1.EnvFromSource{
					{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: own}},
					{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: own}},
				},
			}}},
		},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources: corev1.VolumeResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(s.Spec.Gibibytes<<30, resource.BinarySI)},
				},
			},
		}},
	}}
}

// Surroundings returns the Services, the disruption budget, and the Ingress if the Site has a host.
func (s *Site) Surroundings() []client.Object {
	pods, ports := s.selector().MatchLabels, []corev1.ServicePort{{Port: 80}}
	objects := []client.Object{
		&corev1.Service{ObjectMeta: s.child(""), Spec: corev1.ServiceSpec{Selector: pods, Ports: ports}},
		&corev1.Service{ObjectMeta: s.child("-peers"), Spec: corev1.ServiceSpec{Selector: pods, Ports: ports, ClusterIP: corev1.ClusterIPNone}},
		&policyv1.PodDisruptionBudget{ObjectMeta: s.child(""), Spec: policyv1.PodDisruptionBudgetSpec{Selector: s.selector(), MaxUnavailable: new(intstr.FromInt32(1))}},
	}
	if s.Spec.Host == "" {
		return objects
	}
	backend := &networkingv1.IngressServiceBackend{Name: s.Name, Port: networkingv1.ServiceBackendPort{Number: 80}}
	return append(objects, &networkingv1.Ingress{ObjectMeta: s.child(""), Spec: networkingv1.IngressSpec{
		DefaultBackend: &networkingv1.IngressBackend{Service: backend}, Rules: []networkingv1.IngressRule{{Host: s.Spec.Host}},
	}})
}
