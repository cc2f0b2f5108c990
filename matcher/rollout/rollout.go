// Package rollout decides which ReplicaSet runs a rollout's template and which
// should stop, for authors of controllers that own ReplicaSets. Call [FindNewReplicaSet]
// with a [Rollout], and then [PlanScaleDown].
//
// It is pure: objects and a time go in, decisions with reasons come out. Only the
// ReplicaSets that the rollout controls count, nil entries are skipped, and no input
// is changed or reordered. [The manual] shows how to use it in a controller.
//
// [The manual]: https://github.com/objectmatcher/objectmatcher/blob/main/docs/rollouts.md
package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/objectmatcher/objectmatcher/matcher/internal/history"
)

// Rollout is what the decisions need to know about the owner of the ReplicaSets.
// Fill it from your own resource, or with FromArgo, FromTypedArgo or FromDeployment.
type Rollout struct {
	// APIVersion, Kind, Name and UID make the owner reference of the sets.
	APIVersion, Kind string
	Namespace, Name  string
	UID              types.UID

	Selector        *metav1.LabelSelector
	Template        *corev1.PodTemplateSpec
	Replicas        *int32 // default 1
	MinReadySeconds int32
	// RevisionHistoryLimit is how many sets are kept besides the current and the stable one. The default is 10.
	RevisionHistoryLimit *int32
	// Paused holds back the scale-down of every strategy but blue-green.
	Paused bool
	// Deleting says that the owner is being deleted. Its sets are then left alone, as they may be meant to outlive it.
	Deleting bool

	Strategy Strategy
	Status   Status

	// Keys names the labels and annotations on the sets.
	Keys Keys
	// Hash labels new sets. The default is hash.ComputePodTemplateHash. If you may go back to
	// Argo Rollouts' own controller, use its hash from hash.LegacyJSONHashes, as the example shows.
	Hash func(t *corev1.PodTemplateSpec, collisionCount *int32) string
	// Raw lets a program find sets and plan although templates have fields that its Go types lack.
	// It does not let NewReplicaSet build such a template.
	Raw *RawTemplates

	// byTemplateOnly makes labels count for nothing in finding a set, as in the Deployment controller.
	byTemplateOnly bool
	// unfinished is true while a Deployment's own status does not show its update complete.
	unfinished bool
	// minPodsPerSet is Argo Rollouts' minPodsPerReplicaSet: the fewest pods for a set that gets any traffic.
	minPodsPerSet int32
	// previewPods is Argo Rollouts' previewReplicaCount: the size of a blue-green set until it is promoted.
	previewPods *int32
	// strategyErr says why an Argo Rollout's strategy could not be read.
	strategyErr error
}

// StrategyType says how traffic moves to a new revision.
type StrategyType string

// The values of StrategyType.
const (
	// BlueGreen runs the new set beside the old one, and then switches a Service over.
	BlueGreen StrategyType = "blue-green"
	// Canary shares traffic between the sets by their numbers of pods.
	Canary StrategyType = "canary"
	// RoutedCanary has a mesh or an ingress share traffic between the sets by weight.
	RoutedCanary StrategyType = "routed-canary"
	// RollingUpdate and Recreate are the strategies of a Deployment.
	RollingUpdate StrategyType = "rolling-update"
	Recreate      StrategyType = "recreate"
)

// Strategy holds the settings that bear on building and stopping sets.
type Strategy struct {
	Type StrategyType

	// ScaleDownDelay is how long an old set keeps running. The default is 30 seconds.
	ScaleDownDelay *time.Duration
	// ScaleDownDelayRevisionLimit is how many old sets may wait at once. The default is no limit.
	ScaleDownDelayRevisionLimit *int32
	// AbortScaleDownDelay is how long an aborted set keeps running. The default is
	// 30 seconds. With 0 the plan leaves that set's size to the controller.
	// A canary without routing ignores it.
	AbortScaleDownDelay *time.Duration
	// DynamicStableScale stops a routed canary's old sets without a delay. While AbortScaleDownDelay
	// is nil, it also shrinks an aborted set to its share of Status.Weights.
	DynamicStableScale bool
	// MaxUnavailable and MaxSurge set how many pods must stay available in a canary or a rolling
	// update. Both default to 25%. A number in a string is a percentage, as Argo Rollouts reads it.
	MaxUnavailable, MaxSurge *intstr.IntOrString

	// AntiAffinity keeps new pods away from the nodes of stable ones.
	AntiAffinity *AntiAffinity
	// NewMetadata goes on canary or preview pods, and StableMetadata on stable or active ones.
	NewMetadata, StableMetadata PodMetadata
}

