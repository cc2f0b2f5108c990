package children

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func TestWhatAChildSpares(t *testing.T) {
	leftovers := map[string]string{
		"settings": "kind: ConfigMap",
		"role":     "apiVersion: rbac.authorization.k8s.io/v1, kind: Role",
		"done":     "apiVersion: batch/v1, kind: Job, status: {conditions: [{type: Complete, status: 'True'}]}",
		"web":      "apiVersion: apps/v1, kind: Deployment, status: {availableReplicas: 1}",
		"database": "apiVersion: a.b/v1, kind: Database, status: {conditions: [{type: Ready, status: 'True'}]}",
		"balancer": "kind: Service, status: {loadBalancer: {ingress: [{ip: a}]}}",
		"ingress":  "apiVersion: networking.k8s.io/v1, kind: Ingress, status: {loadBalancer: {ingress: [{ip: a}]}}",
	}
	for _, test := range []struct {
		reason      string
		spares      Spares
		olderBy     time.Duration
		found, stay string
	}{
		{"a child that works", 0, time.Hour, "settings web balancer", ""},
		{"old pods mount old configuration, but keep no access open", All, 0, "settings role done", "settings done"},
		{"a running Job may mount it", UsedByPods, 0, "settings web", "settings"},
		{"the old balancer stays, and so all that is behind it", Addressed, 0, "settings web balancer role", "settings web balancer"},
		{"with no old address there is nothing to lose", Addressed, 0, "settings web", ""},
		{"PruneEarly waits for nothing", Addressed, 0, "settings ingress", ""},
		{"an older workload may be the predecessor", OlderServing, 31 * time.Second, "settings web", "settings web"},
		{"so may an older custom resource", OlderServing, time.Hour, "database", "database"},
		{"one of the same age is not", OlderServing, 30 * time.Second, "settings web", ""},
		{"a ConfigMap and a finished Job do not serve", OlderServing, time.Hour, "settings done", ""},
	} {
		p, sake, created := Progress{Early: []kinds.Kind{kinds.Ingress}}, Ref{Name: "new"}, time.Unix(1e9, 0)
		p.NoteSparer(sake, &metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created.Add(test.olderBy))}, test.spares)
		var found []Ref
		for _, name := range strings.Fields(test.found) {
			obj := new(unstructured.Unstructured)
			require.NoError(t, yaml.Unmarshal([]byte("{"+leftovers[name]+"}"), obj))
			obj.SetCreationTimestamp(metav1.NewTime(created))
			child := Ref{Kind: obj.GroupVersionKind().GroupKind(), Name: name}
			p.NoteLeftover(child, obj)
			found = append(found, child)
		}
		var stay []string
		for _, child := range found {
			if forSake, isSpared := p.SparedFor(child); isSpared {
				require.Equal(t, sake, forSake)
				stay = append(stay, child.Name)
			}
		}
		require.Equal(t, test.stay, strings.Join(stay, " "), test.reason)
	}
}
