package wire

import (
	"time"

	"github.com/onticdb/ontic/internal/fault"
)

// A Briefing asks the core for its parts of an enclave's next bundle.
type Briefing struct {
	Enclave string
	// Ontology is the hash of the bundle's package, which must be the installed one.
	Ontology string
	NoData   bool
}

// EnclaveStatus is an enclave's account of itself.
type EnclaveStatus struct {
	Enclave   string `json:"enclave"`
	Dataset   string `json:"dataset"`
	Authority string `json:"authority"`
	Bundle    Bundle `json:"bundle"`
	// Unverified says that the member which answers has no verified copy of the bundle, and so runs no action.
	Unverified bool `json:"unverified,omitempty"`
	// Actions are those whose changes are still only local, and the latest that the core has refused.
	Actions []Fate `json:"actions"`
	// RefusedAnnotations are the latest edits that the core has refused.
	RefusedAnnotations []RefusedAnnotation `json:"refusedAnnotations,omitempty"`
	// DirectWrites counts those that the next snapshot will replace, and ReplacedWrites those that one has.
	DirectWrites   int `json:"directWrites"`
	ReplacedWrites int `json:"replacedWrites"`
}

// A DirectChange is the quads that a write removed and added, as N-Quads.
type DirectChange struct {
	Removed string `json:"removed"`
	Added   string `json:"added"`
}

// A DirectWrite is a write at an enclave that was not an action, and so never reaches the core.
type DirectWrite struct {
	Commit Commit `json:"commit"`
	// Replaced says that a bundle's snapshot has since taken the place of its change.
	Replaced bool `json:"replaced"`
	DirectChange
}

// A DirectWritePage lists direct writes, oldest first.
type DirectWritePage struct {
	Writes []DirectWrite `json:"writes"`
	// Next, unless empty, is the "after" of the next page.
	Next string `json:"next,omitempty"`
}

// ForgottenWrites counts the copies of direct writes that were deleted.
type ForgottenWrites struct {
	Forgotten int `json:"forgotten"`
}

// Bundle identifies an installed bundle.
type Bundle struct {
	Serial  uint64    `json:"serial"`
	Created time.Time `json:"created"`
	Digest  string    `json:"digest"`
	// Key is the ID of the key that signed it.
	Key      string         `json:"key"`
	Ontology BundleOntology `json:"ontology"`
	Policy   string         `json:"policy,omitempty"`
}

// InstalledBundle is the answer to an installation.
type InstalledBundle struct {
	Bundle
	// Repeated says that the bundle was already installed.
	Repeated bool `json:"repeated,omitempty"`
	// The local actions that the core has accepted, whose changes were dropped, and that await it.
	Accepted int `json:"accepted"`
	Dropped  int `json:"dropped"`
	Kept     int `json:"kept"`
	// Forgotten counts the actions that the core had accepted and no longer has, as after a restore. The next
	// delta offers them again.
	Forgotten int `json:"forgotten,omitempty"`
	// ReplacedWrites counts the direct writes that the bundle's snapshot has replaced. Copies are kept.
	ReplacedWrites int `json:"replacedWrites,omitempty"`
	// Withdrawn names what the enclave may no longer read. If there is any, its history now begins with Commit.
	Withdrawn []string `json:"withdrawn,omitempty"`

	Annotations MergedAnnotations `json:"annotations"`
	Commit      Commit            `json:"commit"`
}

// An ImportReport is the answer to an import.
type ImportReport struct {
	Enclave string `json:"enclave"`
	// Actions has the fate of each action of the delta. Judged counts those that this import judged.
	Actions     []Fate            `json:"actions"`
	Judged      int               `json:"judged"`
	Annotations MergedAnnotations `json:"annotations"`
	// WentBack says that the core lacks what it once told the enclave, as after a restore. Forgotten counts the
	// Actions that it had accepted, and that were offered again.
	WentBack  bool `json:"wentBack,omitempty"`
	Forgotten int  `json:"forgotten,omitempty"`
	// DryRun says that the report is of an import that was not made.
	DryRun bool `json:"dryRun,omitempty"`
}

// Imports is what the core has judged of one enclave.
type Imports struct {
	Enclave string `json:"enclave"`
	// LastImport is when an import last judged an action, and Total counts all that have been.
	LastImport time.Time `json:"lastImport,omitzero"`
	Total      int       `json:"total"`
	// Actions are the latest, newest first.
	Actions []Fate `json:"actions"`
}

// A Fate is what became of one action.
type Fate struct {
	// ID is that of the request at the enclave.
	ID      string      `json:"id"`
	Action  string      `json:"action"`
	Object  string      `json:"object"`
	Actor   string      `json:"actor"`
	Outcome FateOutcome `json:"outcome"`
	// Imported is when the core judged it.
	Imported time.Time `json:"imported,omitzero"`
	// Request is the ID of the request at the core, if it became one.
	Request string     `json:"request,omitempty"`
	Code    fault.Code `json:"code,omitempty"`
	Message string     `json:"message,omitempty"`
	// Performed says that the enclave made the action's outside calls. The core neither repeats nor
	// undoes them, so a refusal needs a person.
	Performed bool `json:"performed,omitempty"`
}

// A FateOutcome is the core's word on an enclave's action.
type FateOutcome string

// The outcomes. Only the first two are final.
const (
	FateAccepted      FateOutcome = "accepted"
	FateRefused       FateOutcome = "refused"
	FateNeedsApproval FateOutcome = "needs_approval"
	// FateWaiting is an action that cannot be judged yet. The core keeps it, and judges it once it can.
	FateWaiting FateOutcome = "waiting"
	// FateUnjudged is an action of which no bundle has brought word.
	FateUnjudged FateOutcome = "unjudged"
)

// BundleOntology identifies a package.
type BundleOntology struct {
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	Hash    string `json:"hash"`
}

// ImportList is the answer to GET /enclave/imports.
type ImportList struct {
	Enclaves []Imports `json:"enclaves"`
}
