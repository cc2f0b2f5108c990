package server

import (
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/objectmatcher/objectmatcher/integration/operator"
	"github.com/objectmatcher/objectmatcher/internal/testing/randobj"
)

var (
	siteSteps = flag.Int("site-steps", 400, "the length of each history in TestSiteHistories")
	siteSeeds = flag.Uint64("site-seeds", 3, "how many histories TestSiteHistories runs, from -seed on")
)

// Two copies of the example operator keep one Site, with lagging caches, lost requests and replies, and restarts.
// Meanwhile a user edits the Site, deletes it in all three ways, and creates it again. The seed fixes what the user
// and the copies do, but the real controllers run at their own pace, so a failure prints the history.
func TestSiteHistories(t *testing.T) {
	c := start(t)
	c.setUp(t, object(t, operator.CRD))
	operator.AddToScheme(c.Scheme())
	c.runStatefulCluster(t)
	for i := range *siteSeeds {
		seed := *historySeed + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := c.newSiteHistory(t, seed)
			for step := range *siteSteps {
				h.step()
				if step%10 == 0 {
					h.requireNothingLost()
				}
				if step%100 == 99 || step == *siteSteps-1 {
					h.calmDown()
				}
			}
			t.Log(h.counts)
		})
	}
}

// siteHistory is the history of the Sites of one name.
type siteHistory struct {
	*site
	source *randobj.Source
	copies [2]*siteCopy
	// wanted is the Site that the user would create now.
	wanted *operator.Site

	// strangers were made by someone else, and must never change.
	strangers []client.Object
	// hasStrangersIngress is true if one of them has the name of the Site's Ingress.
	hasStrangersIngress bool
	// orphans must stay until the user creates the Site again. MayStay names all that were ever orphaned.
	orphans []client.Object
	mayStay map[string]bool
	// forgotten names the records that existed when a process died. A new process does not look for the record of a
	// set that exists, as that would cost a request for every set. So one of these may stay until its Site goes.
	forgotten map[string]bool
	// roleMustGo is true if the last Site had a witness, and was deleted with its children.
	roleMustGo bool

	log    []string
	counts map[string]int
}

func (c *cluster) newSiteHistory(t *testing.T, seed uint64) *siteHistory {
	s, wanted := c.newSite(t)
	h := &siteHistory{
		site: s, source: randobj.New(seed), wanted: &operator.Site{ObjectMeta: s.meta, Spec: wanted.Spec},
		mayStay: map[string]bool{}, forgotten: map[string]bool{}, counts: map[string]int{},
		hasStrangersIngress: seed%2 == 0,
	}
	h.precious = map[string]string{}
	backup := h.wanted.Migration()
	backup.Name = "backup"
	labelled := h.wanted.Settings() // as Endpoints get the labels of their Service
	labelled.Name, labelled.Labels = "labelled", map[string]string{"sites.example.com/child-of": string(wanted.UID)}
	role := h.wanted.ClusterRole()
	role.Name += ":stranger"
	h.strangers = []client.Object{role, backup, labelled}
	if h.hasStrangersIngress {
		surroundings := h.wanted.Surroundings()
		h.strangers = append(h.strangers, surroundings[len(surroundings)-1])
	}
	for _, obj := range h.strangers {
		require.NoError(t, c.Create(ctx, obj, client.FieldOwner("stranger")))
	}
	for i := range h.copies {
		h.restart(i)
	}
	t.Cleanup(func() {
		for _, process := range h.copies {
			process.kill()
		}
		if t.Failed() {
			t.Log("the history ended with:\n" + strings.Join(h.log[max(0, len(h.log)-500):], "\n"))
		}
	})
	return h
}

func (h *siteHistory) note(event string, details ...any) {
	h.counts[event]++
	h.log = append(h.log, strings.TrimSpace(fmt.Sprintln(append([]any{event}, details...)...)))
}

func (h *siteHistory) step() {
	i := h.source.IntN(len(h.copies))
	switch event := h.source.IntN(100); {
	case event < 55:
		h.advance(i)
	case event < 65:
		h.catchUp(i, cachedKinds())
	case event < 75:
		h.catchUp(i, []client.ObjectList{randobj.Pick(h.source, cachedKinds()...)})
	case event < 79:
		h.restart(i)
	case event < 87:
		h.finishMigrationIfAny()
	case h.current() == nil:
		h.create()
	case event < 96:
		h.editSpec()
	case event < 97:
		h.listTheStrangersRole()
	default:
		h.delete()
	}
}

