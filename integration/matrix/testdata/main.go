// This is the program of a user's module. It uses every public package, and prints
// a template's hash as the library gives it and as encoding/json would.
package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	_ "github.com/objectmatcher/objectmatcher/canonical"
	"github.com/objectmatcher/objectmatcher/hash"
	_ "github.com/objectmatcher/objectmatcher/matcher"
	_ "github.com/objectmatcher/objectmatcher/matcher/revision"
	_ "github.com/objectmatcher/objectmatcher/matcher/rollout"
	_ "github.com/objectmatcher/objectmatcher/patch"
	_ "github.com/objectmatcher/objectmatcher/patch/apply"
)

func main() {
	template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1.0"}}}}
	text, err := json.Marshal(template)
	if err != nil {
		log.Fatal(err)
	}
	digest := sha256.Sum256(text)
	fmt.Printf("%s %x\n", hash.ComputePodTemplateHash(template, nil), digest[:5])
}
