package wire

// A Member is a server of a cluster, as the operator describes it.
type Member struct {
	Name string `json:"name"`
	// HTTP is the address for clients, and Raft the one for the other members.
	HTTP string `json:"http"`
	Raft string `json:"raft"`
	// ReadReplica makes the member hold every dataset and never vote.
	ReadReplica bool `json:"readReplica,omitempty"`
}

// ClusterStatus describes a cluster as one member sees it. A lone node describes itself as a member "local".
type ClusterStatus struct {
	// Member is the one that answered.
	Member  string         `json:"member"`
	Members []MemberStatus `json:"members"`
	// Shards are the catalog, whose Dataset is empty, and then the datasets by name.
	Shards []ShardStatus `json:"shards"`
}

// MemberStatus describes a member.
type MemberStatus struct {
	Member
	// State is invited, joining, serving or leaving.
	State     string `json:"state"`
	Reachable bool   `json:"reachable"`
	Ready     bool   `json:"ready"`
	// Problem says why the member is not reachable or not ready.
	Problem string `json:"problem,omitempty"`
	// FreeBytes is what writes may still take on its disk.
	FreeBytes uint64 `json:"freeBytes"`
}

// ShardStatus describes the replicas of a dataset or of the catalog.
type ShardStatus struct {
	Dataset  string          `json:"dataset"`
	Leader   string          `json:"leader"`
	Replicas []ReplicaStatus `json:"replicas"`
}

// ReplicaStatus describes a replica. Its progress is zero if its member did not answer.
type ReplicaStatus struct {
	// Member is empty for a replica on a disk that was lost.
	Member string       `json:"member"`
	Voter  bool         `json:"voter"`
	State  ReplicaState `json:"state"`
	Progress
}

// Progress is how far a running replica has come.
type Progress struct {
	Running bool   `json:"running"`
	Leads   bool   `json:"leads"`
	Commit  uint64 `json:"commit"`
	Applied uint64 `json:"applied"`
	Quads   int    `json:"quads"`
	// Replicas with the same Position must have the same Hash, which is computed only on request.
	Position string `json:"position"`
	Hash     string `json:"hash,omitempty"`
	// HasLeader and Elections are as this replica has seen them since it started.
	HasLeader bool   `json:"hasLeader"`
	Elections uint64 `json:"elections"`
	// Failure says why the replica is out of service, and names the damaged file if there is one.
	Failure string `json:"failure,omitempty"`
}

// ReplicaState is how far a replica has come. It only ever moves forward, so acting on an old placement
// does no harm.
type ReplicaState string

// The states.
const (
	// ReplicaJoining replicas are catching up, without a vote.
	ReplicaJoining ReplicaState = "joining"
	ReplicaServing ReplicaState = "serving"
	// ReplicaLeaving replicas are removed from the Raft group once no voter is joining, and then forgotten.
	ReplicaLeaving ReplicaState = "leaving"
)

// Health is the answer to GET /healthz and GET /readyz.
type Health struct {
	Status string `json:"status"`
}
