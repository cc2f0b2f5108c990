package server

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
	"github.com/objectmatcher/objectmatcher/patch"
)

var (
	historySteps = flag.Int("steps", 1500, "how many steps TestRandomHistories takes")
	historySeed  = flag.Uint64("seed", 1, "the seed of TestRandomHistories and TestStatefulSetHistories")
)

// history drives one object through edits by the operator and by another writer.
type history struct {
	*cluster
	*randobj.Source
	t                *testing.T
	maker            *patch.PatchMaker
	genome           genome
	genes            map[string]string
	form             string
	namespace, fresh string
	foreign          map[int]bool // the genome's additions that have been made
	log              []string
	// twin is the namespace in which server-side apply goes through the same history.
	twin  string
	tally map[string]int
}

func TestRandomHistories(t *testing.T) {
	c := start(t)
	maker, err := patch.New(patch.WithCRDs(c.installWidgets(t)))
	require.NoError(t, err)
	source, fresh, writes := randobj.New(*historySeed), c.namespace(t), 0
	tally := map[string]int{}
	const stepsPerObject = 25
	for i := range *historySteps / stepsPerObject {
		h := &history{
			cluster: c, Source: source, t: t, maker: maker, genome: genomes[i%len(genomes)], genes: map[string]string{},
			form: randobj.Pick(source, forms...), namespace: c.namespace(t), fresh: fresh, foreign: map[int]bool{}, twin: c.namespace(t), tally: tally,
		}
		for _, gene := range slices.Sorted(maps.Keys(h.genome.genes)) {
			h.genes[gene] = randobj.Pick(source, h.genome.genes[gene]...)
		}
		_, err := c.createAnnotated(t, h.desired(h.namespace))
		require.NoError(t, err)
		h.startTwin()
		for range stepsPerObject {
			for range 1 + source.IntN(2) {
				randobj.Pick(source, h.operatorEdits, h.operatorEdits, h.operatorEdits, h.otherAdds, h.otherAdds, h.otherTampers, h.otherTampers, h.otherScales)()
			}
			writes += h.reconcile()
		}
		require.NoError(t, c.Delete(ctx, h.manifest(h.namespace)))
		require.NoError(t, client.IgnoreNotFound(c.Delete(ctx, h.manifest(h.twin))))
	}
	t.Logf("%d steps, %d of them with a write. Server-side apply: %v", *historySteps, writes, tally)
	require.Greater(t, tally[agrees], *historySteps*2/3, "server-side apply must mostly give what we do")
	require.InDelta(t, *historySteps/2, writes, float64(*historySteps)/3, "both verdicts must be common")
}

func (h *history) manifest(namespace string) *unstructured.Unstructured {
	text := h.genome.text
	for gene, value := range h.genes {
		text = strings.ReplaceAll(text, "<"+gene+">", value)
	}
	u := object(h.t, text)
	u.SetName("app")
	u.SetNamespace(namespace)
	return u
}

func (h *history) desired(namespace string) client.Object {
	if typed := inForm(h.t, h.form, h.manifest(namespace)); typed != nil {
		return typed
	}
	return h.manifest(namespace)
}

func (h *history) operatorEdits() {
	gene := randobj.Pick(h.Source, slices.Sorted(maps.Keys(h.genes))...)
	h.genes[gene] = randobj.Pick(h.Source, h.genome.genes[gene]...)
	h.log = append(h.log, "operator: "+gene+" = "+h.genes[gene])
}