func cachedKinds() []client.ObjectList {
	return append(nearKinds(), new(operator.SiteList), new(rbacv1.ClusterRoleList),
		new(corev1.SecretList), new(corev1.PersistentVolumeClaimList), new(corev1.PodList))
}

// nearKinds are the kinds of the children that have an owner reference.
func nearKinds() []client.ObjectList {
	return []client.ObjectList{
		new(appsv1.StatefulSetList), new(batchv1.JobList), new(corev1.ConfigMapList), new(corev1.ServiceList),
		new(networkingv1.IngressList), new(policyv1.PodDisruptionBudgetList),
	}
}

func (h *siteHistory) list(kind client.ObjectList) []runtime.Object {
	var only client.ListOption = client.InNamespace(h.meta.Namespace)
	if _, isRoles := kind.(*rbacv1.ClusterRoleList); isRoles {
		only = client.MatchingFields{"metadata.name": h.wanted.ClusterRole().Name}
	}
	require.NoError(h.t, h.List(ctx, kind, only))
	items, err := meta.ExtractList(kind)
	require.NoError(h.t, err)
	return items
}

func (h *siteHistory) catchUp(i int, kinds []client.ObjectList) {
	for _, kind := range kinds {
		h.copies[i].cache[reflect.TypeOf(kind)] = h.list(kind)
	}
	h.note("catch-up", i, len(kinds), reflect.TypeOf(kinds[0]))
}

func (h *siteHistory) restart(i int) {
	if h.copies[i] != nil {
		h.copies[i].kill()
		_, records := h.revisions()
		for _, record := range records {
			h.forgotten[identityOf(record)] = true
		}
	}
	h.note("restart", i)
	h.copies[i] = h.newSiteCopy(h.t, client.ObjectKeyFromObject(h.wanted))
	h.copies[i].hasGateway = h.source.IntN(2) == 0
	h.catchUp(i, cachedKinds())
}

// advance lets a copy send a few requests. Kubernetes cannot make a write depend on another object, so no
// operator is safe from a delete between its check of the owner and its next request. Those two stay together.
func (h *siteHistory) advance(i int) {
	process := h.copies[i]
	if !process.isReconciling {
		if h.source.IntN(2) == 0 { // as when an event has started the reconcile
			h.finishMigrationIfAny()
			h.catchUp(i, []client.ObjectList{new(operator.SiteList), new(batchv1.JobList)})
		}
		process.begin()
	}
	for left := 1 + h.source.IntN(8); process.isReconciling && (left > 0 || process.hasJustCheckedTheSite()); left-- {
		fate := delivered
		if h.source.IntN(12) == 0 {
			fate = randobj.Pick(h.source, requestLost, replyLost, replyLost)
			h.counts["loss"]++
		}
		process.send(fate)
		h.noteRequest(i)
	}
}

func (h *siteHistory) noteRequest(i int) {
	request := h.copies[i].last
	h.note("request", i, request)
	if strings.HasPrefix(request, "DELETE") && strings.Contains(request, "/statefulsets/") {
		h.counts["recreate of the set"]++
	}
}

// current returns the stored Site, or nil.
func (h *siteHistory) current() *operator.Site {
	stored := new(operator.Site)
	if !h.has(stored) {
		return nil
	}
	return stored
}

func (h *siteHistory) create() {
	h.requireNothingLost()
	h.note("create")
	h.orphans, h.roleMustGo = nil, false
	require.NoError(h.t, h.Create(ctx, &operator.Site{ObjectMeta: h.meta, Spec: h.wanted.Spec}))
}

// patch edits an object that the garbage collector may have just taken.
func (h *siteHistory) patch(obj client.Object, format string, args ...any) {
	require.NoError(h.t, client.IgnoreNotFound(h.Patch(ctx, obj, mergePatch(fmt.Sprintf(format, args...)))))
}

