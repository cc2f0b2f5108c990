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
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/integration/internal/controlplane"
	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/integration/operator"
)

var (
	owners   = flag.Int("owners", 2000, "how many Sites there are")
	chart    = flag.String("chart", "", "the file to draw the chart in")
	profiles = flag.String("profiles", "", "a folder for each operator's CPU and heap profile")
)

var (
	ways   = []string{"objectmatcher", "no managedFields", "SkipNoOps", "server-side apply", "CreateOrUpdate"}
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
			c, access := clusterWithSites(b)
			operate := func(flags ...string) []byte { return runOperator(b, program, access, append(flags, "-way", way)) }
			for _, afterwards := range []func(*testing.B, client.Client){completeJobs, runSets, requireReady} {
				operate("-once")
				afterwards(b, c)
			}
			var measured []cost
			require.NoError(b, json.Unmarshal(operate("-profiles", *profiles), &measured))
			costs[way] = measured
			b.Logf("%s: %+v", way, costs[way])
		})
	}
	if *chart != "" && !b.Failed() {
		require.NoError(b, os.WriteFile(*chart, draw(costs), 0o644))
	}
}

// clusterWithSites returns a client of a new control plane, and what the operator needs to reach that.
func clusterWithSites(b *testing.B) (client.Client, []byte) {
	config, scheme := controlplane.Start(b), kinds.NewScheme()
	operator.AddToScheme(scheme)
	c, err := client.New(config, client.Options{Scheme: scheme})
	require.NoError(b, err)
	crd := new(unstructured.Unstructured)
	require.NoError(b, yaml.Unmarshal([]byte(operator.CRD), crd))
	require.NoError(b, c.Create(b.Context(), crd))
	require.Eventually(b, func() bool { return c.List(b.Context(), new(operator.SiteList)) == nil }, time.Minute, 100*time.Millisecond)
	for i := range *owners {
		name := metav1.ObjectMeta{Namespace: fmt.Sprint("team-", i/100), Name: fmt.Sprint("site-", i)}
		if i%100 == 0 {
			require.NoError(b, c.Create(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name.Namespace}}))
		}
		require.NoError(b, c.Create(b.Context(), &operator.Site{ObjectMeta: name, Spec: operator.SiteSpec{Image: "shop:1", Host: "example.com"}}))
	}
	access, err := json.Marshal(map[string]any{"Host": config.Host, "Token": config.BearerToken, "CA": config.CAData, "ServerName": config.ServerName})
	require.NoError(b, err)
	return c, access
}

func completeJobs(b *testing.B, c client.Client) {
	var jobs batchv1.JobList
	require.NoError(b, c.List(b.Context(), &jobs))
	for _, job := range jobs.Items {
		job.Status = batchv1.JobStatus{StartTime: &job.CreationTimestamp, CompletionTime: &job.CreationTimestamp, Conditions: []batchv1.JobCondition{
			{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
		}}
		require.NoError(b, c.Status().Update(b.Context(), &job))
	}
}

// runSets gives each StatefulSet its claim, and the status of one ready pod.
func runSets(b *testing.B, c client.Client) {
	var sets appsv1.StatefulSetList
	require.NoError(b, c.List(b.Context(), &sets))
	for _, set := range sets.Items {
		require.NoError(b, c.Create(b.Context(), &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: "data-" + set.Name + "-0", Labels: set.Spec.Selector.MatchLabels},
			Spec:       set.Spec.VolumeClaimTemplates[0].Spec,
		}))
		set.Status = appsv1.StatefulSetStatus{ObservedGeneration: set.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
		require.NoError(b, c.Status().Update(b.Context(), &set))
	}
}

// requireReady makes sure that the operator that is measured goes through all its steps.
func requireReady(b *testing.B, c client.Client) {
	var sites operator.SiteList
	require.NoError(b, c.List(b.Context(), &sites))
	for _, site := range sites.Items {
		require.True(b, meta.IsStatusConditionTrue(site.Status.Conditions, "Ready"), "%s: %v", site.Name, site.Status)
	}
}

func runOperator(b *testing.B, program string, access []byte, flags []string) []byte {
	command := exec.Command(program, flags...)
	command.Stdin, command.Stderr = bytes.NewReader(access), os.Stderr
	output, err := command.Output()
	require.NoError(b, err)
	return output
}
