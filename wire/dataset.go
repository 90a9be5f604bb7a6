package wire

import "time"

// DatasetInfo describes a dataset.
type DatasetInfo struct {
	Name    string         `json:"name"`
	Created time.Time      `json:"created"`
	Options DatasetOptions `json:"options"`
	// Quads and Graphs count the ontology and the inferred triples too. Graphs are named graphs.
	Quads    int              `json:"quads"`
	Graphs   int              `json:"graphs"`
	Commit   Commit           `json:"commit"`
	Ontology *OntologyVersion `json:"ontology,omitempty"`
	// Failure is set in a list for a dataset that is out of service, which has only its name and options.
	Failure string `json:"failure,omitempty"`
}

// DatasetOptions are the settings of a dataset. The zero value gives the defaults.
type DatasetOptions struct {
	// UnionDefaultGraph makes the default graph of SPARQL the union of all graphs, the ontology and the
	// inferred triples among them. In a dataset without it, the default graph is the unnamed graph and
	// the inferred triples. Given as false it chooses nothing: a new dataset gets the union, and an
	// existing one stays as it is.
	UnionDefaultGraph bool `json:"unionDefaultGraph"`
	// NoUnionDefaultGraph turns UnionDefaultGraph off. It is never set in the options of a dataset.
	NoUnionDefaultGraph bool `json:"-"`
	// StrictDefaultGraph makes the default graph the unnamed graph alone, as in the W3C's tests. It
	// turns UnionDefaultGraph off.
	StrictDefaultGraph bool `json:"strictDefaultGraph"`
	// AnonymousRead lets the server answer queries that come without a token.
	AnonymousRead bool `json:"anonymousRead"`
	// ReportOnly admits and tracks violations, whatever mode the ontology asks for.
	ReportOnly bool             `json:"reportOnly"`
	History    HistoryRetention `json:"history"`
}

// HistoryRetention bounds a dataset's history. The oldest commits go when any bound is passed. A bound of
// zero is the default.
type HistoryRetention struct {
	// Commits is how many commits back one can read: by default 100,000. Negative means none.
	Commits int `json:"commits"`
	// Seconds is how far back one can read: by default seven days.
	Seconds int64 `json:"seconds"`
	// Bytes is the space for changes: by default 256 MiB. The latest commit is exempt.
	Bytes int64 `json:"bytes"`
}

// Freshness says how recent a read must be. The zero value is linearizable.
type Freshness struct {
	// Local reads what this replica has applied, and needs no quorum.
	Local bool
	// AtLeast reads locally if this replica has applied the commit with this ID or number, and waits
	// for it otherwise.
	AtLeast string
	// Dataset, if set, is the only one to which AtLeast applies.
	Dataset string
}

// DatasetList is the answer to GET /v1/datasets.
type DatasetList struct {
	Datasets []DatasetInfo `json:"datasets"`
}
