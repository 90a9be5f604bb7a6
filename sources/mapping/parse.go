package mapping

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/spelling"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/table"
)

// maxReported bounds the faulty triples maps that one error lists.
const maxReported = 20

// ParseTurtle reads a mapping's document, whose own relative IRIs resolve against a base. Only a @base that it
// declares is put before generated ones.
func ParseTurtle(name, base, text string) (*Mapping, error) {
	return Read(name, rdfio.NewReader(strings.NewReader(text), rdfio.Turtle, rdfio.Options{Name: name, Base: base}))
}

// Read is ParseTurtle for a document in any syntax.
func Read(name string, document *rdfio.Reader) (*Mapping, error) {
	quads, err := document.All()
	if err != nil {
		return nil, err
	}
	m, err := parse(quads, document.DeclaredBase(), document.Prefixes())
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "%s: %w", name, err)
	}
	return m, nil
}

// Parse checks the mapping that some quads describe. The base, which may be "", is put before generated
// IRIs that are relative. The error gives the first fault of each triples map.
func Parse(quads []rdf.Quad, base string) (*Mapping, error) {
	m, err := parse(quads, base, nil)
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "%w", err)
	}
	return m, nil
}

type parser struct {
	mapping    *Mapping
	statements map[rdf.Term][]statement
	maps       map[rdf.Term]*TriplesMap
	sources    map[string]*LogicalSource // by their descriptions
	columns    map[sourceColumn]int
	serial     int

	current *TriplesMap
	faults  map[*TriplesMap]error
}

func parse(quads []rdf.Quad, base string, prefixes *rdf.Prefixes) (*Mapping, error) {
	p := &parser{
		mapping:    &Mapping{Base: base, prefixes: prefixes},
		statements: map[rdf.Term][]statement{}, maps: map[rdf.Term]*TriplesMap{}, sources: map[string]*LogicalSource{},
		columns: map[sourceColumn]int{}, faults: map[*TriplesMap]error{},
	}
	terms := p.gather(quads)
	if len(terms) == 0 {
		return nil, fmt.Errorf("there is no triples map; a mapping uses the namespace <%s>, <%s> or <%s>", r2rml, rml, earlierRML)
	}
	// A join needs its parent's source, so all the sources come first.
	for _, term := range terms {
		p.current = p.maps[term]
		p.readHead(p.node(term, triplesMapRole))
	}
	for _, term := range terms {
		p.current = p.maps[term]
		p.readBody(p.node(term, triplesMapRole))
	}
	var faults []error
	for _, m := range p.mapping.TriplesMaps {
		if err := p.faults[m]; err != nil && len(faults) < maxReported {
			faults = append(faults, fmt.Errorf("triples map %s: %w", m.Name, err))
		}
	}
	return p.mapping, errors.Join(faults...)
}

// gather groups the statements by subject, and returns the triples maps in the order written.
func (p *parser) gather(quads []rdf.Quad) (maps []rdf.Term) {
	seen := map[rdf.Quad]bool{}
	for _, q := range quads {
		if q.G = (rdf.Term{}); seen[q] {
			continue
		}
		seen[q] = true
		name := localName(q.P)
		if name != "" {
			p.statements[q.S] = append(p.statements[q.S], statement{name, q.P, q.O})
		}
		isMap := q.P == vocab.RDFType && localName(q.O) == "TriplesMap" ||
			name == "logicalTable" || name == "logicalSource" || name == "subjectMap" || name == "predicateObjectMap"
		if isMap && p.maps[q.S] == nil {
			maps = append(maps, q.S)
			p.maps[q.S] = &TriplesMap{Name: p.name(q.S, len(maps))}
			p.mapping.TriplesMaps = append(p.mapping.TriplesMaps, p.maps[q.S])
		}
	}
	return maps
}

// name returns how the mapping's author most likely wrote a triples map.
func (p *parser) name(term rdf.Term, position int) string {
	if !term.IsIRI() {
		return fmt.Sprintf("number %d", position)
	}
	iri := term.Value()
	if short := p.mapping.prefixes.Format(term); !strings.HasPrefix(short, "<") {
		return short
	}
	if relative, ok := strings.CutPrefix(iri, p.mapping.Base); ok && p.mapping.Base != "" {
		return "<" + relative + ">"
	}
	if strings.HasPrefix(iri, "file:") || strings.HasPrefix(iri, "package:") {
		return "<" + iri[max(strings.LastIndexByte(iri, '#'), strings.LastIndexByte(iri, '/')+1):] + ">"
	}
	return term.String()
}

// fail records a fault of the current triples map, unless it has one: later ones often follow from the first.
func (p *parser) fail(format string, args ...any) {
	if p.faults[p.current] == nil {
		p.faults[p.current] = fmt.Errorf(format, args...)
	}
}