// attempt sends another writer's JSON patch, which the server may refuse. The twin gets it too, where it means the same.
func (h *history) attempt(manager, op, pointer, value string) bool {
	body := client.RawPatch(types.JSONPatchType, []byte("["+operation(op, pointer, value)+"]"))
	parent := pointer[:strings.LastIndexByte(pointer, '/')]
	ours, theirs := h.read(h.t, h.manifest(h.namespace)), h.manifest(h.twin)
	inStep := h.Get(ctx, client.ObjectKeyFromObject(theirs), theirs) == nil &&
		at(ours, parent+"/name") == at(theirs, parent+"/name") && reflect.DeepEqual(at(ours, pointer), at(theirs, pointer))
	err := h.Patch(ctx, ours, body, client.FieldOwner(manager))
	require.True(h.t, err == nil || apierrors.IsInvalid(err), "%v", err)
	if err == nil {
		h.log = append(h.log, manager+": "+operation(op, pointer, value))
	}
	if err == nil && inStep {
		_ = h.Patch(ctx, theirs, body, client.FieldOwner(manager)) // the twin may differ enough to refuse it
	}
	return err == nil
}

// otherScales plays an autoscaler.
func (h *history) otherScales() {
	if at(h.read(h.t, h.manifest(h.namespace)), "/spec/replicas") != nil {
		h.attempt("autoscaler", "replace", "/spec/replicas", fmt.Sprint(4+h.IntN(4)))
	}
}

// otherAdds adds something with "theirs" in it, at the front or the end of its list.
func (h *history) otherAdds() {
	if i := h.IntN(len(h.genome.additions)); !h.foreign[i] {
		addition := h.genome.additions[i]
		h.foreign[i] = h.attempt("other", "add", strings.Replace(addition[0], "/-", randobj.Pick(h.Source, "/-", "/0"), 1), addition[1])
	}
}

// otherTampers removes or changes something that the operator last applied.
func (h *history) otherTampers() {
	live := h.read(h.t, h.manifest(h.namespace))
	targets := tamperable("", h.lastApplied(live), plain(live))
	if len(targets) == 0 {
		return
	}
	pointer := randobj.Pick(h.Source, targets...)
	switch value := at(live, pointer).(type) {
	case int64:
		if h.IntN(2) == 0 && !strings.HasSuffix(strings.ToLower(pointer), "port") {
			h.attempt("tamperer", "replace", pointer, fmt.Sprint(value+1))
			return
		}
	case string:
		if h.IntN(2) == 0 {
			h.attempt("tamperer", "replace", pointer, `"dHdv"`)
			return
		}
	}
	h.attempt("tamperer", "remove", pointer, "null")
}

func (h *history) lastApplied(live client.Object) any {
	last, err := patch.DefaultAnnotator.GetOriginalConfiguration(live)
	require.NoError(h.t, err)
	return plain(json.RawMessage(last))
}

// inherit gives a fresh create the values that outlive the operator's dropping them.
func (h *history) inherit(fresh map[string]any, before client.Object) {
	last, desired := h.lastApplied(before), h.manifest(h.namespace)
	for _, pointer := range []string{"/spec/replicas", "/metadata/labels/b", "/data/a"} {
		plainPointer := strings.Replace(pointer, "/data", "/stringData", 1)
		was, have := cmp.Or(at(last, plainPointer), at(last, pointer)), at(before, pointer)
		stays := was == nil || was == "" && have != "" // an empty placeholder that someone filled, now or earlier
		if pointer == "/spec/replicas" {
			stays = was != int64(0) || have != int64(0)
		}
		if stays && have != nil && at(desired, pointer) == nil && at(desired, plainPointer) == nil {
			require.NoError(h.t, unstructured.SetNestedField(fresh, have, strings.Split(pointer, "/")[1:]...))
		}
	}
}

// tamperable lists the pointers at which live holds something of last's and nothing foreign.
// It leaves out list keys, since changing one makes a new item that is the other writer's.
func tamperable(pointer string, last, live any) (pointers []string) {
	switch live := live.(type) {
	case nil:
		return nil
	case map[string]any:
		own, _ := last.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(own)) {
			if !slices.Contains([]string{"apiVersion", "kind", "name", "namespace", "mountPath", "containerPort", "port", "protocol"}, key) {
				pointers = append(pointers, tamperable(pointer+"/"+key, own[key], live[key])...)
			}
		}
	case []any:
		own, _ := last.([]any)
		for i, item := range live {
			if _, isObject := item.(map[string]any); isObject && !isForeign(item) {
				if k := slices.IndexFunc(own, func(o any) bool { return at(o, "/name") == at(item, "/name") }); k >= 0 {
					pointers = append(pointers, tamperable(fmt.Sprint(pointer, "/", i), own[k], item)...)
				}
			}
		}
	}
	if strings.Count(pointer, "/") > 1 && !strings.Contains(fmt.Sprint(live), "theirs") && pointer != "/metadata/annotations" {
		pointers = append(pointers, pointer)
	}
	return pointers
}

