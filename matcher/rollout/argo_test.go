package rollout_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

const template = "template: {spec: {containers: [{name: web}]}}"

func fromArgo(t *testing.T, body string) (*rollout.Rollout, error) {
	u := new(unstructured.Unstructured)
	require.NoError(t, yaml.Unmarshal([]byte("kind: Rollout\nmetadata: {name: web, namespace: shop}\n"+body), u))
	return rollout.FromArgo(u, nil)
}

func TestFromArgoErrors(t *testing.T) {
	for body, want := range map[string]string{
		"spec: {strategy: {canary: {}}}":                                                     "no pod template",
		"spec: {strategy: {canary: {}}, workloadRef: {kind: Job, name: job}}":                "the Job job that spec.workloadRef names is missing",
		"spec: {template: {spec: {containers: [{name: web, future: 1}]}}}":                   "either blueGreen or canary",
		"spec: {replicas: many, strategy: {canary: {}}, " + template + "}":                   "spec.replicas",
		"spec: {strategy: {canary: {}}, template: {spec: {overhead: {cpu: 1e-999999999x}}}}": "spec.overhead.cpu",
	} {
		r, err := fromArgo(t, body)
		require.Nil(t, r)
		require.ErrorContains(t, err, "rollout shop/web")
		require.ErrorContains(t, err, want)
	}
}

func TestAnInvalidStrategyStillFindsItsSet(t *testing.T) {
	for strategy, want := range map[string]string{
		"":                                      "either blueGreen or canary",
		"strategy: null":                        "either blueGreen or canary",
		"strategy: {canary: {}, blueGreen: {}}": "either blueGreen or canary",
		"strategy: canary":                      "spec.strategy",
		"strategy: {blueGreen: {scaleDownDelaySeconds: soon}}": "scaleDownDelaySeconds",
	} {
		r, err := fromArgo(t, "spec: {"+template+", "+strategy+"}\nstatus: {currentPodHash: running}")
		require.ErrorContains(t, err, want)
		r.UID, r.Template = "uid", newRollout("web:1").Template
		sets := []*appsv1.ReplicaSet{oldSet("idle", "web:1", 1), oldSet("running", "web:1", 2)}
		require.Same(t, sets[1], rollout.FindNewReplicaSet(r, sets).ReplicaSet, "the status is read too")

		_, err = rollout.NewReplicaSet(r, sets)
		require.ErrorContains(t, err, want)
		_, err = rollout.PlanScaleDown(r, sets, noon)
		require.ErrorContains(t, err, want)
		r.Strategy.Type = rollout.BlueGreen
		require.Equal(t, "set-deadline web-idle 0", actions(t, r, sets...))
	}
}

func TestFromArgoReportsFieldsThatTheTypesLack(t *testing.T) {
	r, err := fromArgo(t, "spec: {strategy: {canary: {}}, template: {spec: {containers: [{name: web, future: 1}]}}}")
	var unknown *rollout.UnknownFieldsError
	require.ErrorAs(t, err, &unknown)
	require.Equal(t, []string{"spec.containers[0].future"}, unknown.Paths)
	require.Equal(t, "web", r.Template.Spec.Containers[0].Name)
}

func TestFromArgoReadsAnalysis(t *testing.T) {
	const switched = "currentPodHash: b, stableRS: a, blueGreen: {activeSelector: b"
	for status, want := range map[string][2]bool{
		"pauseConditions: [{reason: InconclusiveAnalysisRun}]":                                               {true, false},
		"currentPodHash: a, stableRS: a, blueGreen: {prePromotionAnalysisRunStatus: {status: Inconclusive}}": {false, false},
		switched + "}": {false, true},
		switched + ", postPromotionAnalysisRunStatus: {status: Successful}}": {false, false},
	} {
		r, err := fromArgo(t, "spec: {strategy: {blueGreen: {postPromotionAnalysis: {}}}, "+template+"}\nstatus: {"+status+"}")
		require.NoError(t, err)
		require.Equal(t, want, [2]bool{r.Status.AnalysisInconclusive, r.Status.PostPromotionAnalysisUnfinished}, status)
	}
}
