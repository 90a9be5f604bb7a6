package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/spelling"
	"github.com/onticdb/ontic/rdf"
)

// The namespaces of the mapping languages. A term is known by its local name in any of them, since the
// vocabularies agree wherever they share one, and published mappings mix them.
const (
	r2rml      = "http://www.w3.org/ns/r2rml#"
	rml        = "http://w3id.org/rml/"
	earlierRML = "http://semweb.mmlab.be/ns/rml#"
	earlierQL  = "http://semweb.mmlab.be/ns/ql#"
)

// The namespaces that describe files. Their terms are known by these prefixes.
var describingPrefixes = map[string]string{
	"http://www.w3.org/ns/csvw#":                   "csvw:",
	"http://www.dfki.uni-kl.de/~mschroeder/ld/ss#": "ss:",
	"http://semweb.mmlab.be/ns/fnml#":              "fnml:",
}

var defaultGraphs = []rdf.Term{rdf.IRI(r2rml + "defaultGraph"), rdf.IRI(rml + "defaultGraph")}

// A role is what a node is in a mapping, and the properties that it may then have.
type role struct{ name, properties string }

const expressionProperties = "constant column reference template"

var (
	triplesMapRole    = role{"a triples map", "logicalTable logicalSource subjectMap subject predicateObjectMap baseIRI"}
	logicalSourceRole = role{"a logical source", "tableName sqlQuery query sqlVersion source referenceFormulation iterator null"}
	sourceRole        = role{"a source", "path root null encoding compression csvw:url csvw:dialect csvw:null csvw:decimalChar csvw:format ss:url ss:sheetName"}
	dialectRole       = role{"a dialect", "csvw:delimiter csvw:encoding csvw:header csvw:headerRowCount csvw:quoteChar csvw:doubleQuote csvw:skipRows csvw:skipColumns csvw:skipBlankRows csvw:trim csvw:skipInitialSpace csvw:lineTerminators"}
	propertyRole      = role{"a predicate-object map", "predicate predicateMap object objectMap graph graphMap"}
	joinRole          = role{"an object map with a parent", "parentTriplesMap joinCondition termType"}
	conditionRole     = role{"a join condition", "child parent childMap parentMap"}
	keyRole           = role{"a side of a join condition", expressionProperties}
	subjectRole       = role{"a subject map", expressionProperties + " termType inverseExpression class graph graphMap"}
	predicateRole     = role{"a predicate map", expressionProperties + " termType inverseExpression"}
	objectRole        = role{"an object map", expressionProperties + " termType inverseExpression datatype datatypeMap language languageMap"}
	graphRole         = role{"a graph map", predicateRole.properties}
	datatypeRole      = role{"a datatype map", predicateRole.properties}
	languageRole      = role{"a language map", predicateRole.properties}

	roles = []role{
		triplesMapRole, logicalSourceRole, sourceRole, dialectRole, propertyRole, joinRole, conditionRole, subjectRole, objectRole,
	}
)

func (r role) allows(name string) bool { return slices.Contains(strings.Fields(r.properties), name) }

const noFunctions = "functions are not supported; compute the value in an SQL query, or with a SHACL rule"

// unsupported gives the reason for each property of RML's other modules.
var unsupported = map[string]string{
	"functionExecution": noFunctions, "fnml:functionValue": noFunctions, "fnml:execution": noFunctions,
	"gather":           "collections and containers are not supported",
	"quotedTriplesMap": "RML-star is not supported",
	"viewOn":           "logical views are not supported; use an SQL query",
	"logicalTarget":    "targets are not supported; remove it, and redirect the output",
	"ss:range":         "a sheet is read by rows under its header; remove it, and refer to columns by name",
}

// localName returns the name by which a term is known, or "" if it is of another vocabulary.
func localName(term rdf.Term) string {
	if !term.IsIRI() {
		return ""
	}
	iri := term.Value()
	end := strings.LastIndexAny(iri, "#/") + 1
	switch namespace := iri[:end]; {
	case namespace == r2rml || namespace == rml || namespace == earlierRML || namespace == earlierQL:
		return iri[end:]
	case describingPrefixes[namespace] != "":
		return describingPrefixes[namespace] + iri[end:]
	default:
		return ""
	}
}

// prefixed writes a term of the vocabularies as their specifications do.
func prefixed(term rdf.Term) string {
	switch name := localName(term); {
	case name == "":
		return term.String()
	case strings.Contains(name, ":"):
		return name
	case strings.HasPrefix(term.Value(), r2rml):
		return "rr:" + name
	case strings.HasPrefix(term.Value(), earlierQL):
		return "ql:" + name
	default:
		return "rml:" + name
	}
}

// misplaced explains why a node in this role cannot have a property.
func (r role) misplaced(property rdf.Term) error {
	name, written := localName(property), prefixed(property)
	if reason, ok := unsupported[name]; ok {
		return fmt.Errorf("%s: %s", written, reason)
	}
	if i := slices.IndexFunc(roles, func(other role) bool { return other.allows(name) }); i >= 0 {
		return fmt.Errorf("%s belongs on %s, not on %s", written, roles[i].name, r.name)
	}
	known := strings.Fields(r.properties)
	if r == objectRole {
		known = append(known, strings.Fields(joinRole.properties)...)
	}
	if nearest := spelling.Nearest(name, known); nearest != "" {
		return fmt.Errorf("%s is not a property of %s; did you mean %s?", written, r.name, strings.TrimSuffix(written, name)+nearest)
	}
	return fmt.Errorf("%s is not supported on %s, which takes %s", written, r.name, strings.Join(known, ", "))
}

// DataPrefixes returns the prefixes of the mapping's document, without those of the mapping languages.
func (m *Mapping) DataPrefixes() *rdf.Prefixes {
	kept := new(rdf.Prefixes)
	for name, namespace := range m.prefixes.All() {
		if localName(rdf.IRI(namespace+"term")) == "" && !strings.HasPrefix(namespace, "file:") {
			kept.Set(name, namespace)
		}
	}
	return kept
}
