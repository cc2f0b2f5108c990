package decide

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

const (
	podTemplate = "template: {metadata: {labels: {a: a, b: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}"
	aSet        = "{apiVersion: apps/v1, kind: StatefulSet, spec: {serviceName: a, selector: {matchLabels: {a: a}}, " + podTemplate +
		", volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 2Gi}}}}]}}"
	aService = "{apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}"
)

func claimTemplate(name, spec string) step {
	return desire("{spec: {volumeClaimTemplates: [{metadata: {name: " + name + "}, spec: {" + spec + "}}]}}")
}

var grown = claimTemplate("data", "resources: {requests: {storage: 3Gi}}")

func (w *world) successor() (*Plan, *Successor) {
	plan := NewPlan(w.compare(w.stored), w.facts())
	s, err := plan.Successor()
	require.NoError(w, err)
	return plan, s
}

// succeededBy checks that the successor already has what a merge patch would give it, in which a null stands for no value.
func succeededBy(edit string) step {
	return func(w *world) {
		_, s := w.successor()
		next := &unstructured.Unstructured{Object: s.Object.Value().(map[string]any)}
		require.Equal(w, w.edited(next, edit), next)
	}
}

// fallsBackTo checks the cluster IP and the node ports of each Service that is tried while the server gives this answer.
func fallsBackTo(answer error, want ...string) step {
	return func(w *world) {
		var tried []string
		for _, s := w.successor(); s.Refused(answer); {
			spec := s.Object.Get("spec")
			tried = append(tried, spec.Get("clusterIP").Text()+" "+
				string(spec.Get("ports").First().Get("nodePort").Raw())+" "+string(spec.Get("healthCheckNodePort").Raw()))
		}
		require.Equal(w, want, tried)
	}
}

// through makes it so that a manager's last write went through a subresource.
func through(subresource, manager string) step {
	return func(w *world) {
		entries := w.stored.GetManagedFields()
		entries[slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == manager })].Subresource = subresource
		w.stored.SetManagedFields(entries)
	}
}

