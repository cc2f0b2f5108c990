package server

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// These parts of TestChildren follow the table of readiness. An APIService is left out, since the server would dial it.

func (f *family) testRollout() {
	version := func(name, account string) []client.Object {
		web := object(f.t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
			spec: {replicas: 2, progressDeadlineSeconds: 2,
			selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {serviceAccountName: %s,
			containers: [{name: web, image: web, envFrom: [{configMapRef: {name: %s}}]}]}}}}`, account, name)
		return []client.Object{f.settings(name), &rbacv1.Role{ObjectMeta: f.near(name)}, f.clusterRole(name), web}
	}
	old := version("one", "default")
	f.until("Ready", naming(old...))

	f.until("Ready", func(pass *apply.Pass) (bool, error) {
		pass.Apply(ctx, version("held", "default")[3], patch.IgnorePaths("spec.template"))
		return naming(old[1:3]...)(pass)
	})
	f.requireExist(true, old[0])

	message := f.until("Failed", naming(version("two", "missing")...))
	require.Equal(f.t, fmt.Sprintf("A child has failed. Not ready: Deployment %[1]s/web (ProgressDeadlineExceeded). "+
		"Waiting to be pruned: ConfigMap %[1]s/one.", f.owner.Namespace), message)
	f.requireExist(true, old[0])
	f.requireExist(false, old[1], old[2])

	f.until("Ready", naming(version("two", "default")...))
	f.requireExist(false, old[0])
	var pods corev1.PodList
	require.NoError(f.t, f.List(ctx, &pods, client.InNamespace(f.owner.Namespace)))
	for _, pod := range pods.Items {
		require.Equal(f.t, "two", pod.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name)
	}
}

func (f *family) testJob() {
	set := named(f.t, setKind, f.owner.Namespace, setWith("data", "1Gi", "replicas: 1"))
	f.until("Ready", naming(set))
	migrating := func(image string) func(*apply.Pass) (bool, error) {
		return func(pass *apply.Pass) (bool, error) {
			migration := f.child(jobKind, "spec: {backoffLimit: 0, "+fmt.Sprintf(podOf, "Never", image)+"}")
			if _, done := pass.Recreate(ctx, migration); done {
				pass.Recreate(ctx, set)
			}
			return true, nil // wrongly, while the Job runs
		}
	}
	endPod := func(image string, phase corev1.PodPhase) {
		eventually(f.t, "the Job's pod", func() bool {
			var pods corev1.PodList
			running := client.MatchingFields{"status.phase": "Running"}
			require.NoError(f.t, f.List(ctx, &pods, client.InNamespace(f.owner.Namespace), running))
			for _, pod := range pods.Items {
				if pod.Spec.Containers[0].Image == image {
					f.mergePatch(f.t, &pod, "status", `{"status":{"phase":%q}}`, phase)
					return true
				}
			}
			return false
		})
	}
	uid := f.read(f.t, set).GetUID()
	require.Contains(f.t, f.until("Progressing", migrating("broken")), "Waiting to be pruned: StatefulSet")
	endPod("broken", corev1.PodFailed)
	require.Contains(f.t, f.until("Failed", migrating("broken")), "(BackoffLimitExceeded)")
	f.until("Progressing", migrating("fixed"))
	endPod("fixed", corev1.PodSucceeded)
	f.until("Ready", migrating("fixed"))
	require.Equal(f.t, uid, f.read(f.t, set).GetUID())
}

// runningImage is the body of a workload with one pod.
func runningImage(selector, image string) string {
	return fmt.Sprintf("spec: {selector: %s, %s}", selector, fmt.Sprintf(podOf, "Always", image))
}

func (f *family) testUnreadySuccessors() {
	for kind, selector := range map[string]string{
		"apps/v1, kind: ReplicaSet":       "{matchLabels: {a: a}}",
		"v1, kind: ReplicationController": "{a: a}",
	} {
		f := f.newFamily(f.t)
		old := called("old", f.child(kind, runningImage(selector, "app")))
		f.children.Kinds = []client.Object{old}
		f.until("Ready", naming(old))
		broken := called("broken", f.child(kind, runningImage(selector, "missing")))
		eventually(f.t, "the pod that never starts", func() bool {
			return strings.Contains(f.until("Progressing", naming(broken)), "(waiting for its pods)")
		})
		f.requireExist(true, old)
		f.until("Ready", naming(f.child(kind, runningImage(selector, "app"))))
		f.requireExist(false, old, broken)
	}
}

func (f *family) testLostClaim() {
	claim, old := f.child(claimKind, claimWith("1Gi", "")), f.settings("old")
	claim.SetLabels(map[string]string{"unbound": "yes"})
	require.Equal(f.t, "Ready", f.must(naming(claim, old)).Ready.Reason)
	f.mergePatch(f.t, claim, "status", `{"status":{"phase":"Lost"}}`)
	require.Equal(f.t, "Failed", f.must(naming(claim)).Ready.Reason)
	f.requireExist(true, old)
}

// monitors returns a CRD in a group of this family's own, and the kind of its first version.
func (f *family) monitors(versions ...string) (crd *unstructured.Unstructured, kind string) {
	group := f.owner.Namespace + ".example.com"
	crd = object(f.t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: monitors.%s}, spec: {group: %[1]s, scope: Namespaced, names: {kind: Monitor, plural: monitors},
		versions: [%s]}}`, group, strings.Join(versions, ","))
	return crd, fmt.Sprintf("%s/%s, kind: Monitor", group, at(crd, "/spec/versions/0/name"))
}

