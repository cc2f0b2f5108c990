// This is an operator that has switched, and hands one of our options to a dependency that has not.
package main

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"example.com/tools"
	"github.com/objectmatcher/objectmatcher/patch"
)

func main() {
	current := &corev1.ConfigMap{Data: map[string]string{"mode": "safe", "ignored": "a"}}
	desired := &corev1.ConfigMap{Data: map[string]string{"mode": "fast", "ignored": "b"}}
	result, err := tools.Compare(current, desired, patch.IgnorePaths("data.ignored"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Changes())
}