func (h *siteHistory) editSpec() {
	spec := &h.wanted.Spec
	switch h.source.IntN(5) {
	case 0:
		spec.Image = randobj.Pick(h.source, "shop:1", "shop:2", "shop:3")
	case 1:
		spec.Greeting = randobj.Pick(h.source, "hello", "welcome")
	case 2:
		spec.Gibibytes++
	case 3:
		spec.Parallel = !spec.Parallel
	default:
		spec.Host = randobj.Pick(h.source, "", "shop.example.com")
	}
	h.saveSpec()
}

func (h *siteHistory) saveSpec() {
	spec := h.wanted.Spec
	h.note("edit", spec)
	h.patch(&operator.Site{ObjectMeta: h.meta},
		`{"spec":{"image":%q,"greeting":%q,"gibibytes":%d,"parallel":%t,"host":%q}}`,
		spec.Image, spec.Greeting, spec.Gibibytes, spec.Parallel, spec.Host)
}

// listTheStrangersRole adds to the list of far children, as anyone may who can edit the Site.
func (h *siteHistory) listTheStrangersRole() {
	const key = "sites.example.com/children"
	stored := h.current()
	if stored == nil || !strings.HasSuffix(stored.Annotations[key], `"]`) {
		return
	}
	h.note("stranger listed")
	entry := fmt.Sprintf(`["ClusterRole.rbac.authorization.k8s.io//%s",`, h.strangers[0].GetName())
	h.patch(stored, `{"metadata":{"annotations":{%q:%q}}}`, key, strings.Replace(stored.Annotations[key], "[", entry, 1))
}

func (h *siteHistory) finishMigrationIfAny() {
	require.NoError(h.t, client.IgnoreNotFound(h.Status().Patch(ctx, h.wanted.Migration(), mergePatch(jobIsComplete))))
}

func (h *siteHistory) delete() {
	stored := h.current()
	if stored == nil || stored.DeletionTimestamp != nil {
		return
	}
	policy := randobj.Pick(h.source,
		metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan)
	h.note("delete " + string(policy))
	if policy == metav1.DeletePropagationOrphan {
		h.orphan(stored)
		return
	}
	require.NoError(h.t, h.Delete(ctx, stored, client.PropagationPolicy(policy)))
	h.roleMustGo = stored.Annotations["sites.example.com/witness"] == string(stored.UID)
}

