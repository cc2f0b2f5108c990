package revision_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/objectmatcher/objectmatcher/hash"
	"github.com/objectmatcher/objectmatcher/matcher/revision"
)

type spec struct {
	Groups []group            `json:"groups"`
	Disk   *resource.Quantity `json:"disk,omitempty"`
	Drain  metav1.Duration    `json:"drain"`
}

type group struct {
	Template *corev1.PodTemplateSpec `json:"template"`
}

func history() revision.History {
	return revision.History{
		Owner: &metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "uid"},
		Kind:  schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Database"},
	}
}

func specOf(image string) *spec {
	disk := resource.MustParse("1Gi")
	return &spec{Disk: &disk, Groups: []group{{&corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: image}}}}}}}
}

// revisionsOf returns a revision for each image, numbered from 1 and named for that.
func revisionsOf(t *testing.T, images ...string) (all []*appsv1.ControllerRevision) {
	for _, image := range images {
		r, err := revision.New(history(), specOf(image), all)
		require.NoError(t, err)
		r.Name = fmt.Sprint(r.Revision)
		all = append(all, r)
	}
	return all
}

func TestFindComparesByValue(t *testing.T) {
	stored := func(top, pod string) string {
		return `{"spec":{` + top + `"groups":[{"template":{"$patch":"replace","metadata":{"creationTimestamp":null},"spec":{` + pod + `"containers":[{"name":"db","image":"db:1"}]}}}]}}`
	}
	for data, want := range map[string]bool{
		stored(`"disk":"1073741824",`, ``):                     true,
		stored(`"disk":"1Gi",`, `"dnsPolicy":"ClusterFirst",`): true,
		stored(`"disk":"1Gi",`, `"dnsPolicy":"None",`):         false,
		stored(`"disk":"1Gi","lacked":false,`, ``):             false,
		stored(`"disk":"1Gi",`, `"future":1,`):                 false,
		stored(`"disk":"1e999999999",`, ``):                    false,
		stored(``, ``):                                         false,
		`{"spec":[]}`:                                          false,
		`{`:                                                    false,
		``:                                                     false,
	} {
		revisions := revisionsOf(t, "other")
		revisions[0].Data.Raw = []byte(data)
		found, err := revision.Find(history(), specOf("db:1"), append(revisions, nil))
		require.NoError(t, err)
		require.Equal(t, want, found != nil, data)
	}
}

func TestWhichOfSeveralMatchesWins(t *testing.T) {
	h, revisions := history(), revisionsOf(t, "a", "a", "a", "b")
	find := func() *appsv1.ControllerRevision {
		found, err := revision.Find(h, specOf("a"), revisions)
		require.NoError(t, err)
		return found
	}
	revisions[2].OwnerReferences[0].UID = "another"
	require.Same(t, revisions[1], find(), "the highest of our own")
	h.InUse = []string{"1", "4"}
	require.Same(t, revisions[0], find(), "one in use")

	synced, changed := revision.Sync(h, revisions[0], revisions)
	require.True(t, changed && synced.Revision == 5 && revisions[0].Revision == 1)
	_, changed = revision.Sync(h, revisions[3], revisions)
	require.False(t, changed)
}

func TestDataIsSpelledAsTheServerWouldSpellIt(t *testing.T) {
	type script struct {
		Run string `json:"run"`
		ID  int64  `json:"id"`
	}
	spec := &script{"a && b <c >d", 1<<53 + 1}
	made, err := revision.New(history(), spec, nil)
	require.NoError(t, err)
	require.Equal(t, `{"spec":{"id":9007199254740993,"run":"a \u0026\u0026 b \u003cc \u003ed"}}`, string(made.Data.Raw))
	label, err := hash.Label(spec, nil)
	require.NoError(t, err)
	require.Equal(t, "db-"+label, made.Name, "the name does not depend on the spelling")

	unescaped := made.DeepCopy()
	unescaped.Data.Raw = []byte(`{"spec":{"id":9007199254740993,"run":"a && b <c >d"}}`)
	for _, stored := range []*appsv1.ControllerRevision{made, unescaped} {
		found, err := revision.Find(history(), spec, []*appsv1.ControllerRevision{stored})
		require.NoError(t, err)
		require.Same(t, stored, found)
	}
}

func TestPrune(t *testing.T) {
	h, revisions := history(), revisionsOf(t, "a", "b", "c", "d", "e")
	h.InUse = []string{"2", "5"}
	require.Equal(t, []*appsv1.ControllerRevision{revisions[0], revisions[2]}, revision.Prune(h, revisions, 1))
	require.Empty(t, revision.Prune(h, revisions, -1))
	require.Empty(t, revision.Prune(revision.History{}, revisions, 0))
}

func TestBadInput(t *testing.T) {
	_, err := revision.Find(revision.History{}, specOf("a"), nil)
	require.ErrorContains(t, err, "has no UID")
	_, err = revision.New[spec](history(), nil, nil)
	require.ErrorContains(t, err, "the spec is nil")
	_, err = revision.New(revision.History{Owner: history().Owner}, specOf("a"), nil)
	require.ErrorContains(t, err, "Kind")
}
