package apply

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
)

// counters are an Applier's metrics. No label holds an object's name, which would make a series for each.
type counters struct{ calls, overridden, contested *prometheus.CounterVec }

func newCounters(registry prometheus.Registerer) (_ *counters, err error) {
	if registry == nil {
		return nil, nil
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		opts := prometheus.CounterOpts{Namespace: "objectmatcher", Name: name, Help: help}
		vec := prometheus.NewCounterVec(opts, labels)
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
		calls: counter("calls_total", "Objects handled, by kind and by what was done.", "kind", "action"),
		overridden: counter("overridden_fields_total",
			"Fields that the server would not store as sent, summed over calls.", "kind"),
		contested: counter("contested_fields_total",
			"Fields that another writer keeps changing back, summed over calls.", "kind"),
	}
	return c, err
}

func (c *counters) count(kind string, result Result, err error) {
	action := result.Action
	if errors.Is(err, ErrPending) {
		action = pending
	} else if err != nil {
		action = failed
	}
	c.calls.WithLabelValues(kind, string(action)).Inc()
	if n := len(result.Overridden); n > 0 {
		c.overridden.WithLabelValues(kind).Add(float64(n))
	}
	if n := len(result.Contested); n > 0 {
		c.contested.WithLabelValues(kind).Add(float64(n))
	}
}
