// Package kinds says what the calls that act on a cluster know about each kind.
// What the comparison knows about a kind's fields is in package schema.
package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

// Kind is a kind in any version.
type Kind = schema.GroupKind

// The kinds that some rule names.
var (
	Claim                 = Kind{Kind: "PersistentVolumeClaim"}
	ConfigMap             = Kind{Kind: "ConfigMap"}
	Namespace             = Kind{Kind: "Namespace"}
	Pod                   = Kind{Kind: "Pod"}
	ReplicationController = Kind{Kind: "ReplicationController"}
	Secret                = Kind{Kind: "Secret"}
	Service               = Kind{Kind: "Service"}
	ServiceAccount        = Kind{Kind: "ServiceAccount"}
	Volume                = Kind{Kind: "PersistentVolume"}
	DaemonSet             = Kind{Group: "apps", Kind: "DaemonSet"}
	Deployment            = Kind{Group: "apps", Kind: "Deployment"}
	ReplicaSet            = Kind{Group: "apps", Kind: "ReplicaSet"}
	StatefulSet           = Kind{Group: "apps", Kind: "StatefulSet"}
	CronJob               = Kind{Group: "batch", Kind: "CronJob"}
	Job                   = Kind{Group: "batch", Kind: "Job"}
	Ingress               = Kind{Group: "networking.k8s.io", Kind: "Ingress"}
	APIService            = Kind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	CRD                   = Kind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// Facts are what is true of every object of one kind.
type Facts struct {
	// HoldsData is true if deleting the object takes data with it that no manifest can bring back.
	HoldsData bool
	// HoldsSecrets is true if an error must not quote the object's values.
	HoldsSecrets bool
	// GrantsAccess is true if the object gives someone a right for as long as it exists.
	GrantsAccess bool
	// UsedByPods is true if a pod that names the object cannot start without it.
	UsedByPods bool
	// MadeFromDesired is true if Recreate must not make the new object from the old one, as it does for other built-in
	// kinds. What desired does not name may be true of the old object alone, as a Job's selector is.
	MadeFromDesired bool
	// Record is zero unless Recreate saves the old object in the cluster until the new one exists.
	Record RecordFormat
}

// RecordFormat holds the words by which the records of two kinds differ. They are stored, so they may never change.
type RecordFormat struct {
	// Infix is the middle of the record's name, and NameKey the member of its data that names the object.
	Infix, NameKey string
}

const rbac = "rbac.authorization.k8s.io"

var table = map[Kind]Facts{
	Claim:     {HoldsData: true},
	Volume:    {HoldsData: true},
	Namespace: {HoldsData: true},
	CRD:       {HoldsData: true},

	Secret:         {UsedByPods: true, HoldsSecrets: true},
	ConfigMap:      {UsedByPods: true},
	ServiceAccount: {UsedByPods: true},

	Pod: {MadeFromDesired: true},
	Job: {MadeFromDesired: true},

	StatefulSet: {Record: RecordFormat{Infix: "size", NameKey: "statefulSet"}},
	Deployment:  {Record: RecordFormat{Infix: "deployment", NameKey: "deployment"}},

	{Group: rbac, Kind: "Role"}:               {GrantsAccess: true},
	{Group: rbac, Kind: "RoleBinding"}:        {GrantsAccess: true},
	{Group: rbac, Kind: "ClusterRole"}:        {GrantsAccess: true},
	{Group: rbac, Kind: "ClusterRoleBinding"}: {GrantsAccess: true},
}

// HasRecord reports whether Recreate saves an old object of the kind in the cluster.
func (f Facts) HasRecord() bool { return f.Record != RecordFormat{} }

// Of returns the facts on a kind. Nothing special is true of one that is not in the table.
func Of(kind Kind) Facts { return table[kind] }
