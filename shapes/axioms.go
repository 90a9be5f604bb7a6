package shapes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// isAxiom picks the triples of Model.Axioms.
func isAxiom(t rdf.Quad) bool {
	switch t.P {
	case vocab.RDFSSubClassOf, vocab.RDFSSubPropertyOf, vocab.RDFSDomain, vocab.RDFSRange, vocab.RDFFirst, vocab.RDFRest:
		return true
	case vocab.RDFType:
		return t.O.IsIRI() && strings.HasPrefix(t.O.Value(), vocab.OWL)
	default:
		return strings.HasPrefix(t.P.Value(), vocab.OWL)
	}
}

// IdleAxioms says which of the axioms among some triples have no effect: because inference is off, or because OWL 2 RL has no rule for them.
func IdleAxioms(quads []rdf.Quad, options Options) (warnings []string) {
	m := &Model{Options: options}
	var plain, off, outside axiomTally
	index := &compiler{shapesGraph: newShapesGraph(slices.DeleteFunc(slices.Clone(quads), func(t rdf.Quad) bool { return !isAxiom(t) })), model: m}
	for _, t := range index.triples {
		kind := t.P
		if t.P == vocab.RDFType {
			kind = t.O
		}
		name := strings.TrimPrefix(kind.Value(), vocab.OWL)
		isRDFS := kind == vocab.RDFSSubPropertyOf || kind == vocab.RDFSDomain || kind == vocab.RDFSRange
		switch {
		case m.OWL:
			index.findOutsideRL(t, name, &outside)
		case isRDFS && !m.RDFS:
			plain.add(m.Prefixes.Format(kind), t.S)
		case listed(owlAxioms, name):
			off.add(m.Prefixes.Format(kind), t.S)
		}
	}
	if len(plain.kinds) > 0 {
		warnings = append(warnings, "nothing is inferred from these axioms, as RDFS is off: "+plain.describe(m.Prefixes)+
			"; turn it on with rdfs: true or owl: true in ontic.yaml")
	}
	if len(off.kinds) > 0 {
		warnings = append(warnings, "nothing is inferred from these axioms, as OWL is off: "+off.describe(m.Prefixes)+
			"; turn it on with owl: true in ontic.yaml, or with --owl")
	}
	if len(outside.kinds) > 0 {
		warnings = append(warnings, "these parts of axioms are outside OWL 2 RL, and have no effect: "+outside.describe(m.Prefixes))
	}
	return warnings
}

// owlAxioms are the local names of OWL's terms that each mark one axiom or restriction.
const owlAxioms = " inverseOf equivalentClass equivalentProperty disjointWith propertyDisjointWith propertyChainAxiom hasKey sameAs" +
	" differentFrom intersectionOf unionOf complementOf oneOf disjointUnionOf onProperty sourceIndividual TransitiveProperty" +
	" SymmetricProperty AsymmetricProperty ReflexiveProperty IrreflexiveProperty FunctionalProperty InverseFunctionalProperty" +
	" AllDifferent AllDisjointClasses AllDisjointProperties "

// An axiomTally counts axioms by kind, and keeps a subject of each kind as an example.
type axiomTally struct {
	kinds    []string
	counts   map[string]int
	examples map[string]rdf.Term
}

func (a *axiomTally) add(kind string, subject rdf.Term) {
	if a.counts == nil {
		a.counts, a.examples = map[string]int{}, map[string]rdf.Term{}
	}
	if a.counts[kind]++; a.counts[kind] == 1 {
		a.kinds = append(a.kinds, kind)
	}
	if subject.IsIRI() && a.examples[kind].IsZero() {
		a.examples[kind] = subject
	}
}

func (a *axiomTally) describe(prefixes *rdf.Prefixes) string {
	parts := make([]string, len(a.kinds))
	for i, kind := range slices.Sorted(slices.Values(a.kinds)) {
		example, more := a.examples[kind], a.counts[kind]-1
		switch {
		case example.IsZero():
			parts[i] = fmt.Sprintf("%s (%d)", kind, more+1)
		case more == 0:
			parts[i] = fmt.Sprintf("%s (%s)", kind, prefixes.Format(example))
		default:
			parts[i] = fmt.Sprintf("%s (%s and %d more)", kind, prefixes.Format(example), more)
		}
	}
	return strings.Join(parts, ", ")
}

// findOutsideRL follows the grammar of OWL 2 Profiles, 4.2. An equivalence is two inclusions, of which one may work.
func (c *compiler) findOutsideRL(t rdf.Quad, name string, outside *axiomTally) {
	owner := t.S
	if !owner.IsIRI() {
		owner = t.O
	}
	check := func(node rdf.Term, asSuperclass bool) {
		if node.IsBlank() {
			c.checkClassExpression(node, asSuperclass, owner, outside, new(partCounter))
		}
	}
	switch {
	case t.P == vocab.RDFSSubClassOf:
		check(t.S, false)
		check(t.O, true)
	case t.P == vocab.RDFSDomain, t.P == vocab.RDFSRange:
		check(t.O, true)
	case name == "equivalentClass":
		for _, asSuperclass := range []bool{false, true} {
			check(t.S, asSuperclass)
			check(t.O, asSuperclass)
		}
	case name == "disjointWith":
		check(t.S, false)
		check(t.O, false)
	case name == "ReflexiveProperty", name == "disjointUnionOf":
		outside.add("owl:"+name, t.S)
	case t.S.IsIRI() && listed(" intersectionOf unionOf complementOf oneOf ", name):
		c.checkClassExpression(t.S, false, t.S, outside, new(partCounter))
		c.checkClassExpression(t.S, true, t.S, outside, new(partCounter))
	}
}

func (c *compiler) checkClassExpression(node rdf.Term, asSuperclass bool, owner rdf.Term, outside *axiomTally, parts *partCounter) {
	allowed, position := " intersectionOf unionOf oneOf someValuesFrom hasValue ", " as a subclass"
	if asSuperclass {
		allowed, position = " intersectionOf complementOf allValuesFrom hasValue maxCardinality maxQualifiedCardinality ", " as a superclass"
	}
	for _, predicate := range c.predicates[node] {
		name, value := strings.TrimPrefix(predicate.Value(), vocab.OWL), c.values(node, predicate)[0]
		operands := []rdf.Term{value}
		switch {
		case parts.add() != nil || !listed(classConstructors, name):
			continue
		case !listed(allowed, name) && listed(" unionOf oneOf someValuesFrom complementOf allValuesFrom maxCardinality maxQualifiedCardinality ", name):
			outside.add("owl:"+name+position, owner)
			continue
		case !listed(allowed, name):
			outside.add("owl:"+name, owner)
		case strings.HasPrefix(name, "max") && strings.Trim(value.Value(), "+0") != "" && strings.TrimLeft(value.Value(), "+0") != "1":
			outside.add("owl:"+name+" above 1", owner)
		case name == "intersectionOf" || name == "unionOf":
			operands, _ = c.list(predicate, value) // A list that is ill-formed has no members to report on.
		}
		for _, operand := range operands {
			if operand.IsBlank() && name != "oneOf" && name != "hasValue" {
				c.checkClassExpression(operand, asSuperclass && name != "complementOf", owner, outside, parts)
			}
		}
	}
}

const classConstructors = " intersectionOf unionOf complementOf oneOf someValuesFrom allValuesFrom hasValue hasSelf withRestrictions" +
	" datatypeComplementOf cardinality minCardinality maxCardinality qualifiedCardinality minQualifiedCardinality maxQualifiedCardinality "
