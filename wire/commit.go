package wire

import (
	"time"

	"github.com/onticdb/ontic/validation/report"
)

// A Commit is one accepted write that changed a dataset. Number 0 is the dataset's creation.
type Commit struct {
	// ID is unique, even among datasets that have had the same name.
	ID      string    `json:"id"`
	Number  uint64    `json:"number"`
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Added   int       `json:"added"`
	Removed int       `json:"removed"`
	// Request is the ID of the action request that made it, in lists of commits and in the change feed, if the
	// reader may see that request.
	Request string `json:"request,omitempty"`
	// Kind is "local_commit" and Authority is "local" at an enclave. Elsewhere they are empty.
	Kind      string `json:"kind,omitempty"`
	Authority string `json:"authority,omitempty"`
}

// Result is the answer to a write that was accepted.
type Result struct {
	// Commit is the write's own, or the latest if the write changed nothing.
	Commit  Commit `json:"commit"`
	Changed bool   `json:"changed"`
	// Created says that the write made the dataset.
	Created bool `json:"created,omitempty"`
	// Added and Removed count the quads that really came and went, inferred ones included.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// DryRun says that the counts and the report are those of a write that was not committed.
	DryRun bool `json:"dryRun,omitempty"`
	// Sample, in a dry run, has some of the quads that would go and come.
	Sample *Sample `json:"sample,omitempty"`
	// Report holds the new results that did not refuse the write, if there are any.
	Report *report.Report `json:"report,omitempty"`
}

// A Sample is some of the quads that a change would remove, and some that it would add.
type Sample struct {
	Removed []QuadChange `json:"removed,omitempty"`
	Added   []QuadChange `json:"added,omitempty"`
}

// SampleSize is the most removals, and the most additions, that a sample has.
const SampleSize = 10

// A Preview is what a change would do to the data. A dry run that would be refused has one in its error's details, as "preview".
type Preview struct {
	Added   int     `json:"added"`
	Removed int     `json:"removed"`
	Sample  *Sample `json:"sample,omitempty"`
}

// Reverted is the answer to the undoing of a commit.
type Reverted struct {
	Result
	// RevertConflicts are the values that were left as they are.
	RevertConflicts
	// Ontology is the new version, if the commit had installed one.
	Ontology *OntologyVersion `json:"ontology,omitempty"`
	// Widens lists who may read more under that version than under the last.
	Widens []Widening `json:"widens,omitempty"`
}

// RevertConflicts are the parts of a commit that cannot be undone without undoing later work. A revert that they refuse has
// them as its error's details.
type RevertConflicts struct {
	Count int `json:"conflictCount"`
	// Listed are the first of them.
	Listed []RevertConflict `json:"conflicts,omitempty"`
}

// A RevertConflict is a property of one subject that a later commit has changed. Its terms are written as in N-Triples.
type RevertConflict struct {
	Subject   string `json:"subject"`
	Predicate string `json:"predicate"`
	Graph     string `json:"graph,omitempty"`
	// Commit is the number of that later commit.
	Commit uint64 `json:"commit"`
}
