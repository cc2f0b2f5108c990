// This is an operator that imports neither library, and has the older one only through a dependency.
package main

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"example.com/tools"
)

func main() {
	current := &corev1.ConfigMap{Data: map[string]string{"mode": "safe"}}
	desired := &corev1.ConfigMap{Data: map[string]string{"mode": "fast"}}
	result, err := tools.Compare(current, desired)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(result.Patch))
}
