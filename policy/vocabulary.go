package policy

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A vocabulary resolves the names in read rules against the ontology. Views take the class and
// property hierarchies from here as well as from the data, since they also govern past states, which
// lack the installed ontology.
type vocabulary struct {
	*objects.Schema
	reasoner *reason.Reasoner
	// rdfs is set under OWL too, which includes it. concludesClasses is set if a class can rest on a SHACL rule.
	rdfs, owl, concludesClasses bool
	subproperties               map[rdf.Term][]rdf.Term // direct ones
	superproperties             map[rdf.Term][]rdf.Term // direct ones

	// properties holds every IRI that the ontology uses as a property, whether or not a type declares
	// it.
	properties map[rdf.Term]bool
	// declarers are the types that declare a predicate themselves.
	declarers map[rdf.Term][]*objects.Type
	// inverted holds the predicates that a shape declares as an inverse link. metaPredicates holds
	// those of the ontology's own triples, such as rdfs:label.
	inverted, metaPredicates map[rdf.Term]bool
	// nested are the predicates that shapes describe on the values of other properties.
	nested map[rdf.Term]bool
	// derived holds the types on which rules conclude a predicate. A nil type stands for any.
	derived map[rdf.Term][]*objects.Type
}

func newVocabulary(pkg *ontology.Package) (*vocabulary, error) {
	model, err := pkg.Compile()
	if err != nil {
		return nil, err
	}
	v := &vocabulary{
		Schema: objects.NewSchema(model, pkg.Quads()), reasoner: reason.New(model), rdfs: model.RDFS || model.OWL, owl: model.OWL,
		subproperties: map[rdf.Term][]rdf.Term{}, superproperties: map[rdf.Term][]rdf.Term{},
		properties: map[rdf.Term]bool{}, declarers: map[rdf.Term][]*objects.Type{},
		inverted: map[rdf.Term]bool{}, metaPredicates: map[rdf.Term]bool{}, nested: map[rdf.Term]bool{}, derived: map[rdf.Term][]*objects.Type{},
	}
	for t, predicate := range v.Declarations() {
		v.declarers[predicate], v.properties[predicate] = append(v.declarers[predicate], t), true
	}
	for _, q := range pkg.Quads() {
		v.readTriple(q)
	}
	describesValues := map[*shapes.Shape]bool{}
	for _, shape := range model.Shapes {
		if shape.Path != nil {
			eachPredicate(shape.Path, func(predicate rdf.Term) { v.properties[predicate] = true })
			v.readNested(shape, describesValues)
		}
		for _, rule := range shape.Rules {
			v.readRule(shape, rule)
		}
	}
	return v, nil
}

func (v *vocabulary) readTriple(q rdf.Quad) {
	v.metaPredicates[q.P] = true
	switch q.P {
	case vocab.SHInversePath:
		v.inverted[q.O] = true
	case vocab.RDFSSubPropertyOf:
		v.subproperties[q.O] = append(v.subproperties[q.O], q.S)
		v.superproperties[q.S] = append(v.superproperties[q.S], q.O)
		v.properties[q.S], v.properties[q.O] = true, true
	case vocab.RDFSDomain, vocab.RDFSRange:
		v.properties[q.S] = true
	case vocab.SHPath:
		if q.O.IsIRI() {
			v.properties[q.O] = true
		}
	case vocab.RDFType:
		if isPropertyClass(q.O) {
			v.properties[q.S] = true
		}
	}
}

func eachPredicate(path *shapes.Path, visit func(rdf.Term)) {
	if path.Operator == shapes.Predicate {
		visit(rdf.IRI(path.IRI))
	}
	for _, operand := range path.Operands {
		eachPredicate(operand, visit)
	}
}

// readNested notes the predicates of all the shapes that a property shape applies to its values.
func (v *vocabulary) readNested(shape *shapes.Shape, visited map[*shapes.Shape]bool) {
	for _, constraint := range shape.Constraints {
		for _, inner := range constraint.Shapes {
			if visited[inner] {
				continue
			}
			visited[inner] = true
			if inner.Path != nil {
				eachPredicate(inner.Path, func(predicate rdf.Term) { v.nested[predicate] = true })
			}
			v.readNested(inner, visited)
		}
	}
}

// readRule notes the constant predicates that a rule concludes.
func (v *vocabulary) readRule(shape *shapes.Shape, rule *shapes.Rule) {
	note := func(predicate rdf.Term, onFocusNode bool) {
		v.concludesClasses = v.concludesClasses || v.rdfs || predicate.IsZero() || predicate == vocab.RDFType
		if predicate.IsZero() {
			return
		}
		v.properties[predicate] = true
		for _, target := range shape.Targets {
			var t *objects.Type
			if onFocusNode && target.Kind == shapes.TargetClass {
				t = v.TypeOfClass(target.Term)
			}
			v.derived[predicate] = append(v.derived[predicate], t)
		}
	}
	if rule.Construct == nil {
		var predicate rdf.Term
		if rule.Triple[1].Kind == shapes.ConstantExpression {
			predicate = rule.Triple[1].Term
		}
		note(predicate, rule.Triple[0].Kind == shapes.FocusExpression)
		return
	}
	query := rule.Construct.Parsed
	for _, triple := range query.Template {
		note(triple.P.Term, isFocusVariable(query, triple.S))
	}
}

func isFocusVariable(query *algebra.Query, node algebra.Node) bool {
	return node.IsVar() && query.Vars[node.Var].Name == shapes.This
}

func (v *vocabulary) knowsProperty(predicate rdf.Term) bool {
	return v.properties[predicate] || v.metaPredicates[predicate]
}

// isDerived reports whether a rule concludes a predicate for every object of a type.
func (v *vocabulary) isDerived(t *objects.Type, predicate rdf.Term) bool {
	return slices.ContainsFunc(v.derived[predicate], func(on *objects.Type) bool { return on == nil || t.IsA(on) })
}

// declares reports whether a type has a field for a property. Under RDFS inference the values of a
// subproperty are that field's values too, unless it is some type's own field.
func (v *vocabulary) declares(t *objects.Type, p property) bool {
	if t.Declares(p.predicate, p.inverse) {
		return true
	}
	return v.rdfs && len(v.declarers[p.predicate]) == 0 && slices.ContainsFunc(related(nil, p, v.superproperties), func(super property) bool {
		return t.Declares(super.predicate, super.inverse)
	})
}

// withSubproperties adds a property, and all that entail it, to a set.
func (v *vocabulary) withSubproperties(set []property, p property) []property {
	return related(set, p, v.subproperties)
}

// related adds a property to a set, and all that a hierarchy leads to from it.
func related(set []property, p property, hierarchy map[rdf.Term][]rdf.Term) []property {
	if slices.Contains(set, p) {
		return set
	}
	set = append(set, p)
	for _, next := range hierarchy[p.predicate] {
		set = related(set, property{next, p.inverse}, hierarchy)
	}
	return set
}

// isPropertyClass reports whether a class is rdf:Property or one of OWL's kinds of property.
func isPropertyClass(class rdf.Term) bool {
	return strings.HasPrefix(class.Value(), "http://www.w3.org/") && strings.HasSuffix(class.Value(), "Property")
}

// needsProofs reports whether a decision can rest on a proof, which any triple may be part of.
func (v *vocabulary) needsProofs() bool { return v.owl || v.concludesClasses && v.rdfs }
