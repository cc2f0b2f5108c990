package merge

import "testing"

func TestWhatAChangeClearsBesideIt(t *testing.T) {
	const (
		rolling  = "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}"
		recreate = "strategy: {type: Recreate}"
		policy   = `f:template: {f:spec: {f:containers: {'k:{"name":"a"}': {f:imagePullPolicy: {}}}}}`
	)
	app := func(members string) string { return "template: {spec: {containers: [{name: a, " + members + "}]}}" }
	checkMerges(t, []mergeRow{
		{
			reason: "setting one arm of a one-of removes the other",
			kind:   pod, desired: "volumes: [{name: a, emptyDir: {}}]", want: "volumes: [{name: a, emptyDir: {}}]",
			live: "volumes: [{name: a, hostPath: {path: /a}}]",
		},
		{
			reason: "a new type removes what only the old one allows",
			kind:   deployment, desired: recreate, live: rolling, want: recreate,
		},
		{
			reason: "what desired sets is never cleared",
			kind:   deployment, desired: "strategy: {type: Recreate, rollingUpdate: {maxSurge: 25%}}", live: rolling,
			want: "strategy: {type: Recreate, rollingUpdate: {maxSurge: 25%}}",
		},
		{
			reason: "another writer's type gives way to the default that desired needs",
			kind:   deployment, desired: "strategy: {rollingUpdate: {maxSurge: 1}}", live: recreate,
			want: "strategy: {rollingUpdate: {maxSurge: 1}}",
		},
		{
			reason: "a default goes when the value that it came from changes",
			kind:   deployment, desired: app("image: a:latest"), want: app("image: a:latest"),
			live: app("image: a:1, imagePullPolicy: IfNotPresent"),
		},
		{
			reason: "it stays if the new value has the same default",
			kind:   deployment, desired: app("image: a:2"), want: app("image: a:2, imagePullPolicy: IfNotPresent"),
			live: app("image: a:1, imagePullPolicy: IfNotPresent"),
		},
		{
			reason: "it stays if another writer chose it",
			kind:   deployment, desired: app("image: a:latest"),
			live:   app("image: a:1, imagePullPolicy: IfNotPresent"),
			owners: owners{"other": policy},
			want:   app("image: a:latest, imagePullPolicy: IfNotPresent"),
		},
		{
			reason: "an alias goes whoever wrote it, since it would bring the old value back",
			kind:   pod, last: "serviceAccountName: a", live: "serviceAccountName: a, serviceAccount: a",
			owners: owners{"other": "f:serviceAccount: {}"},
		},
	})
}
