package wire

import "time"

// An OntologyVersion records one installation of a package. Versions outlive the history.
type OntologyVersion struct {
	// Number counts the dataset's versions from 1.
	Number int `json:"number"`
	// Name and Version are from the package's manifest.
	Name    string    `json:"name,omitempty"`
	Version string    `json:"version,omitempty"`
	Hash    string    `json:"hash"`
	Commit  string    `json:"commit,omitempty"`
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
}

// Applied is the answer to the installation of a package. Its Report holds the results that the dataset did not have.
type Applied struct {
	Result
	Version OntologyVersion `json:"version"`
	// Diff compares the package with the one that was installed.
	Diff *OntologyDiff `json:"diff"`
	// Migration, in a dry run, is what the migration alone would do, without what is inferred from it.
	Migration *Preview `json:"migration,omitempty"`
	// Widens lists who may read more under this version than under the last.
	Widens []Widening `json:"widens,omitempty"`
	// Ends lists the requests that waited for approval and that this version ends.
	Ends []AffectedRequest `json:"ends,omitempty"`
	// WaitsFor lists, in a dry run, the requests under way that must end before this version is installed.
	WaitsFor []AffectedRequest `json:"waitsFor,omitempty"`
	// Warnings are about the package itself, such as an import that is missing.
	Warnings []string `json:"warnings,omitempty"`
	// WouldRefuse says of a dry run that a real one would be refused.
	WouldRefuse bool `json:"wouldRefuse,omitempty"`
}

// An AffectedRequest is an open request, and how an ontology version bears on it.
type AffectedRequest struct {
	ID     string `json:"id"`
	Action string `json:"action,omitempty"`
	Reason string `json:"reason"`
}

// A Widening is something that some readers may read under a new ontology version, and could not
// under the one before.
type Widening struct {
	// Readers are actors that hold a token, as "actor ann", and kinds of reader, as "role nurse".
	Readers []string `json:"readers"`
	Gains   []string `json:"gains"`
}

// Ontology is the JSON answer to GET /ontology: one version, and the list of them all.
type Ontology struct {
	OntologyVersion
	Versions []OntologyVersion `json:"versions"`
}
