package ontology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
)

// linter finds what compiles but is probably a mistake.
type linter struct {
	prefixes     *rdf.Prefixes
	described    map[rdf.Term]bool
	vocabularies map[vocabulary]bool
	warnings     []string
}

// vocabulary is a namespace in which the package declares classes, or properties.
type vocabulary struct{ namespace, kind string }

func (p *Package) lint(model *shapes.Model) []string {
	l := &linter{prefixes: p.prefixes, described: map[rdf.Term]bool{}, vocabularies: map[vocabulary]bool{}, warnings: []string{}}
	for _, t := range p.triples {
		l.scanTriple(t)
	}
	if len(model.Shapes) == 0 {
		l.warn("no shape has a target, so the package enforces nothing")
	}
	for _, shape := range model.Shapes {
		l.checkNames(shape)
		l.checkBounds(shape)
	}
	queries, answers := p.questionFiles()
	for _, name := range queries {
		delete(answers, stem(name))
	}
	for _, names := range answers {
		l.warn("%s is the answer to no question: there is no .rq file of that name", names[0])
	}
	slices.Sort(l.warnings)
	return append(slices.Compact(l.warnings), model.Warnings...)
}

func (l *linter) warn(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}

func (l *linter) scanTriple(t rdf.Quad) {
	if !xsd.Valid(t.O) {
		l.warn("%s, a value of %s, is not well-formed", l.prefixes.Format(t.O), l.prefixes.Format(t.P))
	}
	if !t.S.IsIRI() {
		return
	}
	l.described[t.S] = true
	if t.P == vocab.RDFType && kindOfName(t.O) != "" && !isBuiltIn(t.S) {
		l.vocabularies[vocabulary{namespaceOf(t.S), kindOfName(t.O)}] = true
	}
}

// kindOfName returns "class" or "property" for the types that declare one.
func kindOfName(class rdf.Term) string {
	switch class {
	case vocab.RDFSClass, vocab.OWLClass:
		return "class"
	case vocab.RDFProperty, vocab.OWLObjectProperty, vocab.OWLDatatypeProperty:
		return "property"
	default:
		return ""
	}
}

// isBuiltIn reports whether an IRI is a term of RDF, RDFS, OWL or SHACL.
func isBuiltIn(iri rdf.Term) bool {
	return slices.Contains([]string{vocab.RDF, vocab.RDFS, vocab.OWL, vocab.SH}, namespaceOf(iri))
}

func namespaceOf(iri rdf.Term) string {
	return iri.Value()[:strings.LastIndexAny(iri.Value(), "#/:")+1]
}

func (l *linter) name(shape *shapes.Shape) string {
	name := "a shape without a name"
	if named := cmp.Or(shape.Owner, shape.Node); named.IsIRI() {
		name = l.prefixes.Format(named)
	}
	if shape.Path != nil {
		name += ", path " + shape.Path.Format(l.prefixes)
	}
	return name
}

// checkNames catches misspellings, in the namespaces where the package declares its terms.
func (l *linter) checkNames(shape *shapes.Shape) {
	require := func(kind string, iri rdf.Term) {
		if iri.IsIRI() && !l.described[iri] && l.vocabularies[vocabulary{namespaceOf(iri), kind}] {
			l.warn("the %s %s is used in a shape but not declared, unlike others in its namespace", kind, l.prefixes.Format(iri))
		}
	}
	for _, target := range shape.Targets {
		if target.Kind == shapes.TargetClass {
			require("class", target.Term)
		}
	}
	if shape.Path != nil {
		shacl.EachPathPredicate(shacl.SPARQLPath(shape.Path), func(iri rdf.Term) { require("property", iri) })
	}
	for _, c := range shape.Constraints {
		if c.Kind == shapes.Class {
			require("class", c.Parameter)
		}
		if c.Kind == shapes.Datatype && namespaceOf(c.Parameter) == vocab.XSD && xsd.KindOf(c.Parameter) == xsd.None {
			l.warn("%s: %s is not an XSD datatype that RDF uses", l.name(shape), l.prefixes.Format(c.Parameter))
		}
	}
}

// checkBounds catches constraints that no value can meet together.
func (l *linter) checkBounds(shape *shapes.Shape) {
	parameters := map[shapes.Kind]rdf.Term{}
	for _, c := range shape.Constraints {
		parameters[c.Kind] = c.Parameter
	}
	for _, bounds := range []struct {
		least, most shapes.Kind
		name        string
	}{
		{shapes.MinCount, shapes.MaxCount, "Count"},
		{shapes.MinLength, shapes.MaxLength, "Length"},
		{shapes.MinInclusive, shapes.MaxInclusive, "Inclusive"},
		{shapes.MinExclusive, shapes.MaxExclusive, "Exclusive"},
	} {
		if xsd.Compare(xsd.Parse(parameters[bounds.least]), xsd.Parse(parameters[bounds.most])) == xsd.Greater {
			l.warn("%s: sh:min%s is greater than sh:max%[2]s", l.name(shape), bounds.name)
		}
	}
	if !parameters[shapes.Class].IsZero() && !parameters[shapes.Datatype].IsZero() {
		l.warn("%s: no value can meet both sh:class and sh:datatype", l.name(shape))
	}
}