func TestWhatASuccessorIsMadeOf(t *testing.T) {
	const restarted = "{spec: {template: {metadata: {annotations: {restartedAt: now}}}}}"
	const pinned = "{spec: {template: {spec: {containers: [{name: app, image: 'app@old'}]}}}}"
	play(t, aSet,
		story("another writer's fields survive", created, writes("kubectl", restarted), grown, succeededBy(restarted)),
		story("so does a size", created, writes("hpa", "{spec: {replicas: 7}}"), grown, succeededBy("{spec: {replicas: 7}}")),
		story("what desired has dropped does not", desire("{spec: {minReadySeconds: 5}}"), created, desire("{spec: {minReadySeconds: null}}"), succeededBy("{spec: {minReadySeconds: null}}")),
		story("a pinned tag does not move", webhook(pinned), created, restart, grown, succeededBy(pinned)),
		story("what admission takes from the template stays out, though a patch would try it again",
			webhook("{spec: {template: {metadata: {labels: {b: null}}}}}"), created, grown, succeededBy("{spec: {template: {metadata: {labels: {b: null}}}}}")),
		story("an override elsewhere is desired's", webhook("{spec: {serviceName: b}}"), created, grown, succeededBy("{spec: {serviceName: a}}")),
		story("status and the server's metadata are the old object's", created, writes("controller", "{status: {replicas: 1}}"),
			succeededBy("{status: null, metadata: {uid: null, creationTimestamp: null, managedFields: null}}")),
		story("so are the finalizers that desired does not name", desire("{metadata: {finalizers: [ours]}}"), created,
			writes("backup", "{metadata: {finalizers: [ours, theirs]}}"), succeededBy("{metadata: {finalizers: [ours]}}")),
	)
	allocated := writes("server", `{metadata: {annotations: {dns: a}}, spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ipFamilies: [IPv4],
		ipFamilyPolicy: SingleStack, type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30001, ports: [{port: 80, nodePort: 30000}]}}`)
	const named = "{spec: {clusterIP: 10.0.0.1, ipFamilyPolicy: SingleStack, healthCheckNodePort: 30001, ports: [{port: 80, nodePort: 30000}]}}"
	isInvalid := apierrors.NewInvalid(kinds.Service, "a", nil)
	isTaken := apierrors.NewInternalError(errors.New("failed to allocate requested HealthCheck NodePort 30001"))
	play(t, aService,
		story("it keeps what the server allocated", created, allocated, succeededBy(named)),
		story("after a refusal it gives up as little as it can", created, allocated,
			fallsBackTo(isInvalid, " 30000 30001", "10.0.0.1  ", "  ")),
		story("a port for health checks is refused in other words", created, allocated,
			fallsBackTo(isTaken, " 30000 30001", "10.0.0.1  ", "  ")),
		story("a server that is down refuses nothing", created, allocated, fallsBackTo(apierrors.NewInternalError(io.EOF))),
		story("what desired names is never given up", desire("{spec: {clusterIP: 10.0.0.1, healthCheckNodePort: 30001}}"),
			created, allocated, fallsBackTo(isInvalid, "10.0.0.1 30000 30001", "10.0.0.1  30001", "10.0.0.1  30001")),
	)
	play(t, "{apiVersion: v1, kind: Secret, stringData: {a: a}}",
		story("another writer's key survives", created, writes("other", "{data: {b: Yg==}}"), desire("{immutable: true}"), succeededBy("{data: {a: YQ==, b: Yg==}}")),
		story("a tampered copy heals", desire("{immutable: true}"), created, writes("other", "{data: {b: Yg==}}"), succeededBy("{data: {a: YQ==, b: null}}")),
		story("someone else has sealed it", created, writes("other", "{immutable: true, data: {b: Yg==}}"), succeededBy("{data: {b: Yg==}}")),
	)
	const marked = "{metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}"
	play(t, "{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a}",
		story("it stays the default", created, writes("admin", marked), desire("{provisioner: b}"), succeededBy(marked)),
	)
	guest := writes("admin", "{metadata: {labels: {a: a}}, subjects: [{kind: User, name: guest}]}")
	play(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {name: view}}",
		story("another's subject does not get the new role", created, guest, desire("{roleRef: {name: admin}}"),
			succeededBy("{metadata: {labels: {a: a}}, subjects: null}")),
	)
	for _, base := range []string{"{apiVersion: v1, kind: Pod}", "{apiVersion: batch/v1, kind: Job}"} {
		play(t, base, story("what runs once starts afresh", created, writes("other", "{metadata: {labels: {a: a}}}"),
			succeededBy("{metadata: {labels: null}}")))
	}
	scaled := writes("hpa", "{spec: {pool: {members: 7}}}")
	play(t, database,
		story("a custom kind is made from desired", created, writes("other", "{spec: {mark: old}}"), succeededBy("{spec: {mark: null}}")),
		story("with what was written through scale", created, scaled, through("scale", "hpa"), succeededBy("{spec: {pool: {members: 7}}}")),
		story("unless desired gives that", desire("{spec: {pool: {members: 1}}}"), created, scaled, through("scale", "hpa"), succeededBy("{spec: {pool: {members: 1}}}")),
	)
}

func TestWhenDesiredStandsInForTheMergedObject(t *testing.T) {
	twice := apierrors.NewInvalid(kinds.StatefulSet, "a", field.ErrorList{field.Duplicate(field.NewPath("name"), "sidecar")})
	refusedWith := func(err error, want bool) step {
		return func(w *world) {
			_, s := w.successor()
			require.Equal(w, want, s.Refused(err))
			require.Equal(w, want, !s.Object.At("spec", "paused").Exists())
			require.False(w, s.Refused(err), "there is no third")
		}
	}
	injected, labelled := webhook("{spec: {paused: true}}"), writes("other", "{metadata: {labels: {a: a}}}")
	play(t, aSet,
		story("nobody else has written", injected, created, refusedWith(twice, true)),
		story("a pinned tag does not move even then", webhook("{spec: {template: {spec: {schedulerName: pinned}}}}"),
			desire("{spec: {template: {spec: {schedulerName: tag}}}}"), created, func(w *world) {
				_, s := w.successor()
				require.True(w, s.Refused(twice))
				require.Equal(w, "pinned", s.Object.At("spec", "template", "spec", "schedulerName").Text())
			}),
		story("only through a subresource", injected, created, labelled, through("status", "other"), refusedWith(twice, true)),
		story("another writer's field would be lost", injected, created, labelled, refusedWith(twice, false)),
		story("nothing says who has written", injected, created, func(w *world) { w.stored.SetManagedFields(nil) }, refusedWith(twice, false)),
		story("the server has not judged it", injected, created, refusedWith(apierrors.NewServiceUnavailable("later"), false)),
	)
}
