package reason

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

// The rules of RDFS and OWL are written as "name: goals => heads", with commas between goals.
//
//   - A predicate with * is a path, and !=, is and in are tests.
//   - A variable in capitals is a property that may be an inverse, written as a blank node with owl:inverseOf.
//   - The first goal is the one that the rule starts from when every triple is tried.

// rdfsRules are the entailment patterns of RDF 1.1 Semantics, 9.2.1, that say something of the data.
const rdfsRules = `
rdfs2: ?x ?p ?y, ?p rdfs:domain ?c => ?x a ?c
rdfs3: ?x ?p ?y, ?p rdfs:range ?c => ?y a ?c
rdfs5: ?p rdfs:subPropertyOf ?q, ?q rdfs:subPropertyOf ?r => ?p rdfs:subPropertyOf ?r
rdfs7: ?x ?p ?y, ?p rdfs:subPropertyOf ?q => ?x ?q ?y
rdfs9: ?x a ?c, ?c rdfs:subClassOf ?d => ?x a ?d
rdfs11: ?c rdfs:subClassOf ?d, ?d rdfs:subClassOf ?e => ?c rdfs:subClassOf ?e`

// reflexiveRules are added if RDFS and OWL are both on. OWL alone says this only of what is declared.
const reflexiveRules = `
rdfs6: ?p rdfs:subPropertyOf ?q => ?p rdfs:subPropertyOf ?p, ?q rdfs:subPropertyOf ?q
rdfs10: ?c rdfs:subClassOf ?d => ?c rdfs:subClassOf ?c, ?d rdfs:subClassOf ?d`

