package apply_test

import (
	"context"
	"fmt"
	"log"

	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

func Example() {
	applier, err := apply.New(fake.NewClientBuilder().Build()) // in an operator, the manager's client
	if err != nil {
		log.Fatal(err)
	}
	for _, value := range []string{"one", "one", "two"} {
		result, err := applier.Apply(context.Background(), configMap("settings", value))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Action, result.Changes)
	}
	// Output:
	// created []
	// unchanged []
	// patched [data.key: "one" -> "two"]
}
