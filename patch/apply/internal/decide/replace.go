package decide

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/objectmatcher/objectmatcher/internal/compare"
	"github.com/objectmatcher/objectmatcher/patch/apply/internal/kinds"
)

// CheckReplaceable says why the live object must not be deleted to make room for its successor.
func (p *Plan) CheckReplaceable(live metav1.Object, s *Successor, options compare.Options) error {
	o, kind := s.merge, s.kind
	if kinds.Of(kind).HoldsData {
		return fmt.Errorf("data would go with a %s", kind.Kind)
	}
	if kinds.IsAnnotatedKeep(live) {
		return errors.New("it is annotated " + kinds.KeepAnnotation)
	}
	if err := checkSoleOwner(o); err != nil {
		return err
	}
	switch {
	case slices.ContainsFunc(p.differences, func(d difference) bool { return d.evidence == byGoneOwner }):
		return errors.New("its owner is gone, and the garbage collector would take the new object")
	case o.HoldsSetOnce():
		return errors.New("it holds the only copy of a SetOnce value, which a crash half way would lose")
	case kind == kinds.Secret && options.Has(compare.FromLive):
		return errors.New("it may hold the only copy of a FromLive value, which a crash half way would lose")
	case kind == kinds.Service:
		return checkAddresses(o.Live.Get("spec"), s.Object.Get("spec"))
	case kind == kinds.Deployment && s.Object.At("spec", "paused").Is("true") && s.stopsPods():
		return errors.New("it is paused, so its pods would go and none would take their place")
	case kind == kinds.StatefulSet:
		return s.checkPodsFit()
	default:
		return nil
	}
}
