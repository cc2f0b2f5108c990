package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/objectmatcher/objectmatcher/internal/cli/manifest"
	"github.com/objectmatcher/objectmatcher/internal/jsondoc"
	"github.com/objectmatcher/objectmatcher/internal/podtemplate"
	"github.com/objectmatcher/objectmatcher/internal/schema"
	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

var hashLabel = rollout.Keys{}.WithDefaults().HashLabel

// fleet is a dump of a cluster, indexed so that each rollout costs only its own objects.
type fleet struct {
	rollouts []manifest.Object
	index    map[identity]manifest.Object
	// conflicts names a second source of the objects that the dump holds in two versions.
	conflicts map[identity]string
	sets      map[string][]manifest.Object // by controller UID
	owners    map[string]bool              // names of the Rollouts that control a set
	orphans   map[string][]manifest.Object // the sets without a controller, by namespace
	// selectors holds the Services and DestinationRules that select each hash.
	selectors map[namespacedHash][]identity
}

type namespacedHash struct{ namespace, hash string }

func indexByIdentity(objects []manifest.Object) map[identity]manifest.Object {
	index := make(map[identity]manifest.Object, len(objects))
	for _, o := range slices.Backward(objects) { // the first of two stays
		index[identityOf(o)] = o
	}
	return index
}

func newFleet(objects []manifest.Object) *fleet {
	f := &fleet{
		index: indexByIdentity(objects), conflicts: map[identity]string{},
		sets: map[string][]manifest.Object{}, orphans: map[string][]manifest.Object{}, owners: map[string]bool{},
		selectors: map[namespacedHash][]identity{},
	}
	for _, o := range objects {
		id := identityOf(o)
		switch first := f.index[id]; {
		case id.group == "" && o.Kind == "Service":
			f.addSelector(o, selectedHash(o))
		case id.group == "networking.istio.io" && o.Kind == "DestinationRule":
			for subset := range o.JSON.At("spec", "subsets").Children {
				f.addSelector(o, subset.At("labels", hashLabel).Text())
			}
		case first.JSON != o.JSON:
			if !first.JSON.Equal(o.JSON) {
				f.conflicts[id] = o.Source
			}
		case id.group == podtemplate.ArgoGroup && o.Kind == "Rollout":
			f.rollouts = append(f.rollouts, o)
		case id.group == "apps" && o.Kind == "ReplicaSet":
			f.addSet(o)
		}
	}
	return f
}

func (f *fleet) addSelector(o manifest.Object, hash string) {
	key := namespacedHash{o.Namespace, hash}
	f.selectors[key] = append(f.selectors[key], identityOf(o))
}

func (f *fleet) addSet(o manifest.Object) {
	for owner := range o.JSON.Get("metadata").Get("ownerReferences").Children {
		if uid := owner.Get("uid").Text(); uid != "" && owner.Get("controller").Is("true") {
			f.sets[uid] = append(f.sets[uid], o)
			if owner.Get("kind").Is(`"Rollout"`) {
				f.owners[owner.Get("name").Text()] = true
			}
			return
		}
	}
	f.orphans[o.Namespace] = append(f.orphans[o.Namespace], o)
}

// adoptable returns the sets without a controller that r would adopt.
func (f *fleet) adoptable(r *rollout.Rollout) (sets []manifest.Object) {
	for _, o := range f.orphans[r.Namespace] {
		// The metadata decides, so a set that is none of this rollout's business is never read in full.
		var set appsv1.ReplicaSet
		err := utiljson.Unmarshal(o.JSON.Get("metadata").Raw(), &set.ObjectMeta)
		if err == nil && len(rollout.Orphans(r, []*appsv1.ReplicaSet{&set})) > 0 {
			sets = append(sets, o)
		}
	}
	return sets
}

func selectedHash(service manifest.Object) string {
	return service.JSON.Get("spec").Get("selector").Get(hashLabel).Text()
}

// templateSource returns the workload that o refers to, or o if it refers to none.
func templateSource(o manifest.Object, index map[identity]manifest.Object) (manifest.Object, bool) {
	ref := o.JSON.Get("spec").Get("workloadRef")
	if !ref.Exists() {
		return o, true
	}
	meta := schema.TypeMeta{APIVersion: cmp.Or(ref.Get("apiVersion").Text(), "apps/v1")}
	source, found := index[identity{meta.Group(), ref.Get("kind").Text(), o.Namespace, ref.Get("name").Text()}]
	return source, found
}