const (
	openSchema = `"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}`
	openV1     = `{"name": "v1", "served": true, "storage": true, "subresources": {"status": {}}, ` + openSchema + `}`
)

// installMonitors makes a custom kind one of the operator's.
func (f *family) installMonitors(versions ...string) (crd *unstructured.Unstructured, kind string) {
	crd, kind = f.monitors(versions...)
	f.setUp(f.t, crd)
	f.children.Kinds = append(f.children.Kinds, f.child(kind, ""))
	return crd, kind
}

func (f *family) testConditions() {
	_, kind := f.installMonitors(openV1)
	monitor, old := f.child(kind, ""), f.settings("old")
	is := func(name, status string) string { return fmt.Sprintf(`{"type":%q,"status":%q}`, name, status) }
	for _, row := range []struct {
		observed         int
		conditions, want string
	}{
		{-1, is("Ready", "True"), "Progressing"},
		{0, is("Ready", "True"), "Ready"},
		{1, is("Ready", "True") + "," + is("Stalled", "True"), "Failed"},
		{1, is("Ready", "False") + "," + is("Available", "True"), "Progressing"},
		{1, is("Available", "True") + "," + is("Programmed", "False"), "Ready"},
		{1, is("Programmed", "False"), "Progressing"},
		{1, is("Reconciling", "True"), "Progressing"},
		{1, is("Other", "False"), "Ready"},
	} {
		f.must(naming(monitor, old))
		f.mergePatch(f.t, monitor, "status", `{"status":{"observedGeneration":%d,"conditions":[%s]}}`,
			row.observed, row.conditions)
		require.Equal(f.t, row.want, f.must(naming(monitor)).Ready.Reason, row)
		f.requireExist(row.want != "Ready", old)
	}
}

func (f *family) testBalancers() {
	for kind, body := range map[string]string{
		serviceKind:                           "spec: {type: LoadBalancer, ports: [{port: 80}]}",
		"networking.k8s.io/v1, kind: Ingress": "spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}",
	} {
		f := f.newFamily(f.t)
		old, next, behind := called("old", f.child(kind, body)), f.child(kind, body), f.settings("behind")
		f.children.Kinds = []client.Object{old, behind}
		giveAddress := func(balancer client.Object) {
			f.mergePatch(f.t, balancer, "status", `{"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}}`)
		}
		f.must(naming(old, behind))
		giveAddress(old)
		report := f.must(naming(next))
		require.Equal(f.t, "Ready", report.Ready.Reason)
		require.NoError(f.t, report.Results[0].NotReady)
		require.Contains(f.t, report.Ready.Message, "/old (for the sake of "+next.GetKind())
		f.requireExist(true, old, behind)
		giveAddress(next)
		f.must(naming(next))
		f.requireExist(false, old, behind)
	}
}

func (f *family) testOnDelete() {
	set, old := f.child(setKind, setWith("data", "1Gi", "updateStrategy: {type: OnDelete}")), f.settings("old")
	f.until("Ready", naming(set, old))
	require.NoError(f.t, unstructured.SetNestedField(set.Object, "2", "spec", "template", "metadata", "labels", "b"))
	require.Contains(f.t, f.until("Ready", naming(set)), "On hold: StatefulSet")
	require.ErrorIs(f.t, f.must(naming(set)).Results[0].NotReady, apply.ErrPending)
	f.children.Health = func(client.Object, error) error { return nil }
	require.NoError(f.t, f.must(naming(set)).Results[0].NotReady)
	f.requireExist(true, old)

	require.NoError(f.t, f.Delete(ctx, &corev1.Pod{ObjectMeta: f.near("app-0")}))
	eventually(f.t, "the prune", func() bool { return len(f.must(naming(set)).Results) == 2 })
	f.requireExist(false, old)
}

