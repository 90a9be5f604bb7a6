package wire

import "github.com/onticdb/ontic/rdf"

// CommitList is the answer to GET /commits.
type CommitList struct {
	Commits []Commit `json:"commits"`
	// Earlier, if set, is the until parameter that gives older commits. Only a request with until has it.
	Earlier string `json:"earlier,omitempty"`
}

// QuadChange is one quad of the feed's JSON form. Its terms are written as in N-Triples.
type QuadChange struct {
	Op        string `json:"op"` // "add" or "remove"
	Subject   string `json:"subject"`
	Predicate string `json:"predicate"`
	Object    string `json:"object"`
	Graph     string `json:"graph,omitempty"`
}

// NewQuadChange returns the addition or the removal of a quad.
func NewQuadChange(added bool, q rdf.Quad) QuadChange {
	change := QuadChange{Op: "remove", Subject: q.S.String(), Predicate: q.P.String(), Object: q.O.String()}
	if added {
		change.Op = "add"
	}
	if !q.G.IsZero() {
		change.Graph = q.G.String()
	}
	return change
}

// The JSON forms of a difference and of the change feed, which the server streams.
type (
	// CommitDiff is the answer to GET /diff.
	CommitDiff struct {
		DiffEnds
		Changes []QuadChange `json:"changes"`
	}
	// DiffEnds are the IDs of the two commits.
	DiffEnds struct {
		From string `json:"from"`
		To   string `json:"to"`
	}
	// ChangePage is the answer to GET /changes.
	ChangePage struct {
		Next    string          `json:"next"`
		Commits []ChangedCommit `json:"commits"`
	}
	// A ChangedCommit is a commit with its changes.
	ChangedCommit struct {
		Commit
		Changes []QuadChange `json:"changes"`
	}
)

// Node is the answer to GET /node. It joins a node's names as an RDF term and as an object.
type Node struct {
	// Term is written as in N-Triples.
	Term string `json:"term"`
	ID   string `json:"id"`
	// Type is empty unless the node is an object that the caller can see.
	Type string `json:"type,omitempty"`
}

// NodeStatements is the answer to GET /node/statements.
type NodeStatements struct {
	Statements []Statement `json:"statements"`
	// Omitted counts those that are not listed.
	Omitted []OmittedStatements `json:"omitted,omitempty"`
}

// A Statement is a quad. Its terms are written as in N-Triples.
type Statement struct {
	Subject   string `json:"subject"`
	Predicate string `json:"predicate"`
	Object    string `json:"object"`
	Graph     string `json:"graph,omitempty"`
	// Protected says that the server maintains its graph, so that no write can remove it.
	Protected bool `json:"protected,omitempty"`
}

// OmittedStatements counts quads with one predicate that lead from a node, or if Inverse to it.
type OmittedStatements struct {
	Predicate string `json:"predicate"`
	Inverse   bool   `json:"inverse,omitempty"`
	Count     int    `json:"count"`
}

// NodeHistory is the answer to GET /node/history.
type NodeHistory struct {
	// Commits are those that changed a triple with the node as its subject or object, newest first.
	Commits []NodeCommit `json:"commits"`
	// Earlier, if set, is the until parameter that gives older commits.
	Earlier string `json:"earlier,omitempty"`
}

// A NodeCommit is what one commit did to a node.
type NodeCommit struct {
	ChangedCommit
	Truncated bool `json:"truncated,omitempty"`
}
