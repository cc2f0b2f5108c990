package server

import (
	"errors"
	"fmt"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// These parts of TestChildren are about what a pass shows: its results, its events and a preview.

// outline gives the action, kind and name of each result.
func outline(report apply.Report) (lines []string) {
	for _, result := range report.Results {
		lines = append(lines, fmt.Sprintf("%s %s %s", result.Action, result.Ref.Kind, result.Ref.Name))
	}
	return lines
}

func (f *family) testResults() {
	far, settings := called("far", named(f.t, mapKind, f.namespace(f.t), "")), f.child(mapKind, "data: {a: two}")
	f.must(naming(far, f.settings("old"), f.child(mapKind, "data: {a: one}")))
	report, err := f.run(naming(settings, f.child(serviceKind, "spec: {ports: [{port: 99999}]}")))
	require.True(f.t, apierrors.IsInvalid(err), "%v", err)
	require.Equal(f.t, []string{"patched ConfigMap app", " Service app"}, outline(report))
	require.Equal(f.t, "one", at(report.Results[0].Before, "/data/a"))
	require.True(f.t, apierrors.IsInvalid(report.Results[1].NotReady))

	verdicts := map[string]error{"Progressing": apply.Waiting("no quorum"), "Failed": errors.New("no quorum")}
	for reason, verdict := range verdicts {
		f.children.Health = func(client.Object, error) error { return verdict }
		report = f.must(naming(settings))
		require.Equal(f.t, reason, report.Ready.Reason)
		require.Contains(f.t, report.Ready.Message, "no quorum")
		require.ErrorIs(f.t, report.Results[0].NotReady, verdict)
		require.Len(f.t, report.Results, 1, "nothing is pruned")
	}
	f.children.Health = nil
	want := []string{"unchanged ConfigMap app", "pruned ConfigMap old", "pruned ConfigMap far"}
	require.Equal(f.t, want, outline(f.must(naming(settings))))
}

func (f *family) testEvents() {
	version := func(value string) []client.Object {
		const pods = `template: {spec: {restartPolicy: Never,
			containers: [{name: a, image: a, args: [%s], env: [{name: P, value: %[1]s}]}]}}`
		return []client.Object{
			f.child(mapKind, "data: {key: "+value+"}"), f.child(secretKind, "stringData: {key: "+value+"}"),
			f.child(jobKind, "spec: {"+fmt.Sprintf(pods, value)+"}"),
		}
	}
	f.must(naming(version("hunter1")...))
	require.Len(f.t, f.recorded(), 1)
	invalid := f.child(serviceKind, "spec: {ports: [{port: 80}], selector: {a: 'hunter 3'}}")
	report, err := f.run(naming(append(version("hunter2"), invalid)...))
	require.ErrorIs(f.t, err, apply.ErrImmutable)
	require.NotContains(f.t, fmt.Sprintf("%+v", report.Results[1]), "hunter")
	events := f.recorded()
	require.Len(f.t, events, 3)
	require.Regexp(f.t, "^Normal Patched .*ConfigMap .*data.key; .*Secret .*data.key", events[0])
	require.Regexp(f.t, `^Warning Refused .*spec.template \(FieldValueInvalid\)`, events[1])
	require.Regexp(f.t, `^Warning Refused .*spec.selector \(FieldValueInvalid\)`, events[2])

	job := version("hunter2")[2]
	eventually(f.t, "the new Job", func() bool { return f.must(recreating(job)).Results[0].Object != nil })
	require.NotContains(f.t, fmt.Sprint(events, f.recorded()), "hunter")
}

// preview makes a pass on a dry-run client, and requires that it leaves no trace.
func (f *family) preview(name func(*apply.Pass) (bool, error)) apply.Report {
	f.t.Helper()
	previewer := *f
	previewer.restart(client.NewDryRunClient(f.Client))
	f.recorded()
	before := f.read(f.t, f.owner)
	report := previewer.must(name)
	require.Equal(f.t, before, previewer.owner)
	require.Equal(f.t, before, f.read(f.t, f.owner))
	require.Empty(f.t, f.recorded())
	return report
}

func (f *family) testPassPreview() {
	web := func(image string) client.Object {
		return f.child("apps/v1, kind: Deployment", runningImage("{matchLabels: {a: a}}", image))
	}
	old, far := []client.Object{web("one"), f.settings("old"), f.clusterRole("old")}, f.clusterRole("new")
	require.Len(f.t, f.preview(naming(old...)).Results, 3)
	require.Empty(f.t, f.witnesses())
	f.until("Ready", naming(old...))
	require.Equal(f.t, metav1.ConditionTrue, f.preview(naming(old...)).Ready.Status)

	report := f.preview(func(pass *apply.Pass) (bool, error) {
		if _, ready := pass.Apply(ctx, web("two")); !ready {
			return false, nil
		}
		return naming(far)(pass)
	})
	require.Equal(f.t, "Preview", report.Ready.Reason)
	require.Equal(f.t, []string{
		"patched Deployment app", "created ClusterRole " + far.GetName(),
		"pruned ConfigMap old", "pruned ClusterRole " + old[2].GetName(),
	}, outline(report))
	require.True(f.t, report.Results[0].RestartsPods)
	require.Len(f.t, f.preview(naming()).Results, 3)
	f.requireExist(true, old...)
	f.requireExist(false, far)
	require.Len(f.t, f.witnesses(), 1)

	kept := f.child(mapKind, "data: {a: two}")
	f.must(naming(f.child(mapKind, "data: {a: one}")))
	f.annotate(kept, keepMark, "true")
	require.Equal(f.t, "two", at(f.preview(naming(kept)).Results[0].Object, "/data/a"))
}

func (f *family) testPreviewedNeeds() {
	f.children.Kinds = []client.Object{&corev1.ConfigMap{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}}
	more := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.owner.Namespace + "-more"}}
	require.Len(f.t, f.preview(naming(more, named(f.t, mapKind, more.Name, ""))).Results, 2)

	// Unless the caller may bind any role, the server looks a binding's role up.
	const rights = `{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings],
		verbs: [get, list, create, patch, delete]}`
	limited := f.clientFor(f.grant(f.owner.Namespace, basicRights, rights))
	f.restart(client.NewDryRunClient(limited))
	const rbac = "rbac.authorization.k8s.io/v1, kind: "
	report := f.must(naming(f.child(rbac+"Role", ""), f.child(rbac+"RoleBinding", "roleRef: {kind: Role, name: app}")))
	require.Equal(f.t, []string{"created Role app", "created RoleBinding app"}, outline(report))
}
