package children

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/encode"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// This file reads the parts of an object's status that the rules on readiness share.

// read calls use with the JSON of an object, less what no rule reads. It reports whether the object has such JSON.
func read(obj metav1.Object, use func(object jsondoc.Node)) (ok bool) {
	parts := essentials(obj)
	if parts == nil {
		use(jsondoc.EmptyObject)
		return true
	}
	arena := jsondoc.NewArena()
	defer arena.Release()
	object, err := encode.Parse(arena, parts, encode.Object)
	if err == nil {
		use(object)
	}
	return err == nil
}

// essentials leaves out of a built-in Go type what no rule reads, since encoding it all would
// take a twelfth of an idle pass. It returns nil for such a type without a status.
func essentials(obj metav1.Object) any {
	value := reflect.Indirect(reflect.ValueOf(obj))
	if !strings.HasPrefix(value.Type().PkgPath(), "k8s.io/api/") {
		return obj
	}
	status := value.FieldByName("Status")
	if !status.IsValid() {
		return nil
	}
	var parts struct {
		Metadata struct {
			Generation int64 `json:"generation"`
		} `json:"metadata"`
		Spec struct {
			Replicas       *int32 `json:"replicas,omitempty"`
			Suspend        *bool  `json:"suspend,omitempty"`
			Type           string `json:"type,omitempty"`
			UpdateStrategy any    `json:"updateStrategy,omitempty"`
		} `json:"spec"`
		Status any `json:"status"`
	}
	parts.Metadata.Generation, parts.Status = obj.GetGeneration(), status.Addr().Interface()
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		parts.Spec.Replicas = obj.Spec.Replicas
	case *appsv1.ReplicaSet:
		parts.Spec.Replicas = obj.Spec.Replicas
	case *corev1.ReplicationController:
		parts.Spec.Replicas = obj.Spec.Replicas
	case *appsv1.StatefulSet:
		parts.Spec.Replicas, parts.Spec.UpdateStrategy = obj.Spec.Replicas, &obj.Spec.UpdateStrategy
	case *appsv1.DaemonSet:
		parts.Spec.UpdateStrategy = &obj.Spec.UpdateStrategy
	case *batchv1.Job:
		parts.Spec.Suspend = obj.Spec.Suspend
	case *corev1.Service:
		parts.Spec.Type = string(obj.Spec.Type)
	}
	return &parts
}

// hasStatus is false for a Go type's zero status too, whose JSON may have members.
func hasStatus(obj metav1.Object, object jsondoc.Node) bool {
	if status := reflect.Indirect(reflect.ValueOf(obj)).FieldByName("Status"); status.IsValid() {
		return !status.IsZero() && !reflect.Indirect(status).IsZero()
	}
	return object.Get("status").Len() > 0
}

func hasAddress(object jsondoc.Node) bool {
	status := object.Get("status")
	return status.At("loadBalancer", "ingress").Len() > 0 || status.Get("addresses").Len() > 0
}

// isServing reports whether someone may be relying on an object now. A ConfigMap or a finished Job does not serve.
func isServing(object jsondoc.Node) bool {
	status := object.Get("status")
	hasPods := number(status.Get("availableReplicas"), 0) > 0 || number(status.Get("numberAvailable"), 0) > 0
	return hasPods || hasAddress(object) || isTrue(condition(object, "Ready"))
}

func condition(object jsondoc.Node, name string) jsondoc.Node {
	for c := range object.At("status", "conditions").Children {
		if c.Get("type").Text() == name {
			return c
		}
	}
	return jsondoc.Node{}
}

func isTrue(condition jsondoc.Node) bool { return condition.Get("status").Is(`"True"`) }

func reasonOf(condition jsondoc.Node, otherwise string) string {
	return cmp.Or(condition.Get("reason").Text(), otherwise)
}

// isStale reports whether an observedGeneration is older than the generation of the object.
func isStale(object, observed jsondoc.Node) bool {
	return number(observed, 0) < number(object.At("metadata", "generation"), 0)
}

func number(n jsondoc.Node, otherwise int64) int64 {
	if n.Kind() != jsondoc.Number {
		return otherwise
	}
	value, _ := strconv.ParseInt(string(n.Raw()), 10, 64) // a fraction counts as 0
	return value
}