func (p *parser) readHead(n node) {
	m, source := p.current, n.required("logicalTable logicalSource")
	m.Source = p.logicalSource(source)
	m.Source.TriplesMaps = append(m.Source.TriplesMaps, m)
	m.blanksByGraph = source.name == "logicalTable"
	if base := n.one("baseIRI"); base.name != "" {
		if m.base = base.object.Value(); !rdf.IsValidIRI(m.base) {
			p.fail("%s must be an absolute IRI", prefixed(base.property))
		}
	}
}

func (p *parser) readBody(n node) {
	m, subject := p.current, n.required("subjectMap subject")
	m.Subject = p.termMap(subject, subjectRole)
	var graphs []*TermMap
	if subject.name == "subjectMap" {
		subjectMap := p.node(subject.object, subjectRole)
		graphs = p.termMaps(subjectMap.all("graph graphMap"), graphRole)
		types := PredicateObjectMap{Predicates: []*TermMap{{Constant: vocab.RDFType, Type: IRI}}, Graphs: graphs}
		for _, class := range subjectMap.all("class") {
			if !class.object.IsIRI() {
				p.fail("the class %s must be an IRI", class.object)
			}
			types.Objects = append(types.Objects, &TermMap{Constant: class.object, Type: IRI})
		}
		if len(types.Objects) > 0 {
			m.Properties = append(m.Properties, types)
		}
	}
	for _, s := range n.all("predicateObjectMap") {
		m.Properties = append(m.Properties, p.predicateObjectMap(p.node(s.object, propertyRole), graphs))
	}
}

func (p *parser) predicateObjectMap(n node, subjectGraphs []*TermMap) PredicateObjectMap {
	property := PredicateObjectMap{
		Predicates: p.termMaps(n.all("predicate predicateMap"), predicateRole),
		Graphs:     slices.Concat(subjectGraphs, p.termMaps(n.all("graph graphMap"), graphRole)),
	}
	if len(property.Predicates) == 0 {
		n.required("predicate predicateMap")
		return property
	}
	faulty := p.faults[p.current] != nil
	for _, s := range n.all("object objectMap") {
		isJoin := slices.ContainsFunc(p.statements[s.object], func(s statement) bool {
			return s.name == "parentTriplesMap" || s.name == "joinCondition"
		})
		if s.name == "objectMap" && isJoin {
			property.Joins = append(property.Joins, p.join(p.node(s.object, joinRole)))
		} else {
			property.Objects = append(property.Objects, p.termMap(s, objectRole))
		}
	}
	if len(property.Objects)+len(property.Joins) == 0 {
		n.required("object objectMap")
	}
	if predicate, err := property.Predicates[0].Constant, p.faults[p.current]; err != nil && !faulty && !predicate.IsZero() {
		p.faults[p.current] = fmt.Errorf("for %s: %w", p.mapping.prefixes.Format(predicate), err)
	}
	return property
}

func (p *parser) join(n node) Join {
	parent := n.required("parentTriplesMap")
	join := Join{Parent: p.maps[parent.object]}
	if join.Parent == nil {
		p.fail("the parent %s is not a triples map%s", p.name(parent.object, 0), p.suggestMap(parent.object))
		return join
	}
	source := join.Parent.Source
	for _, s := range n.all("joinCondition") {
		condition := p.node(s.object, conditionRole)
		join.ChildKey = append(join.ChildKey, p.key(condition.required("child childMap"), p.current.Source))
		join.ParentKey = append(join.ParentKey, p.key(condition.required("parent parentMap"), source))
	}
	if len(join.ParentKey) == 0 {
		if source != p.current.Source && p.faults[join.Parent] == nil {
			p.fail("the parent %s reads another logical source, so it needs a joinCondition with a child and a parent", join.Parent.Name)
		}
		return join
	}
	join.target = &joinTarget{join.Parent, join.ParentKey}
	same := func(t *joinTarget) bool { return t.parent == join.Parent && reflect.DeepEqual(t.key, join.ParentKey) }
	if i := slices.IndexFunc(source.indexes, same); i >= 0 {
		join.target = source.indexes[i]
	} else {
		source.indexes = append(source.indexes, join.target)
	}
	return join
}

func (p *parser) suggestMap(term rdf.Term) string {
	names := make([]string, len(p.mapping.TriplesMaps))
	for i, m := range p.mapping.TriplesMaps {
		names[i] = m.Name
	}
	if nearest := spelling.Nearest(p.name(term, 0), names); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

// key reads one side of a join condition.
func (p *parser) key(s statement, source *LogicalSource) Expression {
	if s.name == "childMap" || s.name == "parentMap" {
		s = p.node(s.object, keyRole).required(expressionProperties)
	}
	if s.name == "constant" {
		return Expression{Texts: []string{s.object.Value()}}
	}
	e := p.expression(s, source, rdf.Term{})
	if source.Format == SQL && e.isReference() {
		e.equalityKey = p.column(source, table.Column{Name: s.object.Value(), Datatype: database.EqualityKey})
	}
	return e
}
