package server

import (
	"context"
	"encoding/json"
	"flag"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/objectmatcher/objectmatcher/integration/internal/kinds"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch/apply"
)

var skipObjects = flag.Int("skip-objects", 15, "how many random objects of each kind TestNoOpsAgreeWithTheFieldManager tries")

// fieldManager is the server's own apply, defaulting and storage for one kind. It does not validate, so any object will do.
type fieldManager struct {
	*managedfields.FieldManager
	gvk runtimeschema.GroupVersionKind
}

func (m fieldManager) apply(live runtime.Object, body map[string]any, manager string) (runtime.Object, error) {
	applied, err := m.Apply(live.DeepCopyObject(), &unstructured.Unstructured{Object: runtime.DeepCopyJSON(body)}, manager, false)
	if err != nil {
		return nil, err
	}
	info, _ := runtime.SerializerInfoForMediaType(legacyscheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	hub := runtimeschema.GroupVersion{Group: m.gvk.Group, Version: runtime.APIVersionInternal}
	storage := legacyscheme.Codecs.CodecForVersions(info.Serializer, info.Serializer, m.gvk.GroupVersion(), hub)
	text, err := runtime.Encode(storage, applied)
	if err == nil {
		applied, err = runtime.Decode(storage, text)
	}
	if err != nil {
		return nil, err
	}
	return legacyscheme.Scheme.ConvertToVersion(applied, m.gvk.GroupVersion())
}

// member is one place in a body.
type member struct {
	parent map[string]any
	key    string
}

// membersOf lists the members in a value. On the way it spells out some of the defaults that our tables claim.
func membersOf(source *randobj.Source, t *schema.Type, value any) (all []member) {
	items, _ := value.([]any)
	for _, item := range items {
		all = append(all, membersOf(source, t.Item(), item)...)
	}
	parent, isObject := value.(map[string]any)
	for _, f := range t.Defaulted {
		if isObject && parent[f.Key] == nil && source.IntN(2) == 0 {
			if value := f.DefaultIn(asNode(parent)); value.Exists() {
				parent[f.Key] = value.Value()
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(parent)) {
		all = append(append(all, member{parent, key}), membersOf(source, t.Field(key).Type, parent[key])...)
	}
	return all
}

// blur drops, nulls or empties a member, and returns a function that undoes that.
func (m member) blur(source *randobj.Source) (undo func()) {
	old := m.parent[m.key]
	zeros := map[reflect.Kind]any{reflect.Map: map[string]any{}, reflect.Slice: []any{}, reflect.String: "", reflect.Bool: false, reflect.Int64: int64(0)}
	if m.parent[m.key] = randobj.Pick(source, nil, zeros[reflect.ValueOf(old).Kind()]); source.IntN(3) == 0 {
		delete(m.parent, m.key)
	}
	return func() { m.parent[m.key] = old }
}

func asNode(value any) jsondoc.Node {
	text, _ := json.Marshal(value) // these are API values
	node, _ := new(jsondoc.Doc).ParseWithNulls(text)
	return node
}

// oneObject is a client whose cache holds one object. It notes a patch, and sends none.
type oneObject struct {
	client.Client
	live    []byte
	patched bool
}

func (c *oneObject) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	return json.Unmarshal(c.live, obj)
}

func (c *oneObject) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	c.patched = true
	return nil
}

var emptyClient = fake.NewClientBuilder().Build()

// isSkipped reports whether a client that has never seen this apply leaves it out.
func isSkipped(t *testing.T, live runtime.Object, body map[string]any) bool {
	inner := &oneObject{Client: emptyClient, live: asNode(live).Raw()}
	request := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(body)}
	c, err := apply.SkipNoOpPatches(inner, apply.SkipConfig{Kinds: []client.Object{request.DeepCopy()}})
	require.NoError(t, err)
	require.NoError(t, c.Patch(ctx, request, client.RawPatch(types.ApplyPatchType, asNode(body).Raw()), client.FieldOwner("us")))
	return !inner.patched
}

// TestNoOpsAgreeWithTheFieldManager reaches the fields that no valid example has, in every built-in kind.
func TestNoOpsAgreeWithTheFieldManager(t *testing.T) {
	converter, source := applyconfigurations.NewTypeConverter(kinds.Scheme), randobj.New(*historySeed)
	var tally skipTally
	for _, gvk := range kinds.Stable() {
		hub := runtimeschema.GroupVersion{Group: gvk.Group, Version: runtime.APIVersionInternal}
		if applyconfigurations.ForKind(gvk) == nil || !legacyscheme.Scheme.Recognizes(hub.WithKind(gvk.Kind)) {
			continue
		}
		manager, err := managedfields.NewDefaultFieldManager(converter, legacyscheme.Scheme, legacyscheme.Scheme, legacyscheme.Scheme, gvk, hub, "", nil)
		require.NoError(t, err)
		t.Run(gvk.String(), func(t *testing.T) {
			for range *skipObjects {
				fieldManager{manager, gvk}.tryRandomObject(t, source, &tally)
			}
		})
	}
	t.Logf("%d applies, %d no-ops, %d of them foreseen", tally.applies, tally.noOps, tally.skipped)
	require.Greater(t, tally.share(tally.skipped), 50.0)
}

func (m fieldManager) tryRandomObject(t *testing.T, source *randobj.Source, tally *skipTally) {
	empty, err := kinds.Scheme.New(m.gvk)
	require.NoError(t, err)
	empty.GetObjectKind().SetGroupVersionKind(m.gvk)
	random, root := empty.DeepCopyObject(), schema.KindNamed(m.gvk.GroupVersion().String(), m.gvk.Kind)
	source.Density = randobj.Pick(source, 0.3, 0.5, 0.8)
	source.Fill(random)
	body := plain(random).(map[string]any)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(body, key)
	}
	members := membersOf(source, root.Type, body)
	body["apiVersion"], body["kind"], body["metadata"] = root.APIVersion, root.Kind, map[string]any{"name": "app"}
	live, err := m.apply(empty, body, "us")
	if err != nil || len(members) == 0 { // a random list may repeat a key
		return
	}
	for range 12 {
		undo := randobj.Pick(source, members...).blur(source)
		if shared, err := m.apply(live, body, "them"); err == nil && source.IntN(8) == 0 {
			live = shared
		}
		skipped := isSkipped(t, live, body)
		after, err := m.apply(live, body, "us")
		if tally.applies++; err == nil && reflect.DeepEqual(timeless(live), timeless(after)) {
			tally.noOps++
		}
		if skipped {
			tally.skipped++
			require.NoError(t, err, asJSON(body))
			require.Equal(t, timeless(live), timeless(after), asJSON(body))
		}
		if err == nil && source.IntN(2) == 0 {
			live = after
		} else {
			undo()
		}
	}
}
