package kinds

// These kinds are named only by the rules on children.
var (
	ReplicationController = Kind{Kind: "ReplicationController"}
	APIService            = Kind{Group: "apiregistration.k8s.io", Kind: "APIService"}
	CronJob               = Kind{Group: "batch", Kind: "CronJob"}
	Ingress               = Kind{Group: "networking.k8s.io", Kind: "Ingress"}
)
