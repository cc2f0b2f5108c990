package server

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

var (
	skipSteps = flag.Int("skip-steps", 1500, "how many steps the histories of TestSkipsAgreeWithTheServer take")
	showSent  = flag.Bool("show-sent", false, "log each no-op that TestSkipsAgreeWithTheServer sees sent")
)

// skipGenomes add to genomes the changes that leave a set of fields as it was.
var skipGenomes = []genome{
	newGenome("apps/v1, kind: Deployment", `spec: {<replicas> <strategy> selector: {matchLabels: {app: app}}, template: {metadata: {<time> labels: {app: app}},
		spec: {<selector> <account> <tolerations> <secrets> volumes: [{name: v, <volume>}], containers: [{name: app, image: "app:1", <policy> <memory> <env> <ports>}]}}}`,
		map[string][]string{
			"replicas":    {"replicas: null,", "replicas: 1,", "replicas: 0,"},
			"strategy":    {"strategy: {},", "strategy: null,", "strategy: {type: ''},", "strategy: {type: Recreate},"},
			"time":        {"", "creationTimestamp: null,"},
			"selector":    {"nodeSelector: {},", "nodeSelector: null,", "nodeSelector: {a: b},", "nodeSelector: {a: b, c: d},"},
			"account":     {"serviceAccountName: '',", "serviceAccountName: a,", "serviceAccount: a, serviceAccountName: '',", "serviceAccount: '', serviceAccountName: '',"},
			"tolerations": {"tolerations: [],", "tolerations: [{key: a}],", "tolerations: [{key: a, value: ''}],", "tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 0}],"},
			"secrets":     {"imagePullSecrets: [],", "imagePullSecrets: [{name: a}, {name: b}],", "imagePullSecrets: [{name: b}, {name: a}],"},
			"volume": {"projected: {sources: [{serviceAccountToken: {path: t}}]}", "projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 3600}}]}",
				"projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 700}}]}"},
			"policy": {"imagePullPolicy: '',", "imagePullPolicy: Always,", "imagePullPolicy: IfNotPresent,"},
			"memory": {"resources: {limits: {memory: 1Gi}},", "resources: {limits: {memory: 1024Mi}},", "resources: {limits: {memory: 1073741824}},", "resources: {},"},
			"env": {"env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}],", "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k, optional: false}}}],",
				"env: [{name: A, value: ''}],", "env: [{name: A, value: a}],", "env: [],"},
			"ports": {"ports: [{containerPort: 80}],", "ports: [{containerPort: 80, protocol: TCP}],", "ports: [{containerPort: 80, protocol: ''}],"},
		}, [2]string{"/spec/template/spec/containers/-", `{"name":"theirs","image":"sidecar:1"}`}, [2]string{"/spec/template/spec/imagePullSecrets/-", `{"name":"theirs"}`}),
	newGenome("policy/v1, kind: PodDisruptionBudget", "spec: {<selector> <most>}", map[string][]string{
		"selector": {"selector: {},", "selector: null,", "selector: {matchLabels: {a: b}},", "selector: {matchLabels: {}},", "selector: {matchLabels: {a: b, c: d}},"},
		"most":     {"maxUnavailable: 0,", "maxUnavailable: 1,", "maxUnavailable: '1%',"},
	}),
	newGenome("networking.k8s.io/v1, kind: NetworkPolicy", "spec: {<pods> <types> <egress>}", map[string][]string{
		"pods":   {"podSelector: {},", "podSelector: {matchLabels: {a: b}},"},
		"types":  {"policyTypes: [],", "policyTypes: [Ingress],", "policyTypes: [Ingress, Egress],"},
		"egress": {"egress: [],", "egress: [{}],", "egress: [{ports: [{port: 53}]}],", "egress: [{ports: [{port: 53, protocol: UDP}]}],", "egress: [{to: [{podSelector: {}}]}],"},
	}),
	newGenome("v1, kind: Service", "spec: {type: NodePort, <address> <selector> ports: [{port: 80, <target> <node>}]}", map[string][]string{
		"address":  {"", "clusterIP: '',"},
		"selector": {"selector: {},", "selector: {a: b},", "selector: {a: b, c: d},"},
		"target":   {"targetPort: 0,", "targetPort: 80,", "targetPort: 81,", "targetPort: '',"},
		"node":     {"", "nodePort: 0,"},
	}, [2]string{"/spec/selector/theirs", `"1"`}),
	newGenome("skips.example.com/v1, kind: Gadget", "spec: {<whole> <size> <free> <interfaces> <ports>}, <status>", map[string][]string{
		"whole":      {"whole: {},", "whole: {a: x},", "whole: {a: x, b: 1},", "whole: {a: x, b: 2},"},
		"size":       {"size: 1Gi,", "size: 1024Mi,", "size: null,"},
		"free":       {"", "free: {},", "free: {a: {}},", "free: {a: {b: 1}},", "free: {a: null},", "free: {a: [1, {b: 2}]},", "free: {a: 1.5},"},
		"interfaces": {"interfaces: [],", "interfaces: [{name: a}],", "interfaces: [{name: a, mac: m}],"},
		"ports":      {"ports: [],", "ports: [{number: 1}, {number: 2}],", "ports: [{number: 2}, {number: 1}],", "ports: [{number: 1, kind: tcp}],"},
		"status":     {"", "status: {ready: true}", "status: {ready: false}"},
	}, [2]string{"/spec/free/theirs", `"1"`}, [2]string{"/spec/ports/-", `{"number":9}`}),
}

