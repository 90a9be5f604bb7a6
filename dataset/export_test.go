package dataset

// For the tests that drive replicas through the packages above this one.
var (
	Replicated = replicated
	HandOver   = handOver
)