// orphan deletes the Site without its children. No copy sees the Site before the collector has removed its finalizer.
func (h *siteHistory) orphan(stored *operator.Site) {
	// The collector orphans only what it has seen. Once it has taken a newer ControllerRevision, it knows the witness.
	marker := object(h.t, `{apiVersion: apps/v1, kind: ControllerRevision, revision: 0, data: {}, metadata: {name: marker,
		namespace: %s, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: gone}]}}`, h.meta.Namespace)
	require.NoError(h.t, h.Create(ctx, marker))
	eventually(h.t, "the collector", func() bool { return !h.exists(h.t, marker) })

	require.NoError(h.t, h.Delete(ctx, stored, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	eventually(h.t, "the children to be orphaned", func() bool {
		now := h.current()
		return now == nil || !slices.Contains(now.Finalizers, metav1.FinalizerOrphanDependents)
	})
	_, records := h.revisions()
	for _, child := range slices.Concat(h.children(), records) {
		h.mayStay[identityOf(child)] = true
		_, isSet := child.(*appsv1.StatefulSet)
		isInRecreate := slices.Contains(records, child) || (isSet && len(records) > 0)
		if len(child.GetOwnerReferences()) == 0 && child.GetDeletionTimestamp() == nil && !isInRecreate {
			h.orphans = append(h.orphans, child)
		}
	}
}

func identityOf(obj client.Object) string {
	return fmt.Sprintf("%T %s %s", obj, obj.GetName(), obj.GetUID())
}

// children returns the children that go with a Site.
func (h *siteHistory) children() (found []client.Object) {
	for _, kind := range append(nearKinds(), new(rbacv1.ClusterRoleList)) {
		for _, item := range h.list(kind) {
			if obj := item.(client.Object); obj.GetAnnotations()["sites.example.com/child-of"] != "" {
				found = append(found, obj)
			}
		}
	}
	return found
}

// revisions returns the library's ControllerRevisions. Those of the StatefulSet controller have labels.
func (h *siteHistory) revisions() (witnesses, records []client.Object) {
	for _, item := range h.list(new(appsv1.ControllerRevisionList)) {
		switch obj := item.(client.Object); {
		case strings.HasPrefix(obj.GetName(), "objectmatcher-witness-"):
			witnesses = append(witnesses, obj)
		case len(obj.GetLabels()) == 0:
			records = append(records, obj)
		}
	}
	return witnesses, records
}

func (h *siteHistory) requireNothingLost() {
	found := map[string]string{}
	for _, item := range slices.Concat(h.list(new(corev1.PersistentVolumeClaimList)), h.list(new(corev1.SecretList))) {
		obj := item.(client.Object)
		require.Nil(h.t, obj.GetDeletionTimestamp(), identityOf(obj))
		found[identityOf(obj)] = ""
		if secret, ok := obj.(*corev1.Secret); ok {
			found[identityOf(obj)] = string(secret.Data["PASSWORD"])
		}
	}
	require.Subset(h.t, found, h.precious, "a claim or the password was lost")
	maps.Copy(h.precious, found)
	for _, obj := range h.strangers {
		require.Equal(h.t, obj.GetResourceVersion(), h.read(h.t, obj).GetResourceVersion(), identityOf(obj))
	}
	for _, obj := range h.orphans {
		stored := h.read(h.t, obj)
		require.Equal(h.t, identityOf(obj), identityOf(stored), "an orphan was replaced")
		require.Empty(h.t, stored.GetOwnerReferences(), "%s was tied to its owner again", identityOf(obj))
	}
}

// calmDown ends the faults, and requires that the copies then finish their work and send nothing more.
func (h *siteHistory) calmDown() {
	h.note("calm")
	if h.hasStrangersIngress { // a Site that wants its name fails for good
		h.wanted.Spec.Host = ""
		h.saveSpec()
	}
	for i, process := range h.copies {
		for process.isReconciling {
			h.advance(i)
		}
		if process.hasUnansweredWrite { // which saves the wait of 70 seconds
			h.restart(i)
		}
	}
	eventually(h.t, "the copies to finish, and to send no request", func() bool {
		h.finishMigrationIfAny()
		isIdle := []bool{h.isIdle(0), h.isIdle(1)}
		stored := h.current()
		isDone := stored == nil || (stored.DeletionTimestamp == nil && isReady(stored))
		return isDone && !slices.Contains(isIdle, false)
	})
	var left []string
	defer func() { h.log = append(h.log, left...) }() // for the log of a failure
	eventually(h.t, "the leftovers to go", func() bool {
		left = h.leftovers()
		return len(left) == 0
	})
	h.requireNothingLost()
}

func isReady(site *operator.Site) bool {
	ready := meta.FindStatusCondition(site.Status.Conditions, "Ready")
	return ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == site.Generation
}

// isIdle runs a whole reconcile on a fresh cache, and reports whether that had nothing to do.
func (h *siteHistory) isIdle(i int) bool {
	h.catchUp(i, cachedKinds())
	process := h.copies[i]
	before := process.requests
	for process.begin(); process.isReconciling; {
		process.send(delivered)
		h.noteRequest(i)
	}
	if process.err != nil {
		h.note("error when calm", i, process.err)
	}
	return process.requests == before && process.err == nil && process.result.IsZero()
}

// leftovers names what should not exist now that the copies are idle.
func (h *siteHistory) leftovers() (left []string) {
	stored := h.current()
	witnesses, records := h.revisions()
	for _, obj := range slices.Concat(h.children(), witnesses, records) {
		var mayStay bool
		switch _, isRole := obj.(*rbacv1.ClusterRole); {
		case slices.Contains(witnesses, obj):
			refs := obj.GetOwnerReferences()
			mayStay = stored != nil && len(refs) == 1 && refs[0].UID == stored.UID
		case slices.Contains(records, obj):
			mayStay = (stored == nil && h.mayStay[identityOf(obj)]) || (stored != nil && h.forgotten[identityOf(obj)])
		case stored != nil:
			_, isIngress := obj.(*networkingv1.Ingress)
			isOrphan := h.mayStay[identityOf(obj)] && len(obj.GetOwnerReferences()) == 0
			mayStay = !isIngress || stored.Spec.Host != "" || isOrphan
		default:
			mayStay = h.mayStay[identityOf(obj)] && (!isRole || !h.roleMustGo)
		}
		if !mayStay {
			left = append(left, "left over: "+identityOf(obj))
		}
	}
	return left
}