// owlRules are those of OWL 2 Profiles, 4.3. The three that need every member of a list are in lists.go.
// Those that conclude false are constraints, in package shapes.
const owlRules = `
eq-sym: ?x owl:sameAs ?y => ?y owl:sameAs ?x
eq-trans: ?x owl:sameAs ?y, ?y owl:sameAs ?z, ?z is resource => ?x owl:sameAs ?z
eq-rep-s: ?s ?p ?o, ?s owl:sameAs ?t => ?t ?p ?o
eq-rep-p: ?s ?p ?o, ?p owl:sameAs ?q => ?s ?q ?o
eq-rep-o: ?s ?p ?o, ?o owl:sameAs ?v, ?v is resource => ?s ?p ?v
prp-dom: ?x ?P ?y, ?P rdfs:domain ?c => ?x a ?c
prp-rng: ?x ?P ?y, ?P rdfs:range ?c => ?y a ?c
prp-fp: ?x ?P ?y, ?P a owl:FunctionalProperty, ?y is resource, ?x ?P ?z, ?z is resource, ?y != ?z => ?y owl:sameAs ?z
prp-ifp: ?x ?P ?z, ?P a owl:InverseFunctionalProperty, ?y ?P ?z, ?y is resource, ?x != ?y => ?x owl:sameAs ?y
prp-symp: ?x ?P ?y, ?P a owl:SymmetricProperty => ?y ?P ?x
prp-trp: ?x ?P ?y, ?y ?P ?z, ?P a owl:TransitiveProperty => ?x ?P ?z
prp-spo1: ?x ?P ?y, ?P rdfs:subPropertyOf ?Q, ?P != ?Q => ?x ?Q ?y
prp-eqp1: ?x ?p ?y, ?p owl:equivalentProperty ?q, ?p != ?q => ?x ?q ?y
prp-eqp2: ?x ?q ?y, ?p owl:equivalentProperty ?q, ?p != ?q => ?x ?p ?y
prp-inv1: ?x ?p ?y, ?p owl:inverseOf ?q => ?y ?q ?x
prp-inv2: ?x ?q ?y, ?p owl:inverseOf ?q => ?y ?p ?x
cax-sco: ?x a ?c, ?c rdfs:subClassOf ?d, ?c != ?d => ?x a ?d
cax-eqc1: ?x a ?c, ?c owl:equivalentClass ?d, ?c != ?d => ?x a ?d
cax-eqc2: ?x a ?d, ?c owl:equivalentClass ?d, ?c != ?d => ?x a ?c
cls-svf1: ?x ?P ?y, ?r owl:onProperty ?P, ?r owl:someValuesFrom ?c, ?y a ?c => ?x a ?r
cls-svf1: ?x ?p ?y, ?r owl:onProperty ?p, ?r owl:someValuesFrom ?d, ?d is datatype, ?y in ?d => ?x a ?r
cls-svf2: ?x ?P ?y, ?r owl:onProperty ?P, ?r owl:someValuesFrom owl:Thing => ?x a ?r
cls-avf: ?x a ?r, ?r owl:allValuesFrom ?c, ?r owl:onProperty ?P, ?x ?P ?y => ?y a ?c
cls-hv1: ?x a ?r, ?r owl:hasValue ?y, ?r owl:onProperty ?P => ?x ?P ?y
cls-hv2: ?x ?P ?y, ?r owl:onProperty ?P, ?r owl:hasValue ?y => ?x a ?r
cls-maxc2: ?x a ?r, ?r owl:maxCardinality ?n, ?n is one, ?r owl:onProperty ?P, ?x ?P ?y, ?x ?P ?z, ?z is resource, ?y != ?z => ?y owl:sameAs ?z
cls-maxqc3: ?x a ?r, ?r owl:maxQualifiedCardinality ?n, ?n is one, ?r owl:onProperty ?P, ?r owl:onClass ?c, ?x ?P ?y, ?y a ?c, ?x ?P ?z, ?z a ?c, ?y != ?z => ?y owl:sameAs ?z
cls-maxqc4: ?x a ?r, ?r owl:maxQualifiedCardinality ?n, ?n is one, ?r owl:onProperty ?P, ?r owl:onClass owl:Thing, ?x ?P ?y, ?x ?P ?z, ?z is resource, ?y != ?z => ?y owl:sameAs ?z
cls-int2: ?x a ?c, ?c owl:intersectionOf ?list, ?list rdf:rest* ?cell, ?cell rdf:first ?d => ?x a ?d
cls-uni: ?x a ?d, ?cell rdf:first ?d, ?list rdf:rest* ?cell, ?c owl:unionOf ?list => ?x a ?c
cls-oo: ?c owl:oneOf ?list, ?list rdf:rest* ?cell, ?cell rdf:first ?x => ?x a ?c
scm-cls: ?c a owl:Class => ?c rdfs:subClassOf ?c, ?c owl:equivalentClass ?c, ?c rdfs:subClassOf owl:Thing, owl:Nothing rdfs:subClassOf ?c
scm-sco: ?c rdfs:subClassOf ?d, ?d rdfs:subClassOf ?e => ?c rdfs:subClassOf ?e
scm-eqc1: ?c owl:equivalentClass ?d => ?c rdfs:subClassOf ?d, ?d rdfs:subClassOf ?c
scm-eqc2: ?c rdfs:subClassOf ?d, ?d rdfs:subClassOf ?c => ?c owl:equivalentClass ?d
scm-op: ?p a owl:ObjectProperty => ?p rdfs:subPropertyOf ?p, ?p owl:equivalentProperty ?p
scm-dp: ?p a owl:DatatypeProperty => ?p rdfs:subPropertyOf ?p, ?p owl:equivalentProperty ?p
scm-spo: ?p rdfs:subPropertyOf ?q, ?q rdfs:subPropertyOf ?r => ?p rdfs:subPropertyOf ?r
scm-eqp1: ?p owl:equivalentProperty ?q => ?p rdfs:subPropertyOf ?q, ?q rdfs:subPropertyOf ?p
scm-eqp2: ?p rdfs:subPropertyOf ?q, ?q rdfs:subPropertyOf ?p => ?p owl:equivalentProperty ?q
scm-dom1: ?p rdfs:domain ?c, ?c rdfs:subClassOf ?d => ?p rdfs:domain ?d
scm-dom2: ?q rdfs:domain ?c, ?p rdfs:subPropertyOf ?q => ?p rdfs:domain ?c
scm-rng1: ?p rdfs:range ?c, ?c rdfs:subClassOf ?d => ?p rdfs:range ?d
scm-rng2: ?q rdfs:range ?c, ?p rdfs:subPropertyOf ?q => ?p rdfs:range ?c
scm-hv: ?r owl:hasValue ?v, ?r owl:onProperty ?p, ?s owl:hasValue ?v, ?s owl:onProperty ?q, ?p rdfs:subPropertyOf ?q => ?r rdfs:subClassOf ?s
scm-svf1: ?r owl:someValuesFrom ?c, ?r owl:onProperty ?p, ?s owl:someValuesFrom ?d, ?s owl:onProperty ?p, ?c rdfs:subClassOf ?d => ?r rdfs:subClassOf ?s
scm-svf2: ?r owl:someValuesFrom ?c, ?r owl:onProperty ?p, ?s owl:someValuesFrom ?c, ?s owl:onProperty ?q, ?p rdfs:subPropertyOf ?q => ?r rdfs:subClassOf ?s
scm-avf1: ?r owl:allValuesFrom ?c, ?r owl:onProperty ?p, ?s owl:allValuesFrom ?d, ?s owl:onProperty ?p, ?c rdfs:subClassOf ?d => ?r rdfs:subClassOf ?s
scm-avf2: ?r owl:allValuesFrom ?c, ?r owl:onProperty ?p, ?s owl:allValuesFrom ?c, ?s owl:onProperty ?q, ?p rdfs:subPropertyOf ?q => ?s rdfs:subClassOf ?r
scm-int: ?c owl:intersectionOf ?list, ?list rdf:rest* ?cell, ?cell rdf:first ?d => ?c rdfs:subClassOf ?d
scm-uni: ?c owl:unionOf ?list, ?list rdf:rest* ?cell, ?cell rdf:first ?d => ?d rdfs:subClassOf ?c`

