package server

import "maps"

// genome describes the valid objects of one kind that random histories move between.
type genome struct {
	// text has a <name> for each gene.
	text  string
	genes map[string][]string
	// additions are the other writer's: a JSON Pointer and a value.
	additions [][2]string
}

func newGenome(kind, body string, genes map[string][]string, additions ...[2]string) genome {
	all := map[string][]string{
		"labels":      {"", "labels: {a: '1'},", "labels: {a: '2', b: ''},"},
		"annotations": {"", "annotations: {a: '1'},", "annotations: {b: '2'},"},
	}
	maps.Copy(all, genes)
	return genome{"{apiVersion: " + kind + ", metadata: {<labels> <annotations>}, " + body + "}", all,
		append(additions, [2]string{"/metadata/labels/theirs", `"1"`}, [2]string{"/metadata/annotations/theirs", `"1"`})}
}

func workloadGenome(kind string, specifics ...string) genome {
	return newGenome("apps/v1, kind: "+kind, `spec: {<specifics> <ready> selector: {matchLabels: {app: app}}, template: {metadata: {labels: {app: app}},
		spec: {<account> <pod> <tolerations> <init> volumes: [{name: v, <volume>}, <more-volumes>],
		containers: [{name: app, image: "<image>", <env> <ports> <probe> <resources> <args> <security>}, <more-containers>]}}}`,
		map[string][]string{
			"specifics":       append(specifics, ""),
			"ready":           {"", "minReadySeconds: 0,", "minReadySeconds: 5,"},
			"account":         {"", "serviceAccountName: a,", "serviceAccountName: b,", "serviceAccount: c,"},
			"pod":             {"", "nodeSelector: {a: b},", "hostPID: true,", "hostPID: false,", "terminationGracePeriodSeconds: 0,", "securityContext: {runAsUser: 0},"},
			"tolerations":     {"", "tolerations: [{operator: Exists}],", "tolerations: [{key: a, effect: NoSchedule}, {key: b}],", "tolerations: [{key: a}],"},
			"init":            {"", "initContainers: [{name: a, image: 'a:1'}, {name: b, image: 'b:1'}],", "initContainers: [{name: b, image: 'b:2'}, {name: a, image: 'a:1'}],"},
			"volume":          {"", "emptyDir: {medium: Memory}", "configMap: {name: a}", "secret: {secretName: a, defaultMode: 256}", "projected: {sources: [{serviceAccountToken: {path: t}}]}"},
			"more-volumes":    {"", "{name: w, hostPath: {path: /w}}"},
			"image":           {"app:1", "app:2", "app:latest"},
			"more-containers": {"", "{name: helper, image: 'helper:1', volumeMounts: [{name: v, mountPath: /v}]}"},
			"env": {"", "env: [{name: A, value: a}, {name: B, value: ''}],", "env: [{name: B, value: b}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],",
				"env: [{name: A, value: a}, {name: B, value: b}, {name: A, value: again}],", "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}],"},
			"ports": {"", "ports: [{containerPort: 53, name: dns}],", "ports: [{containerPort: 54, name: dns, protocol: UDP}],",
				"ports: [{containerPort: 53, name: dns}, {containerPort: 80, name: web}, {containerPort: 53, name: udp, protocol: UDP}],"},
			"probe":     {"", "livenessProbe: {httpGet: {port: 80}},", "livenessProbe: {tcpSocket: {port: web}, periodSeconds: 3},", "livenessProbe: {exec: {command: [ok]}},"},
			"resources": {"", "resources: {limits: {cpu: 2000m}},", "resources: {limits: {cpu: 2, memory: 1Gi}},", "resources: {requests: {cpu: 0.0001}},"},
			"args":      {"", "args: [],", "args: [a, b],", "args: [b],"},
			"security": {"", "securityContext: {privileged: false},", "securityContext: {seccompProfile: {type: RuntimeDefault}},",
				"securityContext: {seccompProfile: {type: Localhost, localhostProfile: p}},"},
		},
		[2]string{"/spec/template/spec/containers/-", `{"name":"theirs","image":"sidecar:1"}`},
		[2]string{"/spec/template/spec/volumes/-", `{"name":"theirs"}`},
		[2]string{"/spec/template/spec/nodeSelector/theirs", `"1"`},
		// These two are inside blocks that the operator sets and drops.
		[2]string{"/spec/template/spec/securityContext/seLinuxOptions", `{"user":"theirs"}`},
		[2]string{"/spec/template/spec/containers/0/securityContext/seLinuxOptions", `{"user":"theirs"}`},
		[2]string{"/spec/template/spec/containers/0/env/-", `{"name":"theirs"}`})
}