const skipGadgetSpec = `properties: {
	whole: {type: object, x-kubernetes-map-type: atomic, properties: {a: {type: string}, b: {type: integer, default: 1}}},
	size: {x-kubernetes-int-or-string: true, nullable: true, pattern: "^[0-9]+([KMGTPE]i)?$"},
	free: {type: object, x-kubernetes-preserve-unknown-fields: true},
	interfaces: {type: array, items: {type: object, properties: {name: {type: string}, mac: {type: string}}}},
	ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [number, kind],
		items: {type: object, required: [number], properties: {number: {type: integer}, kind: {type: string, default: tcp}}}}}`

// skipHistory drives one object through edits by the operator, another applier and other writers.
type skipHistory struct {
	*randobj.Source
	trial     *trial
	genome    genome
	genes     map[string]string
	namespace string
}

func (c *cluster) skipHistories(t *testing.T, tally *skipTally) {
	gadgetCRD := gadgets(t, "skips", skipGadgetSpec)
	root := itemsAt(gadgetCRD.Object, "spec", "versions")[0] // its status is a field like any other
	require.NoError(t, unstructured.SetNestedMap(root, map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true},
		"schema", "openAPIV3Schema", "properties", "status"))
	c.setUp(t, gadgetCRD)
	schemas, hook := c.schemasOf(t, gadgetCRD, c.installWidgets(t)), c.startWebhook(t)
	source, all := randobj.New(*historySeed), slices.Concat(genomes, skipGenomes, skipGenomes[:1])
	const stepsPerObject = 25
	for i := range *skipSteps / stepsPerObject {
		h := &skipHistory{Source: source, genome: all[i%len(all)], genes: map[string]string{}, namespace: c.namespace(t)}
		for _, gene := range slices.Sorted(maps.Keys(h.genome.genes)) {
			h.genes[gene] = randobj.Pick(source, h.genome.genes[gene]...)
		}
		first := h.manifest(t, h.genes)
		hook.set(h.namespace, randobj.Pick(source, webhooksFor(first.GetKind())...))
		h.trial = c.newTrial(t, randobj.Pick(source, styles...), first, schemas, tally)
		for range stepsPerObject {
			_ = h.trial.apply(h.manifest(t, h.genes), source.IntN(4) > 0) // a refusal is counted
			// A controller's own write wakes it again, so about half of its reconciles follow no edit.
			if source.IntN(2) == 0 {
				randobj.Pick(source, h.operatorEdits, h.operatorEdits, h.operatorEdits, h.otherApplies, h.otherApplies,
					h.otherAdds, h.otherTampers, h.otherReorders, h.statusMoves)()
			}
		}
		c.remove(t, first)
	}
}

