package rollout

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

// argoRollout is the part of Argo Rollouts' resource that bears on ReplicaSets, the template aside.
type argoRollout struct {
	Spec   argoSpec   `json:"spec"`
	Status argoStatus `json:"status"`
}

type argoSpec struct {
	Replicas             *int32                `json:"replicas"`
	Selector             *metav1.LabelSelector `json:"selector"`
	MinReadySeconds      int32                 `json:"minReadySeconds"`
	RevisionHistoryLimit *int32                `json:"revisionHistoryLimit"`
	Paused               bool                  `json:"paused"`
	WorkloadRef          *argoWorkloadRef      `json:"workloadRef"`
	// Strategy is read apart, so that a fault in it leaves the rest readable.
	Strategy json.RawMessage `json:"strategy"`
}

type argoWorkloadRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// argoStrategy has the fields of both strategies.
type argoStrategy struct {
	ScaleDownDelaySeconds       *int32              `json:"scaleDownDelaySeconds"`
	ScaleDownDelayRevisionLimit *int32              `json:"scaleDownDelayRevisionLimit"`
	AbortScaleDownDelaySeconds  *int32              `json:"abortScaleDownDelaySeconds"`
	DynamicStableScale          bool                `json:"dynamicStableScale"`
	MinPodsPerReplicaSet        int32               `json:"minPodsPerReplicaSet"`
	PreviewReplicaCount         *int32              `json:"previewReplicaCount"`
	MaxUnavailable              *intstr.IntOrString `json:"maxUnavailable"`
	MaxSurge                    *intstr.IntOrString `json:"maxSurge"`
	TrafficRouting              *struct{}           `json:"trafficRouting"`
	PostPromotionAnalysis       *struct{}           `json:"postPromotionAnalysis"`
	CanaryMetadata              PodMetadata         `json:"canaryMetadata"`
	StableMetadata              PodMetadata         `json:"stableMetadata"`
	PreviewMetadata             PodMetadata         `json:"previewMetadata"`
	ActiveMetadata              PodMetadata         `json:"activeMetadata"`
	AntiAffinity                struct {
		Required  *struct{} `json:"requiredDuringSchedulingIgnoredDuringExecution"`
		Preferred *struct {
			Weight int32 `json:"weight"`
		} `json:"preferredDuringSchedulingIgnoredDuringExecution"`
	} `json:"antiAffinity"`
}

type argoStatus struct {
	CurrentPodHash  string `json:"currentPodHash"`
	StableRS        string `json:"stableRS"`
	CollisionCount  *int32 `json:"collisionCount"`
	Abort           bool   `json:"abort"`
	PauseConditions []struct {
		Reason string `json:"reason"`
	} `json:"pauseConditions"`
	BlueGreen struct {
		ActiveSelector  string  `json:"activeSelector"`
		PreviewSelector string  `json:"previewSelector"`
		PrePromotion    argoRun `json:"prePromotionAnalysisRunStatus"`
		PostPromotion   argoRun `json:"postPromotionAnalysisRunStatus"`
	} `json:"blueGreen"`
	Canary struct {
		Step       argoRun `json:"currentStepAnalysisRunStatus"`
		Background argoRun `json:"currentBackgroundAnalysisRunStatus"`
		Weights    struct {
			Canary     argoWeight   `json:"canary"`
			Stable     argoWeight   `json:"stable"`
			Additional []argoWeight `json:"additional"`
		} `json:"weights"`
	} `json:"canary"`
}

type argoRun struct {
	Phase string `json:"status"`
}

type argoWeight struct {
	Hash   string `json:"podTemplateHash"`
	Weight int32  `json:"weight"`
}

func (a *argoRollout) fill(r *Rollout) {
	spec := a.Spec
	r.Replicas, r.Selector, r.MinReadySeconds = spec.Replicas, spec.Selector, spec.MinReadySeconds
	r.RevisionHistoryLimit, r.Paused = spec.RevisionHistoryLimit, spec.Paused
	strategy, isBlueGreen, err := spec.strategy()
	if err != nil {
		const wantsPostPromotion = false // only the strategy could ask for that analysis
		r.Status, r.strategyErr = a.Status.convert(wantsPostPromotion), err
		return
	}
	r.Strategy = strategy.convert(isBlueGreen)
	r.minPodsPerSet, r.previewPods = strategy.MinPodsPerReplicaSet, strategy.PreviewReplicaCount
	r.Status = a.Status.convert(strategy.PostPromotionAnalysis != nil)
	if isBlueGreen {
		clear(r.Status.Weights) // they are left from a time as a canary, and nothing will update them
	}
}