// read converts a rollout and its sets, with the template fields that the linked types lack.
func (f *fleet) read(o manifest.Object) (*rollout.Rollout, []*appsv1.ReplicaSet, error) {
	u := o.Unstructured()
	owned := f.sets[string(u.GetUID())]
	if u.GetUID() == "" && f.owners[o.Name] {
		return nil, nil, fmt.Errorf("%s has no metadata.uid to find its ReplicaSets by; take it from the cluster", o)
	}
	if o.Namespace == "" && len(owned) > 0 {
		u.SetNamespace(owned[0].Namespace)
	}
	isElsewhere := func(set manifest.Object) bool { return set.Namespace != u.GetNamespace() }
	owned = slices.DeleteFunc(slices.Clone(owned), isElsewhere)
	var workload *unstructured.Unstructured
	source, found := templateSource(o, f.index)
	if found && source.JSON != o.JSON {
		workload = source.Unstructured()
	}
	r, err := rollout.FromArgo(u, workload)
	if err != nil && !errors.As(err, new(*rollout.UnknownFieldsError)) {
		return nil, nil, err
	}
	owned = append(owned, f.adoptable(r)...)
	for _, part := range append([]manifest.Object{o, source}, owned...) {
		if other := f.conflicts[identityOf(part)]; other != "" {
			return nil, nil, fmt.Errorf("%s is in the input in two versions, at %s and %s", part, part.Source, other)
		}
	}
	// The command is built with the oldest supported Go types, so any template may have fields that they lack.
	r.Raw = &rollout.RawTemplates{Sets: map[string][]byte{}}
	if err != nil {
		r.Raw.Desired = podtemplate.In(source.JSON).Raw()
	}
	sets := make([]*appsv1.ReplicaSet, len(owned))
	for i, set := range owned {
		sets[i], err = readSet(set, r.Raw)
		if err != nil {
			return nil, nil, set.Errorf("%w", err)
		}
	}
	return r, append(sets, rollout.Orphans(r, sets)...), nil
}

func readSet(o manifest.Object, raw *rollout.RawTemplates) (*appsv1.ReplicaSet, error) {
	template := podtemplate.In(o.JSON)
	unknown, err := podtemplate.UnknownFields(template)
	if err != nil {
		return nil, err
	}
	if len(unknown) > 0 {
		raw.Sets[o.Name] = template.Raw()
	}
	set := new(appsv1.ReplicaSet)
	return set, utiljson.Unmarshal(o.JSON.Raw(), set)
}

// missingServices lists the Services that a rollout names and the input lacks. A set that one selects goes unprotected.
func (f *fleet) missingServices(o manifest.Object, namespace string) (missing []string) {
	blueGreen, canary := o.JSON.At("spec", "strategy", "blueGreen"), o.JSON.At("spec", "strategy", "canary")
	if canary.Exists() && !canary.Get("trafficRouting").Exists() {
		return nil // without routing a Service protects no set
	}
	for _, name := range []jsondoc.Node{
		blueGreen.Get("activeService"), blueGreen.Get("previewService"),
		canary.Get("stableService"), canary.Get("canaryService"),
	} {
		if _, found := f.index[identity{"", "Service", namespace, name.Text()}]; !found && name.Text() != "" {
			missing = append(missing, name.Text())
		}
	}
	return missing
}

// referenced returns the hashes of sets that a Service or a mesh subset selects. It also tells r
// if its production Service selects the current set, since an abort must wait for that to move.
func (f *fleet) referenced(o manifest.Object, r *rollout.Rollout, sets []*appsv1.ReplicaSet) (hashes []string) {
	strategy := o.JSON.Get("spec").Get("strategy")
	// The idle one of a ping and a pong Service selects a former set until the next deploy, so neither
	// protects a set. The status and the weights name the sets that get traffic through them.
	ping := identity{"", "Service", r.Namespace, strategy.At("canary", "pingPong", "pingService").Text()}
	pong := identity{"", "Service", r.Namespace, strategy.At("canary", "pingPong", "pongService").Text()}
	protects := func(selector identity) bool { return selector != ping && selector != pong }
	for _, set := range sets {
		hash := rollout.PodHash(r, set)
		if slices.ContainsFunc(f.selectors[namespacedHash{set.Namespace, hash}], protects) {
			hashes = append(hashes, hash)
		}
	}
	name := cmp.Or(strategy.At("blueGreen", "activeService").Text(), strategy.At("canary", "stableService").Text())
	hash := selectedHash(f.index[identity{"", "Service", r.Namespace, name}])
	if hash != "" && hash == r.Status.CurrentPodHash {
		hashes = append(hashes, r.Status.ActiveSelector) // the set that the status names stays protected
		r.Status.ActiveSelector = hash
	}
	return hashes
}

// running returns the set to explain a redeploy by: the recorded one, else the newest with pods.
func running(r *rollout.Rollout, sets []*appsv1.ReplicaSet) *appsv1.ReplicaSet {
	if len(sets) == 0 {
		return nil
	}
	rank := func(set *appsv1.ReplicaSet) int {
		switch hash := rollout.PodHash(r, set); {
		case hash == r.Status.CurrentPodHash:
			return 0
		case hash == r.Status.StableRS:
			return 1
		case set.Status.Replicas > 0:
			return 2
		default:
			return 3
		}
	}
	return slices.MinFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(rank(a)-rank(b), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
	})
}