func isForeign(item any) bool {
	return item == "theirs" || item == "example.com/theirs" || at(item, "/name") == "theirs"
}

// reconcile makes at most one write, and checks the object against a fresh create.
func (h *history) reconcile() (writes int) {
	t, desired := h.t, h.desired(h.namespace)
	before := h.read(t, desired)
	result, err := h.maker.Calculate(before, desired)
	require.NoError(t, err)
	way := randobj.Pick(h.Source, slices.Sorted(maps.Keys(writers))...)
	h.log = append(h.log, fmt.Sprint("reconcile, ", h.form, " by ", way, ": ", result.Changes()))
	defer func() {
		if t.Failed() {
			t.Log(h.genes, "\n", strings.Join(h.log[max(0, len(h.log)-12):], "\n"))
		}
	}()
	if !result.IsEmpty() {
		writes = 1
	}
	if !result.IsEmpty() || result.AnnotationStale {
		writers[way](t, h.cluster, result, h.desired(h.namespace))
	}
	live := h.read(t, desired)
	result, err = h.maker.Calculate(live, desired)
	require.NoError(t, err)
	require.Empty(t, result.Changes(), "one write must settle")

	// This holds for an empty patch too, so that cannot have hidden a change.
	fresh, err := h.createAnnotated(t, h.desired(h.fresh), client.DryRunAll)
	require.NoError(t, err)
	foreign, added := 0, 0
	want := plain(fresh).(map[string]any)
	h.inherit(want, before)
	require.Equal(t, essence("", want, &foreign), essence("", plain(live), &foreign))
	for _, made := range h.foreign {
		if made {
			added++
		}
	}
	require.Equal(t, added, foreign, "the other writer's additions must survive")
	h.compareTwin(h.read(t, h.manifest(h.namespace)))
	return writes
}

// essence drops what differs between two creates, and what the other writer added, which it counts.
func essence(key string, value any, foreign *int) any {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			switch value[name] = essence(name, member, foreign); {
			case name == "theirs" || name == "seLinuxOptions":
				*foreign++
				delete(value, name)
			case value[name] == nil, slices.Contains(perCreate, name):
				delete(value, name)
			}
		}
		if key == "rollingUpdate" && value["partition"] == int64(0) {
			return nil // the server gives a StatefulSet this default only while its strategy has no type
		}
		if len(value) == 0 && slices.Contains([]string{"labels", "annotations", "data", "nodeSelector", "selector", "securityContext"}, key) {
			return nil
		}
	case []any:
		var own []any
		for _, item := range value {
			if key != "managedFields" && isForeign(item) {
				*foreign++
			} else {
				own = append(own, essence("", item, foreign))
			}
		}
		if slices.Contains([]string{"ports", "volumes", "volumeMounts", "finalizers", "tags"}, key) { // their order has no meaning
			slices.SortFunc(own, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
		if key == "env" { // no variable here refers to another, so only the order of namesakes has a meaning
			name := func(variable any) string { return fmt.Sprint(at(variable, "/name")) }
			slices.SortStableFunc(own, func(a, b any) int { return strings.Compare(name(a), name(b)) })
		}
		if len(own) == 0 {
			return nil
		}
		return own
	}
	return value
}

var perCreate = []string{
	"namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "status", patch.LastAppliedConfig,
	"deprecated.daemonset.template.generation", "clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort",
}
