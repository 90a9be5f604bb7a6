package wire

// The roles to which the server itself gives a meaning.
const (
	// RoleAdmin manages datasets, ontologies and tokens, and writes.
	RoleAdmin = "admin"
	// RoleWriter writes data directly: SPARQL Update, the Graph Store Protocol and loads.
	RoleWriter = "writer"
	// RoleMonitor reads metrics and the status of the cluster.
	RoleMonitor = "monitor"
)

// A Right is what an operation asks of its caller's token.
type Right int

// The rights. From ToQuery to ToManageServer, each includes those before it.
const (
	NoToken Right = iota
	AnyToken
	// ToQuery reads a dataset's current data.
	ToQuery
	// ToRead also reads its history, ontology and reports.
	ToRead
	// ToAct changes it through actions, which its policy governs.
	ToAct
	// ToWrite changes it directly.
	ToWrite
	// ToManageDataset changes its options, ontology and controls.
	ToManageDataset
	// ToManageServer covers the tokens, the cluster's members and backups.
	ToManageServer
	// ToMonitor reads the metrics and the status of the cluster.
	ToMonitor
)

// String says who has the right.
func (r Right) String() string {
	return [...]string{
		NoToken:         "no token",
		AnyToken:        "a token",
		ToQuery:         "a token that covers the dataset, unless that allows anonymous reading",
		ToRead:          "a token that covers the dataset",
		ToAct:           "a token that covers the dataset and is not read-only",
		ToWrite:         "the role writer or admin",
		ToManageDataset: "the role admin",
		ToManageServer:  "the role admin on all datasets",
		ToMonitor:       "the role monitor or admin on all datasets",
	}[r]
}
