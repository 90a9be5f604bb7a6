package wire

import (
	"time"

	"github.com/onticdb/ontic/validation/report"
)

// A SourceState says whether a dataset is following a source.
type SourceState string

// The states of a source. In any but the first two, the dataset keeps what it last had from the source.
const (
	// SourceStarting has not finished a sync with its present mapping.
	SourceStarting SourceState = "starting"
	SourceCurrent  SourceState = "current"
	// SourceUnreachable has failed in a way that may pass.
	SourceUnreachable SourceState = "unreachable"
	// SourceStopped does not fit its mapping, or the server's configuration does not say where it is.
	SourceStopped SourceState = "stopped"
	// SourceEmpty has a table that had rows and now has none. Someone must confirm that.
	SourceEmpty SourceState = "empty"
)

// SourceStatus describes one source of a dataset.
type SourceStatus struct {
	Name    string      `json:"name"`
	State   SourceState `json:"state"`
	Problem string      `json:"problem,omitempty"`
	// Polled says why the source is read in full at intervals. It is empty if its log is followed.
	Polled string `json:"polled,omitempty"`
	// SyncedAt is the time as of which the dataset reflects the source, and LagSeconds how long ago that is.
	SyncedAt   time.Time `json:"syncedAt,omitzero"`
	LagSeconds float64   `json:"lagSeconds"`
	// RowsRead is how far a sync that is under way has come.
	RowsRead int64         `json:"rowsRead,omitempty"`
	Tables   []SourceTable `json:"tables"`
	// Held and Conflicts list up to 1,000 each: the first rows, and the latest conflicts.
	HeldCount     int        `json:"heldCount"`
	Held          []HeldRow  `json:"held"`
	ConflictCount int        `json:"conflictCount"`
	Conflicts     []Conflict `json:"conflicts"`
}

// A SourceTable is a table, query or file that a mapping reads, with its rows at the last sync.
type SourceTable struct {
	Name string `json:"name"`
	Rows int    `json:"rows"`
}

// A HeldRow is a change in a source that the dataset has not taken.
type HeldRow struct {
	// Object is an ID. It is empty if the row is too damaged to tell.
	Object string `json:"object,omitempty"`
	Table  string `json:"table"`
	// Deleted says that the row is gone from the source.
	Deleted bool `json:"deleted,omitempty"`
	// Reserved says that it waits only for the action that has reserved its object.
	Reserved bool           `json:"reserved,omitempty"`
	Reason   string         `json:"reason"`
	Report   *report.Report `json:"report,omitempty"`
	// SyncedAt, if it is known, is that of the last sync that held back no row of the object.
	SyncedAt time.Time `json:"syncedAt,omitzero"`
}

// A Conflict is an edit in the dataset that a change in a source has replaced. Values are in N-Triples.
type Conflict struct {
	Object   string    `json:"object"`
	Property string    `json:"property"`
	Edited   []string  `json:"edited"`
	Source   []string  `json:"source"`
	Time     time.Time `json:"time"`
}

// SourceList is the sources of a dataset, in order of name.
type SourceList struct {
	Sources []SourceStatus `json:"sources"`
}

// SyncRequest asks for a source to be read now.
type SyncRequest struct {
	// ConfirmEmpty accepts that tables which had rows have none now, and deletes what came from them.
	ConfirmEmpty bool `json:"confirmEmpty,omitempty"`
}

// Provenance says where the values of an object came from.
type Provenance struct {
	Values []ValueOrigin `json:"values"`
	// Truncated says that the object has more than the 1,000 values that are listed.
	Truncated bool `json:"truncated,omitempty"`
}

// A ValueOrigin is one value of an object, in N-Triples. Without a Source it was written in the dataset.
type ValueOrigin struct {
	Property string    `json:"property"`
	Value    string    `json:"value"`
	Source   string    `json:"source,omitempty"`
	SyncedAt time.Time `json:"syncedAt,omitzero"`
}