func (f *family) testDaemonSet() {
	// The node has no kubelet, and so is tainted as not ready.
	agent := func(strategy, image string) client.Object {
		return f.child("apps/v1, kind: DaemonSet", fmt.Sprintf(`spec: {updateStrategy: {type: %s},
			selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}},
			spec: {tolerations: [{operator: Exists}], containers: [{name: app, image: %s}]}}}`, strategy, image))
	}
	first, second := f.settings("first"), f.settings("second")
	f.children.Kinds = append(f.children.Kinds, agent("RollingUpdate", "one"))
	f.until("Ready", naming(agent("RollingUpdate", "one"), first))
	require.EqualValues(f.t, 1, f.field(agent("RollingUpdate", "one"), "/status/numberAvailable"))

	eventually(f.t, "the pod that never starts", func() bool {
		return strings.Contains(f.until("Progressing", naming(agent("RollingUpdate", "missing"))), "(waiting for its pods)")
	})
	f.requireExist(true, first)
	f.until("Ready", naming(agent("RollingUpdate", "two"), second))
	f.requireExist(false, first)

	onDelete := agent("OnDelete", "three")
	require.Contains(f.t, f.until("Ready", naming(onDelete)), "On hold: DaemonSet")
	f.requireExist(true, second)
	require.NoError(f.t, f.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(f.owner.Namespace)))
	eventually(f.t, "the prune", func() bool { return len(f.must(naming(onDelete)).Results) == 2 })
	f.requireExist(false, second)
}

func (f *family) testCronJob() {
	nightly := f.child("batch/v1, kind: CronJob", "spec: {schedule: '@daily', jobTemplate: {"+jobWith("app")+"}}")
	mounted, service := f.settings("mounted"), f.child(serviceKind, "spec: {ports: [{port: 80}]}")
	f.children.Kinds = append(f.children.Kinds, nightly)
	f.must(naming(nightly, mounted, service))
	f.mergePatch(f.t, nightly, "status", `{"status":{"active":[{"name":"run"}]}}`)
	require.Equal(f.t, "Ready", f.must(naming(nightly)).Ready.Reason)
	f.requireExist(true, mounted)
	f.requireExist(false, service)
	f.mergePatch(f.t, nightly, "status", `{"status":{"active":null}}`)
	f.must(naming(nightly))
	f.requireExist(false, mounted)
}

// testOlderServing takes half a minute, since only the server sets an object's age.
func (f *family) testOlderServing() {
	_, kind := f.installMonitors(openV1)
	web, silent := f.child("apps/v1, kind: Deployment", deploymentWith("a: a", "")), f.child(kind, "")
	f.until("Ready", naming(web))
	f.until("Ready", naming(web, silent))
	require.GreaterOrEqual(f.t, time.Since(f.read(f.t, silent).GetCreationTimestamp().Time), 30*time.Second)
	eventually(f.t, "the Deployment to be clearly older", func() bool {
		return time.Since(f.read(f.t, web).GetCreationTimestamp().Time) > 32*time.Second
	})

	standby := f.child(jobKind, "spec: {suspend: true, "+fmt.Sprintf(podOf, "Never", "app")+"}")
	report := f.must(naming(standby))
	require.Equal(f.t, "Ready", report.Ready.Reason)
	require.ErrorIs(f.t, report.Results[0].NotReady, apply.ErrPending)
	f.requireExist(true, web, silent)

	f.children.Health = func(client.Object, error) error { return nil } // in place of another half minute
	require.Contains(f.t, f.must(naming(called("next", silent.DeepCopy()))).Ready.Message, "for the sake of Monitor")
	f.requireExist(true, web)

	f.children.Health = nil
	queued := called("queued", f.child(jobKind, jobWith("app")))
	f.must(naming(web, queued))
	f.mergePatch(f.t, queued, "", `{"spec":{"suspend":true}}`)
	require.Equal(f.t, "Progressing", f.must(naming(queued)).Ready.Reason, "someone else has suspended it")

	other := f.newFamily(f.t)
	_, kind = other.installMonitors(`{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object}}}`)
	f.children.Kinds = append(f.children.Kinds, f.child(kind, ""))
	f.until("Ready", naming(f.child(kind, "")))
	f.requireExist(false, web) // a kind whose schema has no conditions spares nothing
}
