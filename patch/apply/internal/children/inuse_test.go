package children

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

func TestWhatAHeldChildStillUses(t *testing.T) {
	const mounting = "volumes: [{configMap: {name: a}}]"
	for _, test := range []struct {
		reason, child, stored, desired string
		inUse                          bool
	}{
		{"the pods still mount it", "ConfigMap/shop/a", mounting, "volumes: [{configMap: {name: b}}]", true},
		{"a variable comes from it", "Secret/shop/a", "containers: [{env: [{valueFrom: {secretKeyRef: {name: a}}}]}]", "", true},
		{"images are pulled with it", "Secret/shop/a", "imagePullSecrets: [{name: a}]", "", true},
		{"the pods run as it", "ServiceAccount/shop/a", "serviceAccountName: a", "", true},
		{"the operator knows that it is mounted, perhaps as optional", "ConfigMap/shop/a", mounting, mounting, false},
		{"another kind has that name", "Secret/shop/a", mounting + ", containers: [{name: a}]", "", false},
		{"no pod reaches into another namespace", "ConfigMap/x/a", mounting, "", false},
		{"a pod starts without a Service", "Service/shop/a", "serviceAccountName: a", "", false},
	} {
		pool := func(spec string) *unstructured.Unstructured {
			obj := new(unstructured.Unstructured)
			require.NoError(t, yaml.Unmarshal([]byte("{kind: Pool, metadata: {namespace: shop}, spec: {"+spec+"}}"), obj))
			return obj
		}
		var p Progress
		p.NoteOptions(Ref{Name: "user"}, pool(test.desired), pool(test.stored))
		child, _ := childAt(t, test.child, "")
		_, isSpared := p.SparedFor(child)
		require.Equal(t, test.inUse, isSpared, test.reason)
		p.Early = []kinds.Kind{child.Kind}
		_, isSpared = p.SparedFor(child)
		require.False(t, isSpared, "PruneEarly waits for nothing")
	}
}
