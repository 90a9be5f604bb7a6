package routes

import (
	"encoding/json"

	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

var (
	acceptExisting = Param{"accept-existing", "Install although existing data violates the shapes"}
	removePolicy   = Param{"remove-policy", "Install although the version has no policy and the installed one has"}
	waitInstall    = Param{"wait", "Seconds to wait for the executing requests that the change affects; 30 by default"}
	dryInstall     = Param{"dry-run", "Report what would change and break, and change nothing"}
)

// The ontology, and validation against it.
var (
	Validate = send[None, report.Report]("POST", "/validate", wire.ToRead, "Validate now, against the shapes in the body or else the installed ones",
		asOf, timeout, base)
	Violations = get[report.Report]("/violations", wire.ToRead, "The current validation results, without validating again")
	Why        = get[report.Explanation]("/why", wire.ToRead, "The rules and premises of an inferred triple",
		Param{"subject", "An IRI or a prefixed name"}, Param{"predicate", "An IRI, a prefixed name, or a"},
		Param{"object", "An IRI, a prefixed name, or a literal as in Turtle"}, asOf, timeout)
	GetOntology = get[wire.Ontology]("/ontology", wire.ToRead, "The installed ontology and all its versions, or in an RDF format its triples",
		Param{"version", "A version's number; by default the installed one"})
	PutOntology = send[None, wire.Applied]("PUT", "/ontology", wire.ToManageDataset,
		"Install shapes or a package as the next version; creates the dataset if needed", acceptExisting, removePolicy, waitInstall, dryInstall, base,
		Param{"owl", "Turn OWL 2 RL inference on"})
	DiffOntology = get[wire.OntologyDiff]("/ontology/diff", wire.ToRead, "Compare two ontology versions",
		Param{"from", "A version's number"}, Param{"to", "A version's number; by default the installed one"})
	RollBack = send[None, wire.Applied]("POST", "/ontology/rollback", wire.ToManageDataset, "Install an earlier version again, as the next one",
		acceptExisting, removePolicy, waitInstall, dryInstall, Param{"version", "A version's number"})
	Prefixes = get[map[string]string]("/prefixes", wire.ToRead, "The prefixes of the ontology and of the files loaded")
	Context  = get[json.RawMessage]("/context", wire.ToQuery, "The package's copy of a JSON-LD context", Param{"url", "The context's URL"})
	Outline  = get[json.RawMessage]("/ontology/types", wire.ToRead,
		"Every type with its parents, links and number of objects; or one type's constraints and actions", Param{"type", "The type to describe"})
)
