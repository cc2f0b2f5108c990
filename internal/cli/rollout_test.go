package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/objectmatcher/objectmatcher/matcher/rollout"
)

func reports(t *testing.T, status int, input, now string) []rolloutReport {
	t.Helper()
	var report struct{ Rollouts []rolloutReport }
	output := run(t, status, input, "rollout", "-", "--now", now, "-o", "json")
	require.NoError(t, json.NewDecoder(strings.NewReader(output)).Decode(&report))
	return report.Rollouts
}

func TestRolloutCases(t *testing.T) {
	files, err := filepath.Glob("../../testdata/cases/rollout*/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, name := range files {
		t.Run(filepath.Base(name), func(t *testing.T) {
			var c struct {
				About, Now string
				Want       rolloutReport
				Objects    json.RawMessage
			}
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			require.NoError(t, yaml.Unmarshal(text, &c))
			got := reports(t, 0, string(c.Objects), c.Now)[0]
			for i, action := range got.Actions {
				require.NotEmpty(t, action.Reason)
				got.Actions[i] = actionReport{ReplicaSet: action.ReplicaSet, Verb: action.Verb, Replicas: action.Replicas}
			}
			require.Equal(t, []any{c.Want.Current, c.Want.MatchedBy, c.Want.Redeploy}, []any{got.Current, got.MatchedBy, got.Redeploy}, c.About)
			require.ElementsMatch(t, c.Want.Twins, got.Twins, c.About)
			require.ElementsMatch(t, c.Want.Actions, got.Actions, c.About)
			require.Equal(t, got.Redeploy, len(got.Changes) > 0)
		})
	}
}

const noon = "2026-03-01T12:00:00Z"

// fleetWith edits examples/fleet.yaml. Its first rollout is web, with two sets, and its second is cart.
func fleetWith(t *testing.T, oldAndNew ...string) string {
	text, err := os.ReadFile("../../examples/fleet.yaml")
	require.NoError(t, err)
	return strings.NewReplacer(oldAndNew...).Replace(string(text))
}

func TestFieldsThatTheTypesLackStillCount(t *testing.T) {
	const desired, stored = `image: "web:1.0"}`, `image: "web:1.0", imagePullPolicy: IfNotPresent}`
	with := func(container, fields string) string { return container + "\n      " + fields }

	added := reports(t, 0, fleetWith(t, desired, with(desired, "future: 1")), noon)[0]
	require.True(t, added.Redeploy, "the label matches the partial view only")
	require.Equal(t, "spec.future: added 1", added.Changes[0].String())

	changed := reports(t, 0, fleetWith(t, desired, with(desired, "resources: {limits: {cpu: 2}}"), stored, with(stored, "resources: {limits: {cpu: 1}}"),
		"97c5b565", "other", "5f7d6dc49", "another"), noon)[0]
	require.True(t, changed.Redeploy)
	require.Contains(t, changed.Changes[0].Path, "spec.resources")

	same := reports(t, 0, fleetWith(t,
		desired, with(desired, "resources: {limits: {cpu: 2000m}}\n      volumes: [{name: v, image: {reference: data}}]"),
		stored, with(stored, "resources: {limits: {cpu: 2}}\n      volumes: [{name: v, image: {reference: data, pullPolicy: Always}}]")), noon)[0]
	require.Equal(t, rollout.ByTemplate, same.MatchedBy)
}

func TestOneBadRolloutDoesNotHideTheOthers(t *testing.T) {
	for want, edit := range map[string][]string{
		"either blueGreen or canary":    {"blueGreen: {activeService: web}", "{}"},
		"is missing":                    {"blueGreen: {activeService: web}", "canary: {}\n  workloadRef: {kind: Deployment, name: gone}"},
		"has no metadata.uid":           {"namespace: shop, uid: 7f3c2a10-0001", "namespace: shop"},
		"ReplicaSet shop/web-5f7d6dc49": {"2026-02-01T09:00:00Z\"\n  labels: {app: web", "yesterday\"\n  labels: {app: web"},
		"in two versions":               {"name: web-5f7d6dc49", "name: web-97c5b565"},
	} {
		got := reports(t, 2, fleetWith(t, edit...), noon)
		require.Contains(t, got[0].Error, want)
		require.Empty(t, got[0].Actions)
		require.True(t, got[1].Redeploy)
	}
}

