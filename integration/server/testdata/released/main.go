// Released makes one call of the library. TestTheLastRelease builds it inside a copy of that release.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func main() {
	var call struct {
		Host, Token string
		TLS         rest.TLSClientConfig
		Desired     *unstructured.Unstructured
	}
	check(json.NewDecoder(os.Stdin).Decode(&call))
	c, err := client.New(&rest.Config{Host: call.Host, BearerToken: call.Token, TLSClientConfig: call.TLS}, client.Options{})
	check(err)
	applier, err := apply.NewWithConfig(c, apply.Config{FieldManager: "operator"}, patch.WithAnnotator(patch.NewCompactAnnotator(patch.LastAppliedConfig)))
	check(err)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	result, err := applier.Recreate(ctx, call.Desired)
	if err != nil {
		fmt.Print(err)
	}
	fmt.Print(result.Action)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
