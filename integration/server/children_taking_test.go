package server

import (
	"fmt"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/objectmatcher/objectmatcher/patch"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

// These parts of TestChildren are about objects that exist before the operator names them.

func (f *family) testOwnership() {
	namesake := f.newFamily(f.t) // whose Site has the same name
	users, theirs, theirRole := f.settings("users"), namesake.settings("theirs"), namesake.clusterRole("theirs")
	f.createAnnotatedOrFail(users)
	namesake.until("Ready", naming(theirs, theirRole))
	f.children.Adopt = func(_, live client.Object) bool { return live.GetLabels()["adopt"] == "yes" }
	for _, obj := range []client.Object{users, theirs, theirRole} {
		before := f.read(f.t, obj)
		report, err := f.run(naming(obj))
		require.ErrorIs(f.t, err, apply.ErrOwned)
		require.Contains(f.t, report.Ready.Message, obj.GetName()+" (it belongs to another owner)")
		require.Equal(f.t, before, f.read(f.t, obj))
		require.Empty(f.t, f.read(f.t, f.owner).GetFinalizers())
	}
	f.mergePatch(f.t, users, "", `{"metadata":{"labels":{"adopt":"yes"}}}`)
	f.until("Ready", naming(users))
	require.True(f.t, metav1.IsControlledBy(f.read(f.t, users), f.owner))
}

func (f *family) testStranger() {
	theirs := &corev1.Secret{ObjectMeta: f.near("login"), StringData: map[string]string{"p": "theirs"}}
	require.NoError(f.t, f.Create(ctx, theirs.DeepCopy(), client.FieldOwner("kubectl")))
	ours := &corev1.Secret{ObjectMeta: f.near("login"), StringData: map[string]string{"p": "ours"}}
	before := f.read(f.t, theirs)
	_, err := f.children.Applier.Apply(ctx, f.owned(ours))
	require.ErrorIs(f.t, err, apply.ErrOwned)
	ours.Type = "example.com/other"
	_, err = f.children.Applier.Recreate(ctx, ours)
	require.ErrorIs(f.t, err, apply.ErrOwned)
	require.Equal(f.t, before, f.read(f.t, theirs))

	_, err = f.applierWith(f.t, apply.Config{}, patch.WithTakeover("kubectl")).Apply(ctx, f.owned(theirs))
	require.NoError(f.t, err)
	earlier := f.child(mapKind, "data: {a: a}")
	require.NoError(f.t, f.Create(ctx, earlier.DeepCopy()))
	_, err = f.applierWith(f.t, apply.Config{FieldManager: "tests"}).Apply(ctx, f.owned(earlier))
	require.NoError(f.t, err, "this program made it")
}

// copied stores a copy of an object under another name, as a backup tool or an admin would.
func (f *family) copied(original client.Object, namespace, name string) client.Object {
	duplicate := f.read(f.t, original)
	duplicate.SetNamespace(namespace)
	duplicate.SetName(name)
	duplicate.SetResourceVersion("")
	require.NoError(f.t, f.Create(ctx, duplicate))
	return duplicate
}

func (f *family) testRestore() {
	password := func(of *family, value string) client.Object {
		return &corev1.Secret{ObjectMeta: of.near("password"), StringData: map[string]string{"p": value}}
	}
	once, restored := patch.SetOnce("stringData.p"), f.newFamily(f.t)
	f.must(namingWith(password(f, "first"), once))
	saved := f.copied(password(f, ""), restored.owner.Namespace, "password")
	_, err := restored.run(namingWith(password(restored, "second"), once))
	require.ErrorContains(f.t, err, "Children.Adopt")
	restored.children.Adopt = func(_, _ client.Object) bool { return true }
	restored.must(namingWith(password(restored, "second"), once))
	require.Equal(f.t, "first", string(f.read(f.t, saved).(*corev1.Secret).Data["p"]))

	_, err = restored.run(namingWith(password(f, "third"), once))
	require.ErrorContains(f.t, err, "remove its annotation "+childOf, "the owner of the original lives")
	require.NoError(f.t, f.Delete(ctx, f.owner))
	restored.must(namingWith(password(f, "third"), once))
	require.Equal(f.t, "first", string(f.read(f.t, password(f, "")).(*corev1.Secret).Data["p"]))
}

func (f *family) testRival() {
	appliers := []*apply.Applier{f.children.Applier, f.applierWith(f.t, apply.Config{})}
	var err error
	turn := 0
	eventually(f.t, "one operator to give up", func() bool {
		turn++
		_, err = appliers[turn%2].Apply(ctx, f.child(mapKind, fmt.Sprintf("data: {key%d: a}", turn%2)))
		return err != nil
	})
	require.ErrorIs(f.t, err, apply.ErrOwned)
	require.ErrorContains(f.t, err, "WithAnnotator")
	require.GreaterOrEqual(f.t, turn, 7, "after its first write, each has repaired twice")
}

func (f *family) testMoving() {
	set := named(f.t, setKind, f.owner.Namespace, setWith("data", "1Gi", "replicas: 1"))
	plain := f.settings("plain")
	for _, obj := range []client.Object{set, plain} {
		_, err := f.children.Applier.Apply(ctx, f.owned(obj))
		require.NoError(f.t, err)
	}
	var actions []apply.Action
	name := func(pass *apply.Pass) (bool, error) {
		result, _ := pass.Recreate(ctx, set)
		actions = append(actions, result.Action)
		return true, nil
	}
	f.until("Ready", name)
	f.until("Ready", name)
	require.Equal(f.t, apply.Patched, actions[0])
	require.NotContains(f.t, actions[1:], apply.Patched)
	require.EqualValues(f.t, 1, f.read(f.t, set).GetGeneration(), "so no pod restarts")
	f.requireExist(true, plain)
}

// moveFrom writes objects with other code, and lets passes take them with less in desired.
// It returns two ConfigMaps from which desired has dropped a key.
func (f *family) moveFrom(write func(client.Object)) (settings, kept client.Object) {
	keeping := func(u *unstructured.Unstructured) client.Object {
		u.SetAnnotations(map[string]string{keepMark: "true"})
		return called("kept", u)
	}
	version := func(data, selector, port string) []client.Object {
		service := fmt.Sprintf("spec: {selector: {%s}, ports: [{name: %s}]}", selector, port)
		return []client.Object{
			f.child("apps/v1, kind: Deployment", deploymentWith("a: a", "")),
			f.child(secretKind, "data: {"+data+"}"),
			f.child(serviceKind, service), keeping(f.child(serviceKind, service)),
			f.child(mapKind, "data: {"+data+"}"), keeping(f.child(mapKind, "data: {"+data+"}")),
		}
	}
	old := version("a: YQ==, dropped: YQ==", "a: a, stale: a", "old, port: 80")
	next := version("a: YQ==", "a: a", "new, port: 81")
	restarted := old[0].(*unstructured.Unstructured).Object
	err := unstructured.SetNestedField(restarted, "noon", "spec", "template", "metadata", "annotations", "restarted")
	require.NoError(f.t, err)
	for _, obj := range old {
		write(f.owned(obj))
	}
	template := f.field(old[0], "/spec/template")

	for _, result := range f.must(naming(next...)).Results {
		require.False(f.t, result.RestartsPods)
	}
	require.NotContains(f.t, fmt.Sprint(f.recorded()), "Deployment", "it has only got the marks")
	f.until("Ready", naming(next...))
	require.Empty(f.t, f.recorded())
	require.Equal(f.t, template, f.field(next[0], "/spec/template"))
	require.NotNil(f.t, f.field(next[1], "/data/dropped"))
	for _, service := range next[2:4] {
		require.Equal(f.t, map[string]any{"a": "a"}, f.field(service, "/spec/selector"), service.GetName())
		require.Len(f.t, f.field(service, "/spec/ports"), 1, service.GetName())
	}
	require.Empty(f.t, f.read(f.t, next[5]).GetOwnerReferences())
	return next[4], next[5]
}

func (f *family) testFromServerSideApply() {
	settings, kept := f.moveFrom(func(obj client.Object) {
		configuration := client.ApplyConfigurationFromUnstructured(obj.(*unstructured.Unstructured))
		require.NoError(f.t, f.Apply(ctx, configuration, client.FieldOwner("older")))
	})
	require.Nil(f.t, f.field(settings, "/data/dropped"))
	require.Nil(f.t, f.field(kept, "/data/dropped"))
}

func (f *family) testFromCreateOrUpdate() {
	settings, kept := f.moveFrom(func(obj client.Object) {
		_, err := controllerutil.CreateOrUpdate(ctx, f.Client, obj, func() error { return nil })
		require.NoError(f.t, err)
	})
	require.NotNil(f.t, f.field(settings, "/data/dropped"), "it may have been generated once")
	require.NotNil(f.t, f.field(kept, "/data/dropped"))
}
