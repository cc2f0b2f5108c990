// Package scale measures the example operator with many owners on a real server. `make scale` runs it.
package scale

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/integration/internal/controlplane"
	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/integration/operator"
)

var (
	owners = flag.Int("owners", 2000, "how many Sites there are")
	chart  = flag.String("chart", "", "the file to draw the chart in")
)

var (
	ways   = []string{"objectmatcher", "server-side apply", "CreateOrUpdate"}
	phases = []string{"Cold start", "Full resync"}
)

type cost struct{ Requests, CPUSeconds, PeakMiB float64 }

func BenchmarkScale(b *testing.B) {
	program := filepath.Join(b.TempDir(), "operator")
	output, err := exec.Command("go", "build", "-o", program, "./operator").CombinedOutput()
	require.NoError(b, err, "%s", output)
	costs := map[string][]cost{}
	for _, way := range ways {
		b.Run(way, func(b *testing.B) {
			access := clusterWithSites(b)
			runOperator(b, program, way, access) // the operator's first life, which creates everything
			costs[way] = runOperator(b, program, way, access)
			b.Logf("%s: %+v", way, costs[way])
		})
	}
	if *chart != "" && !b.Failed() {
		require.NoError(b, os.WriteFile(*chart, draw(costs), 0o644))
	}
}

// clusterWithSites returns what the operator needs to reach a new control plane.
func clusterWithSites(b *testing.B) []byte {
	config, scheme := controlplane.Start(b), kinds.NewScheme()
	operator.AddToScheme(scheme)
	c, err := client.New(config, client.Options{Scheme: scheme})
	require.NoError(b, err)
	crd := new(unstructured.Unstructured)
	require.NoError(b, yaml.Unmarshal([]byte(operator.CRD), crd))
	require.NoError(b, c.Create(b.Context(), crd))
	require.Eventually(b, func() bool { return c.List(b.Context(), new(operator.SiteList)) == nil }, time.Minute, 100*time.Millisecond)
	for i := range *owners {
		meta := metav1.ObjectMeta{Namespace: fmt.Sprint("team-", i/100), Name: fmt.Sprint("site-", i)}
		if i%100 == 0 {
			require.NoError(b, c.Create(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: meta.Namespace}}))
		}
		require.NoError(b, c.Create(b.Context(), &operator.Site{ObjectMeta: meta, Spec: operator.SiteSpec{Image: "shop:1", Host: "example.com"}}))
	}
	access, err := json.Marshal(map[string]any{"Host": config.Host, "Token": config.BearerToken, "CA": config.CAData, "ServerName": config.ServerName})
	require.NoError(b, err)
	return access
}

func runOperator(b *testing.B, program, way string, access []byte) []cost {
	command := exec.Command(program, "-way", way)
	command.Stdin, command.Stderr = bytes.NewReader(access), os.Stderr
	output, err := command.Output()
	require.NoError(b, err)
	costs, decoder := make([]cost, len(phases)), json.NewDecoder(bytes.NewReader(output))
	for i := range costs {
		require.NoError(b, decoder.Decode(&costs[i]))
	}
	return costs
}