var genomes = []genome{
	workloadGenome("Deployment", "replicas: 0,", "replicas: 2,", "strategy: {type: Recreate},", "strategy: {rollingUpdate: {maxUnavailable: 0}},", "paused: true,"),
	workloadGenome("DaemonSet", "revisionHistoryLimit: 1,", "updateStrategy: {rollingUpdate: {maxUnavailable: 2}},"),
	workloadGenome("StatefulSet", "replicas: 3,", "updateStrategy: {type: OnDelete},", "updateStrategy: {rollingUpdate: {partition: 1}},"),
	newGenome("v1, kind: Service", "spec: {<type> <affinity> <selector> ports: [<ports>]}", map[string][]string{
		"type": {"", "type: ClusterIP,", "type: NodePort,", "type: LoadBalancer,", "type: LoadBalancer, externalTrafficPolicy: Local,",
			"type: ExternalName, externalName: a.example.com,"},
		"affinity": {"", "sessionAffinity: ClientIP,", "sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}},"},
		"selector": {"", "selector: {a: b},", "selector: {c: d},"},
		"ports": {"{name: a, port: 80}", "{name: a, port: 81}", "{name: a, port: 80, targetPort: web}", "{name: a, port: 81}, {name: b, port: 80}",
			"{name: b, port: 53}, {name: a, port: 80}, {name: c, port: 53, protocol: UDP}", "{name: c, port: 53, protocol: UDP}"},
	}, [2]string{"/spec/ports/-", `{"name":"theirs","port":9}`}, [2]string{"/spec/selector/theirs", `"1"`}),
	newGenome("rbac.authorization.k8s.io/v1, kind: Role", "<rules>", map[string][]string{"rules": {
		"", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]", "rules: [{apiGroups: [''], resources: [pods], verbs: [get], resourceNames: [a]}]",
		"rules: [{apiGroups: [apps], resources: ['*'], verbs: [get, list]}, {apiGroups: [''], resources: [pods], verbs: [get]}]",
	}}),
	newGenome("rbac.authorization.k8s.io/v1, kind: RoleBinding", "roleRef: {kind: Role, name: a}, <subjects>", map[string][]string{"subjects": {
		"", "subjects: [{kind: User, name: a}]", "subjects: [{kind: ServiceAccount, name: a}]", "subjects: [{kind: Group, name: b}, {kind: User, name: a}]",
	}}),
	newGenome("v1, kind: Secret", "<data> <stringData>", map[string][]string{
		"data":       {"", "data: {a: YQ==},", "data: {a: '', b: Yg==},"},
		"stringData": {"", "stringData: {a: wins},", "stringData: {c: c},"},
	}, [2]string{"/data/theirs", `"YQ=="`}),
	newGenome("example.com/v1, kind: Widget", "spec: {<cache> <metrics> <tags> <ports> <routes>}", map[string][]string{
		"cache":   {"", "cache: false,", "cache: true,"},
		"metrics": {"", "metrics: {},", "metrics: {enabled: false},"},
		"tags":    {"", "tags: [a, b],", "tags: [b, c],"},
		"ports":   {"", "ports: [{name: a, number: 0}],", "ports: [{name: b}, {name: a}],"},
		"routes":  {"", "routes: [{name: a}],", "routes: [{name: a, weight: 0, note: ''}],", "routes: [{name: b, weight: 2}, {name: a}],"},
	}, [2]string{"/spec/tags/-", `"theirs"`}, [2]string{"/spec/ports/-", `{"name":"theirs"}`}),
}