// Status is what the controller has recorded. Its hashes are stored labels.
type Status struct {
	CurrentPodHash, StableRS string
	CollisionCount           *int32

	// ActiveSelector and PreviewSelector are the hashes that a blue-green rollout's Services select.
	ActiveSelector, PreviewSelector string
	// Weights is the traffic that a router sends to each hash. A share is a weight over the sum of them all.
	Weights map[string]int32

	// Aborted says that the update to the set in CurrentPodHash is called off.
	Aborted bool
	// Hold holds back every scale-down, for a reason of the controller's own.
	Hold bool
	// AnalysisInconclusive holds back every scale-down.
	AnalysisInconclusive bool
	// PostPromotionAnalysisUnfinished holds back a blue-green scale-down when no delay is set.
	PostPromotionAnalysisUnfinished bool
}

// Keys names what is stored on a ReplicaSet. An empty key takes the default shown,
// which is Argo Rollouts' own except for Digest and Template.
type Keys struct {
	HashLabel         string // rollouts-pod-template-hash
	Revision          string // rollout.argoproj.io/revision
	RevisionHistory   string // rollout.argoproj.io/revision-history
	EphemeralMetadata string // rollout.argoproj.io/ephemeral-metadata
	ScaleDownDeadline string // scale-down-deadline
	Digest            string // objectmatcher/template-digest
	Template          string // objectmatcher/template
}

// WithDefaults returns k with every empty key filled in.
func (k Keys) WithDefaults() Keys {
	return Keys{
		HashLabel:         cmp.Or(k.HashLabel, "rollouts-pod-template-hash"),
		Revision:          cmp.Or(k.Revision, "rollout.argoproj.io/revision"),
		RevisionHistory:   cmp.Or(k.RevisionHistory, "rollout.argoproj.io/revision-history"),
		EphemeralMetadata: cmp.Or(k.EphemeralMetadata, "rollout.argoproj.io/ephemeral-metadata"),
		ScaleDownDeadline: cmp.Or(k.ScaleDownDeadline, "scale-down-deadline"),
		Digest:            cmp.Or(k.Digest, "objectmatcher/template-digest"),
		Template:          cmp.Or(k.Template, "objectmatcher/template"),
	}
}

func (r *Rollout) keys() Keys {
	if r == nil {
		return Keys{}.WithDefaults()
	}
	return r.Keys.WithDefaults()
}

func (r *Rollout) errorf(format string, args ...any) error {
	return fmt.Errorf("rollout %s: %w", strings.TrimPrefix(r.Namespace+"/"+r.Name, "/"), fmt.Errorf(format, args...))
}

func (r *Rollout) hasTemplate() bool { return r != nil && r.Template != nil }

// checkTemplate fails for a rollout whose sets cannot be identified.
func (r *Rollout) checkTemplate() error {
	if r == nil {
		return errors.New("rollout is nil")
	}
	if r.Template == nil || len(r.Template.Spec.Containers) == 0 {
		return r.errorf("it has no pod template with a container")
	}
	return nil
}

// checkStrategyWasRead fails for an Argo Rollout with an invalid strategy, unless the caller has set another.
func (r *Rollout) checkStrategyWasRead() error {
	if r.strategyErr != nil && r.Strategy.Type == "" {
		return r.errorf("%w", r.strategyErr)
	}
	return nil
}

func (r *Rollout) controls(set *appsv1.ReplicaSet) bool {
	return r != nil && history.Controls(r.UID, set) && set.Namespace == r.Namespace
}

// owned returns the sets that r controls, oldest first.
func (r *Rollout) owned(sets []*appsv1.ReplicaSet) []*appsv1.ReplicaSet {
	sets = slices.DeleteFunc(slices.Clone(sets), func(set *appsv1.ReplicaSet) bool { return !r.controls(set) })
	slices.SortFunc(sets, history.ByAge)
	return sets
}

// label returns a set's stored hash.
func (k Keys) label(set *appsv1.ReplicaSet) string {
	if label := set.Labels[k.HashLabel]; label != "" {
		return label
	}
	return set.Spec.Template.Labels[k.HashLabel]
}

// labelled reports whether a set has this hash, which an empty hash never is.
func (k Keys) labelled(set *appsv1.ReplicaSet, hash string) bool {
	return hash != "" && k.label(set) == hash
}
