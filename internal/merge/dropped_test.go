package merge

import "testing"

// In each row we applied last under spec, and now want an empty spec. Owners gives each manager's FieldsV1 under spec.
func TestWhatBecomesOfWhatDesiredDropped(t *testing.T) {
	for reason, row := range map[string]struct {
		kind, last, live, want string
		owners                 owners
	}{
		"a value goes, whoever changed it":          {bare, "a: 1", "a: 2", "", owners{"other": "f:a: {}"}},
		"but not one changed through a subresource": {bare, "a: 1", "a: 2", "a: 2", owners{"scale": "f:a: {}"}},
		"a placeholder that another filled stays":   {bare, "a: ''", "a: x", "a: x", owners{"other": "f:a: {}"}},
		"also when nothing says who did":            {bare, "a: []", "a: [x]", "a: [x]", nil},
		"one that our own write filled goes":        {bare, "a: ''", "a: x", "", owners{"us": "f:a: {}"}},
		"and so does one that is still empty":       {bare, "a: ''", "a: ''", "", owners{"us": "f:a: {}"}},
		"an injected caBundle stays": {
			bare, "caBundle: Cg==", "caBundle: eA==", "caBundle: eA==", owners{"other": "f:caBundle: {}"},
		},
		"replicas stay without managedFields": {
			"apps/v1 StatefulSet", "replicas: 3", "replicas: 0", "replicas: 0", nil,
		},
		"as does a size that replaced our 0": {
			"v1 ReplicationController", "replicas: 0", "replicas: 4", "replicas: 4", nil,
		},
		"a block takes its defaults with it": {
			bare, "b: {a: 1}", "b: {a: 1, d: 2}", "", owners{"us": "f:b: {f:a: {}, f:d: {}}"},
		},
		"also those under our earlier name": {
			bare, "b: {a: 1}", "b: {a: 2, d: 2}", "", owners{"old:key": "f:b: {f:d: {}}", "other": "f:b: {f:a: {}}"},
		},
		"without managedFields they stay": {bare, "b: {a: 1}", "b: {a: 1, d: 2}", "b: {d: 2}", nil},
		"malformed managedFields count as none": {
			bare, "b: {a: 1}", "b: {a: 1, d: 2}", "b: {d: 2}", owners{"us": "f:b: {f:a: {}, f:d: 1}"},
		},
		"another writer's member stays": {
			bare, "b: {a: 1}", "b: {a: 1, d: 2, t: 3}", "b: {t: 3}",
			owners{"us": "f:b: {f:a: {}, f:d: {}}", "other": "f:b: {f:t: {}}"},
		},
		"also in an entry that was folded with ours": {
			bare, "b: {a: 1}", "b: {a: 1, t: 3}", "b: {t: 3}", owners{"ancient-changes": "f:b: {f:a: {}, f:t: {}}"},
		},
		"without a schema, so does nobody's": {
			bare, "b: {a: 1}", "b: {a: 1, u: 2}", "b: {u: 2}", owners{"us": "f:b: {f:a: {}}"},
		},
		"with a schema, nobody's goes": {
			gadget, "tls: {cert: a}", "tls: {cert: a, note: b}", "", owners{"us": "f:tls: {f:cert: {}}"},
		},
		"a default is nobody's work": {
			gadget, "tls: {cert: a}", "tls: {cert: a, mode: strict}", "",
			owners{"us": "f:tls: {f:cert: {}}", "other": "f:tls: {f:mode: {}}"},
		},
		"a block needs a member with a value": {
			bare, "b: {a: 1}", "b: {a: 1, t: {}}", "", owners{"us": "f:b: {f:a: {}}", "other": "f:b: {f:t: {}}"},
		},
		"and the members that it requires": {
			gadget, "backup: {bucket: a}", "backup: {bucket: a, note: b}", "",
			owners{"us": "f:backup: {f:bucket: {}}", "other": "f:backup: {f:note: {}}"},
		},
		"an atomic block goes whole": {
			bare, "b: {a: 1}", "b: {a: 1, t: 2}", "", owners{"other": "f:b: {}"},
		},
		"labels are no block": {
			bare, "labels: {a: x}", "labels: {a: x, b: x}", "labels: {b: x}",
			owners{"us": "f:labels: {f:a: {}, f:b: {}}"},
		},
		"a block inside a block goes by its own way": {
			pod, "securityContext: {seccompProfile: {type: Localhost}}",
			"securityContext: {runAsUser: 1, seccompProfile: {type: Localhost, localhostProfile: p}}",
			"securityContext: {runAsUser: 1}",
			owners{
				"us":    "f:securityContext: {f:seccompProfile: {f:type: {}}}",
				"other": "f:securityContext: {f:runAsUser: {}, f:seccompProfile: {f:localhostProfile: {}}}",
			},
		},
		"a null goes":                {bare, "a: null", "a: null", "", nil},
		"a value in its place stays": {bare, "a: null", "a: 1", "a: 1", nil},
	} {
		t.Run(reason, func(t *testing.T) {
			mergeRow{kind: row.kind, last: row.last, live: row.live, want: row.want, owners: row.owners}.check(t)
		})
	}
}

func TestWhenADroppedValueGoesAllTheSame(t *testing.T) {
	checkMerges(t, []mergeRow{
		{
			reason: "no autoscaler starts from our own 0 replicas",
			kind:   deployment, last: "replicas: 0", live: "replicas: 0",
		},
		{
			reason: "the caller has found that the block is invalid without our members",
			kind:   bare, last: "b: {a: 1}", live: "b: {a: 1, t: 3}",
			owners: owners{"us": "f:b: {f:a: {}}", "other": "f:b: {f:t: {}}"},
			rules:  Rules{GoWhole: map[string]bool{"spec.b": true}},
		},
		{
			reason: "a probe cannot stand without its handler", kind: pod,
			last:    "containers: [{name: a, livenessProbe: {exec: {command: [x]}}}]",
			desired: "containers: [{name: a}]",
			live:    "containers: [{name: a, livenessProbe: {exec: {command: [x]}, periodSeconds: 7}}]",
			owners:  owners{"other": `f:containers: {'k:{"name":"a"}': {f:livenessProbe: {f:periodSeconds: {}}}}`},
			want:    "containers: [{name: a}]",
		},
	})
}