func (a *argoSpec) strategy() (_ *argoStrategy, isBlueGreen bool, err error) {
	var either struct {
		BlueGreen *argoStrategy `json:"blueGreen"`
		Canary    *argoStrategy `json:"canary"`
	}
	if a.Strategy != nil {
		if err := utiljson.Unmarshal(a.Strategy, &either); err != nil {
			return nil, false, fmt.Errorf("spec.strategy: %w", err)
		}
	}
	if (either.BlueGreen == nil) == (either.Canary == nil) {
		return nil, false, errors.New("spec.strategy must have either blueGreen or canary")
	}
	return cmp.Or(either.BlueGreen, either.Canary), either.BlueGreen != nil, nil
}

func (a *argoStrategy) convert(isBlueGreen bool) Strategy {
	s := Strategy{
		Type:                        Canary,
		ScaleDownDelay:              seconds(a.ScaleDownDelaySeconds),
		ScaleDownDelayRevisionLimit: a.ScaleDownDelayRevisionLimit,
		AbortScaleDownDelay:         seconds(a.AbortScaleDownDelaySeconds),
		DynamicStableScale:          a.DynamicStableScale,
		MaxUnavailable:              a.MaxUnavailable,
		MaxSurge:                    a.MaxSurge,
		NewMetadata:                 a.CanaryMetadata,
		StableMetadata:              a.StableMetadata,
	}
	if isBlueGreen {
		s.Type, s.NewMetadata, s.StableMetadata = BlueGreen, a.PreviewMetadata, a.ActiveMetadata
	} else if a.TrafficRouting != nil {
		s.Type = RoutedCanary
	}
	if preferred := a.AntiAffinity.Preferred; preferred != nil {
		s.AntiAffinity = &AntiAffinity{Weight: preferred.Weight}
	} else if a.AntiAffinity.Required != nil {
		s.AntiAffinity = &AntiAffinity{Required: true}
	}
	return s
}

func seconds(n *int32) *time.Duration {
	if n == nil {
		return nil
	}
	return ptr.To(time.Duration(*n) * time.Second)
}

func (a *argoStatus) convert(wantsPostPromotion bool) Status {
	s := Status{
		CurrentPodHash: a.CurrentPodHash, StableRS: a.StableRS, CollisionCount: a.CollisionCount, Aborted: a.Abort,
		ActiveSelector: a.BlueGreen.ActiveSelector, PreviewSelector: a.BlueGreen.PreviewSelector,
		Weights: map[string]int32{},
	}
	weights := a.Canary.Weights
	for _, w := range append(weights.Additional, weights.Canary, weights.Stable) {
		// All traffic counts towards the sum, also where a hash is missing or is named twice.
		if w != (argoWeight{}) {
			s.Weights[w.Hash] = int32(min(int64(s.Weights[w.Hash])+int64(max(0, w.Weight)), math.MaxInt32))
		}
	}
	// A run's status outlives its update, so it counts only while one is under way.
	updating := a.StableRS != a.CurrentPodHash
	runs := []argoRun{a.BlueGreen.PrePromotion, a.BlueGreen.PostPromotion, a.Canary.Step, a.Canary.Background}
	s.AnalysisInconclusive = updating && !a.Abort && slices.Contains(runs, argoRun{"Inconclusive"})
	for _, pause := range a.PauseConditions {
		s.AnalysisInconclusive = s.AnalysisInconclusive || strings.HasPrefix(pause.Reason, "InconclusiveAnalysis")
	}
	phase, switched := a.BlueGreen.PostPromotion.Phase, updating && s.ActiveSelector == a.CurrentPodHash
	running, due := phase == "Pending" || phase == "Running", switched && phase != "Successful"
	s.PostPromotionAnalysisUnfinished = wantsPostPromotion && (running || due)
	return s
}
