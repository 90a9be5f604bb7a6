package shapes

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// The rules of OWL 2 RL that conclude false are shapes. So an inconsistency is a validation result like any other: it
// is found at the cost of a change, tracked, and worded from a reader's view.

// ConsistencyNamespace has those shapes, each under its rule's name, and the two functions that they call.
const ConsistencyNamespace = "urn:ontic:owl:"

// A contradiction is a pattern that no consistent graph has. It mentions ?this first, and goes on from there.
type contradiction struct {
	rule string
	// axiom is the predicate, or the class, without which the pattern has no solution.
	axiom, pattern, message string
}

const (
	// A path that may have length zero would make a check depend on every node.
	twoMembers = " (owl:members|owl:members/rdf:rest+|owl:distinctMembers|owl:distinctMembers/rdf:rest+) ?cell . "
	// restricted leads from ?this to a value of a restricted property, in either direction.
	restricted = `?this a ?r . { ?r owl:onProperty ?p . ?this ?p ?value } UNION { ?r owl:onProperty/owl:inverseOf ?p . ?value ?p ?this . ?r owl:onProperty ?i } `
	forward    = " FILTER (!BOUND(?i) || isBlank(?i))"
	unmerged   = "FILTER NOT EXISTS { ?this owl:sameAs ?other FILTER (?other != ?this) }"
	twoValues  = "?this ?p ?value . ?this ?p ?other . "
	different  = "FILTER (isLiteral(?value) && isLiteral(?other) && rl:before(?value, ?other))"
)

func contradictions() []contradiction {
	members := func(class string) string {
		return "?cell rdf:rest+ ?later . ?axiom" + twoMembers + "?axiom a " + class + " . "
	}
	return []contradiction{
		{"cax-dw", "disjointWith", "?this a ?c . ?c owl:disjointWith ?d . ?this a ?d", "is an instance of both {?c} and {?d}, which are disjoint"},
		{"cax-adc", "AllDisjointClasses", "?this a ?c . ?cell rdf:first ?c . " + members("owl:AllDisjointClasses") + "?later rdf:first ?d . ?this a ?d",
			"is an instance of both {?c} and {?d}, which are disjoint"},
		{"cls-com", "complementOf", "?this a ?c . ?c owl:complementOf ?d . ?this a ?d", "is an instance of both {?d} and its complement"},
		{"cls-nothing2", "Nothing", "?this a owl:Nothing", "is an instance of owl:Nothing"},
		{"eq-diff1", "differentFrom", "?this owl:differentFrom ?value . ?this owl:sameAs ?value FILTER (?value != ?this)", "is both the same as {?value} and different from it"},
		{"eq-diff1", "differentFrom", "?this owl:differentFrom ?this " + unmerged, "is different from itself"},
		{"eq-diff2", "AllDifferent", "?cell rdf:first ?this . " + members("owl:AllDifferent") + "?later rdf:first ?value . ?this owl:sameAs ?value FILTER (?value != ?this)",
			"is the same as {?value}, but they are listed as different"},
		{"eq-diff2", "AllDifferent", "?cell rdf:first ?this . " + members("owl:AllDifferent") + "?later rdf:first ?this " + unmerged,
			"is listed as different from itself"},
		{"prp-irp", "IrreflexiveProperty", "?this ?path ?this . ?path a owl:IrreflexiveProperty", "is its own value of {?path}, which is irreflexive"},
		{"prp-asyp", "AsymmetricProperty", "?value ?path ?this . ?this ?path ?value . ?path a owl:AsymmetricProperty", "{?path} is asymmetric, but holds in both directions"},
		{"prp-pdw", "propertyDisjointWith", "?this ?path ?value . ?path owl:propertyDisjointWith ?q . ?this ?q ?value", "is also a value of {?q}, which is disjoint with {?path}"},
		{"prp-adp", "AllDisjointProperties", "?this ?path ?value . ?this ?q ?value . ?cell rdf:first ?path . " + members("owl:AllDisjointProperties") + "?later rdf:first ?q",
			"is also a value of {?q}, which is disjoint with {?path}"},
		{"prp-npa1", "sourceIndividual", "?axiom owl:sourceIndividual ?this ; owl:assertionProperty ?path ; owl:targetIndividual|owl:targetValue ?value . ?this ?path ?value",
			"is denied by a negative property assertion"},
		{"cls-maxc1", "maxCardinality", restricted + "?r owl:maxCardinality ?n FILTER (?n = 0)" + forward, "is a value of {?p}, of which its class allows none"},
		{"cls-maxqc1", "maxQualifiedCardinality", restricted + "?r owl:maxQualifiedCardinality ?n ; owl:onClass ?c FILTER (?n = 0 && (?c = owl:Thing || EXISTS { ?value a ?c }))" + forward,
			"is a value of {?p} that is an instance of {?c}, of which its class allows none"},
		{"dt-diff", "FunctionalProperty", twoValues + "?p a owl:FunctionalProperty " + different, "differs from {?other}, but {?p} is functional"},
		{"dt-diff", "maxCardinality", "?this a ?r . ?r owl:maxCardinality ?n ; owl:onProperty ?p . " + twoValues + "FILTER (?n = 1) " + different,
			"differs from {?other}, but its class allows one value of {?p}"},
		{"dt-diff", "onDataRange", "?this a ?r . ?r owl:maxQualifiedCardinality ?n ; owl:onDataRange ?d ; owl:onProperty ?p . " + twoValues +
			"FILTER (?n = 1 && rl:within(?value, ?d) && rl:within(?other, ?d)) " + different, "differs from {?other}, but its class allows one {?d} as a value of {?p}"},
		{"dt-not-type", "range", "?this ?path ?value . ?path rdfs:range ?d FILTER (STRSTARTS(STR(?d), STR(xsd:))) FILTER (!rl:within(?value, ?d))",
			"is not a value of {?d}, which is the range of {?path}"},
		{"dt-not-type", "allValuesFrom", "?this a ?r . ?r owl:allValuesFrom ?d ; owl:onProperty ?path . ?this ?path ?value " +
			"FILTER (STRSTARTS(STR(?d), STR(xsd:))) FILTER (!rl:within(?value, ?d))", "is not a value of {?d}, as its class requires"},
	}
}