func TestAnAbortWaitsForTheActiveService(t *testing.T) {
	aborted := fleetWith(t, "stableRS: 97c5b565\n  blueGreen: {activeSelector: 97c5b565}", "stableRS: 5f7d6dc49\n  abort: true")
	aborted = aborted[:strings.LastIndex(aborted, "---")] // without its Service
	selecting := func(name string) string {
		return aborted + core("Service", "namespace: shop, name: "+name, "spec: {selector: {rollouts-pod-template-hash: 97c5b565}}")
	}
	require.Len(t, reports(t, 0, selecting("web-preview"), noon)[0].Actions, 1)
	require.Empty(t, reports(t, 0, selecting("web"), noon)[0].Actions)
}

func TestAMissingServiceIsNamedOnlyWhereItWouldProtect(t *testing.T) {
	for strategy, warns := range map[string]bool{
		"blueGreen: {activeService: gone}":                           true,
		"canary: {canaryService: gone, trafficRouting: {nginx: {}}}": true,
		"canary: {canaryService: gone}":                              false,

		"canary: {pingPong: {pingService: gone, pongService: web}, trafficRouting: {alb: {}}}": false,
	} {
		output := run(t, 0, fleetWith(t, "blueGreen: {activeService: web}", strategy), "rollout", "-")
		require.Equal(t, warns, strings.Contains(output, "Service gone is not in the input"), strategy)
	}
}

// That a Service selects the stable set says nothing about the traffic of the aborted one.
func TestAServiceIsNoWeight(t *testing.T) {
	dynamic := "canary: {stableService: web, trafficRouting: {nginx: {}}, dynamicStableScale: true}"
	const promoted, aborted = "stableRS: 97c5b565\n  blueGreen: {activeSelector: 97c5b565}", "stableRS: 5f7d6dc49\n  abort: true"
	fleet := fleetWith(t, "blueGreen: {activeService: web}", dynamic, promoted, aborted)
	fleet = fleet[:strings.LastIndex(fleet, "---")] + core("Service", "namespace: shop, name: web", "spec: {selector: {rollouts-pod-template-hash: 5f7d6dc49}}")
	got := reports(t, 0, fleet, noon)[0].Actions
	require.Len(t, got, 1)
	require.Equal(t, rollout.SetDeadline, got[0].Verb)
}

func TestTheActiveSetOfTheStatusStaysAfterItsServiceHasMoved(t *testing.T) {
	require.Len(t, reports(t, 0, fleetWith(t), noon)[0].Actions, 1)
	require.Empty(t, reports(t, 0, fleetWith(t, "activeSelector: 97c5b565", "activeSelector: 5f7d6dc49"), noon)[0].Actions)
}

func TestOnlyThePingAndPongServicesProtectNothing(t *testing.T) {
	const pingPong = "canary: {pingPong: {pingService: ping, pongService: pong}, trafficRouting: {alb: {}}}"
	const selectsOldSet = "spec: {selector: {rollouts-pod-template-hash: 5f7d6dc49}}"
	for _, test := range []struct {
		services  []string // those that select the old set
		protected bool
	}{
		{services: []string{"ping"}},
		{services: []string{"pong"}},
		{services: []string{"debug"}, protected: true},
		{services: []string{"debug", "ping"}, protected: true},
	} {
		fleet := fleetWith(t, "blueGreen: {activeService: web}", pingPong)
		for _, name := range test.services {
			fleet += core("Service", "namespace: shop, name: "+name, selectsOldSet)
		}
		actions := reports(t, 0, fleet, noon)[0].Actions
		require.Equal(t, test.protected, len(actions) == 0, test.services)
	}
}
