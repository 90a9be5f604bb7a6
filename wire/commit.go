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
	// Report holds the new results that did not refuse the write, if there are any.
	Report *report.Report `json:"report,omitempty"`
}
