package server

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// runDrift runs the command on an object as kubectl prints it. It returns the exit status, and a line for each change
// and each value that another manager has set.
func runDrift(t *testing.T, command string, live client.Object) (status int, lines string) {
	text, err := yaml.Marshal(live)
	require.NoError(t, err)
	run := exec.Command(command, "drift", "-", "-o", "json")
	run.Stdin = bytes.NewReader(text)
	output, _ := run.Output() // the exit status is returned
	type entry struct{ Path, Manager string }
	var report struct {
		Objects []struct{ Changes, SetByOthers []entry }
	}
	require.NoError(t, json.Unmarshal(output, &report))
	var all []string
	for _, e := range report.Objects[0].Changes {
		all = append(all, "~ "+e.Path+" by "+e.Manager)
	}
	for _, e := range report.Objects[0].SetByOthers {
		all = append(all, "! "+e.Path+" by "+e.Manager)
	}
	return run.ProcessState.ExitCode(), strings.Join(all, "\n")
}

func TestDriftAfterHandEdits(t *testing.T) {
	command := filepath.Join(t.TempDir(), "objectmatcher")
	output, err := exec.Command("go", "build", "-C", "../..", "-o", command, "./cmd/objectmatcher").CombinedOutput()
	require.NoError(t, err, "%s", output)
	c := start(t)
	controllers := &cluster{Client: c.Client, config: rest.CopyConfig(c.config)}
	controllers.config.UserAgent = "kube-controller-manager" // and so their field manager
	controllers.runStatelessControllers(t)
	applier, err := apply.New(c.Client)
	require.NoError(t, err)

	const app = "spec.template.spec.containers[name=app]"
	inPod := func(members string) string { return "{spec: {template: {spec: {" + members + "}}}}" }
	inApp := func(members string) string { return inPod("containers: [{name: app, " + members + "}]") }
	core := func(kind, rest string) *unstructured.Unstructured {
		return object(t, "{apiVersion: v1, kind: %s, metadata: {name: app}, %s}", kind, rest)
	}
	web := workload(t, "any", "app:1", "env: [{name: MODE, value: safe}]")
	secret := core("Secret", "stringData: {password: ours, user: ours}")
	service := core("Service", "spec: {selector: {app: app}, ports: [{name: web, port: 80}]}")
	for _, row := range []struct {
		incident string
		desired  *unstructured.Unstructured
		// edits are strategic merge patches, which is what kubectl edit, set and patch send.
		edits       []string
		subresource string
		want        string
	}{
		{incident: "none", desired: web},
		{incident: "none", desired: secret},
		{incident: "none", desired: service},
		{incident: "scaled", desired: web, edits: []string{"{spec: {replicas: 3}}"}, subresource: "scale"},
		{incident: "an image", desired: web, edits: []string{inApp("image: debug")}, want: "~ " + app + ".image"},
		{incident: "a command", desired: web, edits: []string{inApp("command: [sleep, 1h]")}, want: "! " + app + ".command"},
		{
			incident: "a variable", desired: web, edits: []string{inApp("env: [{name: DEBUG, value: all}]")},
			want: "! " + app + ".env[name=DEBUG]",
		},
		{incident: "paused", desired: web, edits: []string{"{spec: {paused: true}}"}, want: "! spec.paused"},
		{
			incident: "a container", desired: web, edits: []string{inPod("containers: [{name: shell, image: shell}]")},
			want: "! spec.template.spec.containers[name=shell]",
		},
		{
			incident: "privileges", desired: web, edits: []string{inApp("securityContext: {privileged: true}")},
			want: "! " + app + ".securityContext.privileged",
		},
		{
			incident: "an edit that was half undone", desired: web,
			edits: []string{inApp("image: debug, args: [-v]"), inApp(`image: "app:1"`)}, want: "! " + app + ".args",
		},
		{incident: "a password", desired: secret, edits: []string{"{data: {password: dGhlaXJz}}"}, want: "! data.password"},
		{incident: "a plain password", desired: secret, edits: []string{"{stringData: {password: theirs}}"}, want: "! data.password"},
		{incident: "a selector", desired: service, edits: []string{"{spec: {selector: {track: old}}}"}, want: "! spec.selector.track"},
		{incident: "exposed", desired: service, edits: []string{"{spec: {type: NodePort}}"}, want: "! spec.type"},
	} {
		for _, writer := range []string{"Apply", "Create"} {
			desired := row.desired.DeepCopy()
			desired.SetNamespace(c.namespace(t))
			if writer == "Apply" {
				_, err = applier.Apply(ctx, desired)
			} else {
				_, err = c.createAnnotated(t, desired)
			}
			require.NoError(t, err)
			if desired.GetKind() == "Deployment" {
				eventually(t, "the controller's annotation", func() bool {
					return c.read(t, desired).GetAnnotations()["deployment.kubernetes.io/revision"] != ""
				})
			}
			for _, edit := range row.edits {
				body, err := yaml.YAMLToJSON([]byte(edit))
				require.NoError(t, err)
				require.NoError(t, c.SubResource(row.subresource).Patch(ctx, desired.DeepCopy(),
					client.RawPatch(types.StrategicMergePatchType, body), client.FieldOwner("kubectl-edit")))
			}
			status, lines := runDrift(t, command, c.read(t, desired))
			assert.Equal(t, row.want, strings.TrimSuffix(lines, " by kubectl-edit"), "%s after %s", row.incident, writer)
			assert.Equal(t, strings.Count(row.want, "~"), status, "only a change counts: %s", row.incident)
		}
	}
}
