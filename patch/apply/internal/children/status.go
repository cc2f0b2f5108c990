package children

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
)

// This file reads the parts of an object's status that the rules on readiness share.

// essentials leaves out of a built-in Go type what no rule reads, since encoding it all would take a twelfth of an
// idle pass. It returns nil for a type without a status.
func essentials(obj metav1.Object) any {
	value := reflect.Indirect(reflect.ValueOf(obj))
	if !strings.HasPrefix(value.Type().PkgPath(), "k8s.io/api/") {
		return obj
	}
	status := value.FieldByName("Status")
	if !status.IsValid() {
		return nil
	}
	var kept struct {
		Metadata struct {
			Generation int64 `json:"generation"`
		} `json:"metadata"`
		Spec struct {
			Replicas *int32 `json:"replicas,omitempty"`
		} `json:"spec"`
		Status any `json:"status"`
	}
	kept.Metadata.Generation, kept.Status = obj.GetGeneration(), status.Addr().Interface()
	switch workload := obj.(type) {
	case *appsv1.Deployment:
		kept.Spec.Replicas = workload.Spec.Replicas
	case *appsv1.StatefulSet:
		kept.Spec.Replicas = workload.Spec.Replicas
	}
	return &kept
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

func isBehind(object, observed jsondoc.Node) bool {
	return number(observed, 0) < number(object.At("metadata", "generation"), 0)
}

func number(n jsondoc.Node, otherwise int64) int64 {
	if n.Kind() != jsondoc.Number {
		return otherwise
	}
	value, _ := strconv.ParseInt(string(n.Raw()), 10, 64) // a fraction counts as 0
	return value
}
