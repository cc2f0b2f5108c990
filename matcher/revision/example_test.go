package revision_test

import (
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/objectmatcher/objectmatcher/matcher/revision"
)

func Example() {
	h := history()
	var stored []*appsv1.ControllerRevision
	for _, image := range []string{"db:1", "db:2", "db:1"} {
		current, err := revision.Find(h, specOf(image), stored)
		if err == nil && current == nil {
			current, err = revision.New(h, specOf(image), stored)
			stored = append(stored, current)
		}
		if err != nil {
			log.Fatal(err)
		}
		current, rolledBack := revision.Sync(h, current, stored)
		h.InUse = []string{current.Name}
		fmt.Println(image, "is revision", current.Revision, rolledBack, "with", len(revision.Prune(h, stored, 0)), "to delete")
	}
	// Output:
	// db:1 is revision 1 false with 0 to delete
	// db:2 is revision 2 false with 1 to delete
	// db:1 is revision 3 true with 1 to delete
}