func axiomRules(rdfs, owl bool) (rules []*rule) {
	var text string
	switch {
	case rdfs && owl:
		text = owlRules + reflexiveRules
	case owl:
		text = owlRules
	case rdfs:
		text = rdfsRules
	}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		variants := [][]string{nil}
		for _, property := range []string{"?P", "?Q"} {
			for i := len(variants) - 1; i >= 0 && strings.Contains(line, property); i-- {
				variants = append(variants, append(slices.Clone(variants[i]), property))
			}
		}
		for _, inverted := range variants {
			rules = append(rules, parseRule(line, inverted))
		}
	}
	return rules
}

// parseRule reads one line, in which some properties are inverses.
func parseRule(line string, inverted []string) *rule {
	name, text, _ := strings.Cut(line, ": ")
	body, heads, _ := strings.Cut(text, "=>")
	p := ruleParser{rule: &rule{name: name}, variables: map[string]slot{}, inverted: inverted, prefixes: vocab.Prefixes()}
	for _, property := range inverted {
		body += ", " + property + " owl:inverseOf " + property + "', " + property + " is blank"
	}
	for text := range strings.SplitSeq(body, ",") {
		p.body = append(p.body, p.goal(strings.Fields(text)))
	}
	for text := range strings.SplitSeq(heads, ",") {
		p.heads = append(p.heads, p.goal(strings.Fields(text)).atom)
	}
	p.ofSchema = strings.HasPrefix(name, "scm-") || slices.Contains([]string{"rdfs5", "rdfs6", "rdfs10", "rdfs11"}, name)
	if strings.HasPrefix(name, "eq-") {
		p.method = byEquality
	} else {
		p.recogniseClosure()
	}
	return p.rule
}

type ruleParser struct {
	*rule
	variables map[string]slot
	inverted  []string
	prefixes  *rdf.Prefixes
}

func (p *ruleParser) slot(word string) slot {
	if word == "a" {
		return p.constant(vocab.RDFType)
	}
	if prefix, local, isName := strings.Cut(word, ":"); isName {
		namespace, _ := p.prefixes.Namespace(prefix)
		return p.constant(rdf.IRI(namespace + local))
	}
	if _, known := p.variables[word]; !known {
		p.variables[word] = p.variable()
	}
	return p.variables[word]
}

func (p *ruleParser) goal(words []string) *goal {
	subject, verb := p.slot(words[0]), words[1]
	if verb == "is" {
		test := termTests[words[2]]
		return &goal{kind: testGoal, needs: []slot{subject}, test: func(s *solver, f frame) bool { return test(s, f[subject]) }}
	}
	switch object := p.slot(words[2]); {
	case verb == "!=":
		return differ(subject, object)
	case verb == "in":
		return &goal{kind: testGoal, needs: []slot{subject, object}, test: func(s *solver, f frame) bool {
			return f[subject].Kind().IsLiteral() && inValueSpace(s.term(f[subject]), s.term(f[object]))
		}}
	case strings.HasSuffix(verb, "*"):
		return reach(subject, p.slot(strings.TrimSuffix(verb, "*")), object)
	case slices.Contains(p.inverted, verb):
		return match(object, p.slot(verb+"'"), subject)
	default:
		return match(subject, p.slot(verb), object)
	}
}

var termTests = map[string]func(*solver, graph.ID) bool{
	"resource": func(_ *solver, id graph.ID) bool { return id.IsResource() },
	"blank":    func(_ *solver, id graph.ID) bool { return id.Kind() == rdf.KindBlank },
	"one": func(s *solver, id graph.ID) bool {
		n := xsd.Parse(s.term(id))
		return n.Kind().IsExact() && n.Float64() == 1
	},
	"datatype": func(s *solver, id graph.ID) bool {
		iri := s.term(id).Value()
		return iri == vocab.RDFSLiteral.Value() || strings.HasPrefix(iri, vocab.XSD) || strings.HasPrefix(iri, vocab.RDF)
	},
}

// inValueSpace is the rule dt-type2, whose conclusion has a literal as its subject and so is not stored.
func inValueSpace(literal, datatype rdf.Term) bool {
	contained, _ := xsd.Contains(datatype, literal)
	return contained
}
