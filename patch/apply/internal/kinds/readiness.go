package kinds

// These kinds are named only by the rules on children.
var (
	ReplicationController = Kind{Kind: "ReplicationController"}
)
