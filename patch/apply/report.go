package apply

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The actions that are counted and are in no Result.
const (
	pruned Action = "pruned"
	failed Action = "error"
)

// counters are an Applier's metrics. No label holds an object's name, which would make a series for each.
type counters struct{ calls, overridden, contested *prometheus.CounterVec }

func newCounters(registry prometheus.Registerer) (_ *counters, err error) {
	if registry == nil {
		return nil, nil
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		vec := prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "objectmatcher", Name: name, Help: help}, labels)
		problem := registry.Register(vec)
		var twin prometheus.AlreadyRegisteredError
		if errors.As(problem, &twin) {
			if shared, ok := twin.ExistingCollector.(*prometheus.CounterVec); ok { // another Applier's
				return shared
			}
		}
		err = errors.Join(err, problem)
		return vec
	}
	c := &counters{
		calls:      counter("calls_total", "Objects handled, by kind and by what was done.", "kind", "action"),
		overridden: counter("overridden_fields_total", "Fields that the server would not store as sent, summed over calls.", "kind"),
		contested:  counter("contested_fields_total", "Fields that another writer keeps changing back, summed over calls.", "kind"),
	}
	return c, err
}

// report turns what a call did to its object into metrics and events. A preview did nothing.
func (t *target) report(result Result, err error) {
	if t.preview {
		return
	}
	if t.counters != nil {
		kind := t.name.gvk.Kind
		t.counters.calls.WithLabelValues(kind, string(cmp.Or(result.Action, failed))).Inc()
		if n := len(result.Overridden); n > 0 {
			t.counters.overridden.WithLabelValues(kind).Add(float64(n))
		}
		if n := len(result.Contested); n > 0 {
			t.counters.contested.WithLabelValues(kind).Add(float64(n))
		}
	}
	if t.recorder == nil || result.Action == Unchanged {
		return
	}
	if err != nil {
		if errors.Is(err, ErrOwned) || errors.Is(err, errNotBound) || errors.As(err, new(apierrors.APIStatus)) {
			t.event(t.object, corev1.EventTypeWarning, "Refused", err.Error())
		}
		return
	}
	action := string(result.Action)
	reason := strings.ToUpper(action[:1]) + action[1:]
	t.event(result.Object, corev1.EventTypeNormal, reason, fmt.Sprintf("%s %s%s", reason, t.name, why(result)))
	if len(result.Contested) > 0 {
		t.event(result.Object, corev1.EventTypeWarning, "Contested", fmt.Sprintf("%s: %s", t.name, joined(result.Contested)))
	}
}

func why(result Result) (text string) {
	switch {
	case len(result.Changes) > 0:
		text = ": " + joined(result.Changes)
	case result.Action == Patched:
		text = ": its last-applied annotation was out of date"
	case result.Action == pruned:
		text = ": it is no longer wanted"
	}
	if len(result.Overridden) > 0 {
		text += "; the server overrode " + joined(result.Overridden)
	}
	return text
}

// joined shortens each item, so that one long value does not crowd out the other fields.
func joined[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = shortened(item.String(), 256)
	}
	return strings.Join(texts, "; ")
}

func shortened(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}

// event records an event on obj's controller, where a person looks for it, or else on obj.
func (t *target) event(obj client.Object, severity, reason, message string) {
	about := &corev1.ObjectReference{Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
	about.SetGroupVersionKind(t.name.gvk)
	if owner := metav1.GetControllerOf(cmp.Or(t.onBehalfOf, obj)); owner != nil {
		about.APIVersion, about.Kind, about.Name, about.UID = owner.APIVersion, owner.Kind, owner.Name, owner.UID
		kind := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: owner.APIVersion, Kind: owner.Kind}}
		if namespaced, err := t.client.IsObjectNamespaced(kind); err == nil && !namespaced {
			about.Namespace = ""
		}
	}
	const longestMessage = 1024 // the server's limit
	t.recorder.Event(about, severity, reason, shortened(message, longestMessage))
}