func webhooksFor(kind string) []string {
	switch kind {
	case "Deployment", "StatefulSet":
		return []string{"", "", "", "mirror", "create-mirror", "digest1", "toleration", "create-toleration", "account", "nolimits"}
	case "Gadget":
		return []string{"", "", "mac", "create-mac"}
	default:
		return []string{""}
	}
}

func (h *skipHistory) manifest(t *testing.T, genes map[string]string) *unstructured.Unstructured {
	return (&history{t: t, genome: h.genome, genes: genes}).manifest(h.namespace)
}

func (h *skipHistory) mutate(genes map[string]string) map[string]string {
	gene := randobj.Pick(h.Source, slices.Sorted(maps.Keys(genes))...)
	genes[gene] = randobj.Pick(h.Source, h.genome.genes[gene]...)
	return genes
}

func (h *skipHistory) operatorEdits() { h.mutate(h.genes) }

// otherApplies shares most of the operator's fields, or gives up all that it has.
func (h *skipHistory) otherApplies() {
	r := h.trial
	theirs := h.manifest(r.t, h.mutate(maps.Clone(h.genes)))
	if h.IntN(2) == 0 {
		theirs = named(r.t, theirs.GetAPIVersion()+", kind: "+theirs.GetKind(), h.namespace, "")
	}
	options := client.ApplyOptions{FieldManager: "colleague", Force: new(h.IntN(2) == 0)}
	_, _ = r.applyAs(r.Client, randobj.Pick(h.Source, styles...), theirs, options) // the server may refuse any edit
}

func (h *skipHistory) patch(subresource, operations string) {
	body := client.RawPatch(types.JSONPatchType, []byte("["+operations+"]"))
	// The operator's own name makes no entry ours unless it comes from an apply.
	manager := client.FieldOwner(randobj.Pick(h.Source, "other", "other", "operator"))
	_ = h.trial.SubResource(subresource).Patch(ctx, h.manifest(h.trial.t, h.genes), body, manager) // the server may refuse any edit
}

func (h *skipHistory) otherAdds() {
	addition := randobj.Pick(h.Source, h.genome.additions...)
	h.patch("", operation("add", strings.Replace(addition[0], "/-", randobj.Pick(h.Source, "/-", "/0"), 1), addition[1]))
}

// otherTampers may touch any value, be it the operator's, a default or nobody's.
func (h *skipHistory) otherTampers() {
	live := h.trial.valuesAndOwners(h.manifest(h.trial.t, h.genes))
	targets := slices.DeleteFunc(tamperable("", live, live), func(pointer string) bool {
		return strings.HasPrefix(pointer, "/metadata/") && strings.Count(pointer, "/") == 2
	})
	if len(targets) > 0 {
		op := randobj.Pick(h.Source, "remove", "replace")
		h.patch("", operation(op, randobj.Pick(h.Source, targets...), randobj.Pick(h.Source, `"dHdv"`, "7", "true")))
	}
}

// otherReorders moves no ownership.
func (h *skipHistory) otherReorders() {
	const pod = "/spec/template/spec"
	for _, list := range []string{pod + "/containers/0/env", pod + "/initContainers", pod + "/imagePullSecrets", "/spec/ports", "/spec/tags"} {
		h.patch("", fmt.Sprintf(`{"op":"move","from":"%s/1","path":"%[1]s/0"}`, list))
	}
}

func (h *skipHistory) statusMoves() {
	h.patch("status", operation("add", "/status/replicas", fmt.Sprint(1+h.IntN(9))))
}