// addConsistency adds the shapes of the contradictions, if OWL is on.
func (c *compiler) addConsistency() error {
	if !c.model.OWL {
		return nil
	}
	options := syntax.Options{Prefixes: []algebra.Prefix{{Name: "rl", IRI: ConsistencyNamespace}}}
	for name, namespace := range vocab.Prefixes().All() {
		options.Prefixes = append(options.Prefixes, algebra.Prefix{Name: name, IRI: namespace})
	}
	for _, k := range contradictions() {
		selected := "?this"
		for _, name := range []string{"value", "path", "c", "d", "p", "q", "other"} {
			if strings.Contains(k.message, "{?"+name+"}") || len(name) > 1 && name != "other" && strings.Contains(k.pattern, "?"+name) {
				selected += " ?" + name
			}
		}
		target, err := syntax.ParseQuery("SELECT DISTINCT ?this { "+k.pattern+" }", options)
		if err != nil {
			return fmt.Errorf("%s: %w", k.rule, err)
		}
		constraint, err := syntax.ParseQuery("SELECT DISTINCT "+selected+" { "+k.pattern+" }", options)
		if err != nil {
			return fmt.Errorf("%s: %w", k.rule, err)
		}
		axiom, node := rdf.IRI(vocab.OWL+k.axiom), rdf.IRI(ConsistencyNamespace+k.rule)
		if k.axiom == "range" {
			axiom = vocab.RDFSRange
		}
		needs := [2]rdf.Term{axiom}
		if k.axiom[0] < 'a' {
			needs = [2]rdf.Term{vocab.RDFType, axiom}
		}
		c.model.Shapes = append(c.model.Shapes, &Shape{
			Index: len(c.model.Shapes), Node: node, Owner: node, Severity: vocab.SHViolation,
			Targets: []Target{{Kind: TargetSPARQL, Query: &Query{Parsed: target}, Needs: needs}},
			Constraints: []*Constraint{{
				Kind: SPARQL, Component: axiom, Parameter: axiom,
				Query: &Query{Parsed: constraint, Messages: []rdf.Term{rdf.String(k.message)}},
			}},
		})
	}
	return nil
}
