package ontology

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/validation/report"
)

// drafter writes the shapes that some data already conforms to.
type drafter struct {
	data               *graph.Snapshot
	namespace          string
	isA, subClassOf    graph.ID
	directInstances    map[graph.ID]int
	names              map[string]bool
	triples            []rdf.Quad
	cursor, typeCursor *graph.Cursor
}

// usage is what the instances of one class do with one property.
type usage struct {
	subjects int
	repeated bool
	kinds    map[rdf.Term]bool // sh:IRI, sh:BlankNode and sh:Literal; the zero Term for a triple term
	datatype rdf.Term          // zero unless every value is a well-formed literal of it
	classes  []graph.ID        // those that every value has
}

// draft returns a node shape, named in namespace, for each class that has instances.
func draft(data *graph.Snapshot, namespace string) []rdf.Quad {
	isA, ok := data.Lookup(vocab.RDFType)
	if !ok {
		return nil
	}
	d := &drafter{
		data: data, namespace: namespace, isA: isA, directInstances: map[graph.ID]int{}, names: map[string]bool{},
		cursor: data.Cursor(graph.SPO), typeCursor: data.Cursor(graph.SPO),
	}
	d.subClassOf, _ = data.Lookup(vocab.RDFSSubClassOf)
	for q := range data.Match(graph.Quad{P: isA, G: graph.UnionGraph}) {
		d.directInstances[q.O]++
	}
	for _, class := range slices.SortedFunc(maps.Keys(d.directInstances), d.byName) {
		if name := data.Term(class); name.IsIRI() && !isBuiltIn(name) {
			d.draftClass(class, name)
		}
	}
	return d.triples
}

func (d *drafter) byName(a, b graph.ID) int {
	return strings.Compare(d.data.Term(a).Key(), d.data.Term(b).Key())
}

// instances returns what sh:targetClass will select, so the instances of subclasses too.
func (d *drafter) instances(class graph.ID) (instances []graph.ID) {
	reached := map[graph.ID]bool{class: true}
	for pending := []graph.ID{class}; len(pending) > 0; pending = pending[1:] {
		for q := range d.data.Match(graph.Quad{P: d.isA, O: pending[0], G: graph.UnionGraph}) {
			instances = append(instances, q.S)
		}
		if d.subClassOf == graph.None {
			break
		}
		for q := range d.data.Match(graph.Quad{P: d.subClassOf, O: pending[0], G: graph.UnionGraph}) {
			if !reached[q.S] {
				reached[q.S], pending = true, append(pending, q.S)
			}
		}
	}
	slices.Sort(instances)
	return slices.Compact(instances)
}

func (d *drafter) draftClass(class graph.ID, name rdf.Term) {
	instances, usages := d.instances(class), map[graph.ID]*usage{}
	for _, instance := range instances {
		d.observe(instance, usages)
	}
	shape := d.shapeName(name)
	d.add(shape, vocab.RDFType, vocab.SHNodeShape)
	d.add(shape, vocab.SHTargetClass, name)
	for _, predicate := range slices.SortedFunc(maps.Keys(usages), d.byName) {
		// The labels sort as they are made, which keeps the written shapes in order.
		property := rdf.Blank(fmt.Sprintf("p%09d", len(d.triples)))
		d.add(shape, vocab.SHProperty, property)
		d.add(property, vocab.SHPath, d.data.Term(predicate))
		d.constrain(property, usages[predicate], len(instances))
	}
}

func (d *drafter) observe(instance graph.ID, usages map[graph.ID]*usage) {
	d.cursor.Seek(graph.Quad{S: instance, G: graph.UnionGraph})
	previous := graph.None
	for q, ok := d.cursor.Next(); ok; q, ok = d.cursor.Next() {
		if q.P == d.isA {
			continue
		}
		u := usages[q.P]
		if u == nil {
			u = &usage{kinds: map[rdf.Term]bool{}, datatype: d.data.Term(q.O).Datatype(), classes: d.typesOf(q.O)}
			usages[q.P] = u
		}
		if q.P == previous {
			u.repeated = true
		} else {
			u.subjects++
		}
		previous = q.P
		d.observeValue(u, q.O)
	}
}

func (d *drafter) observeValue(u *usage, value graph.ID) {
	u.kinds[nodeKind(value.Kind())] = true
	if !u.datatype.IsZero() {
		if term := d.data.Term(value); term.Datatype() != u.datatype || !xsd.Valid(term) {
			u.datatype = rdf.Term{}
		}
	}
	if len(u.classes) > 0 {
		types := d.typesOf(value)
		u.classes = slices.DeleteFunc(u.classes, func(class graph.ID) bool { return !slices.Contains(types, class) })
	}
}

func (d *drafter) typesOf(node graph.ID) []graph.ID {
	d.typeCursor.Seek(graph.Quad{S: node, P: d.isA, G: graph.UnionGraph})
	return slices.DeleteFunc(d.typeCursor.AppendValues(nil), func(class graph.ID) bool { return class.Kind() != rdf.KindIRI })
}

func nodeKind(kind rdf.Kind) rdf.Term {
	switch {
	case kind == rdf.KindIRI:
		return vocab.SHIRI
	case kind == rdf.KindBlank:
		return vocab.SHBlankNode
	case kind.IsLiteral():
		return vocab.SHLiteral
	default:
		return rdf.Term{}
	}
}

func (d *drafter) constrain(property rdf.Term, u *usage, instances int) {
	one := rdf.Typed("1", vocab.XSDInteger)
	d.add(property, vocab.SHDescription, rdf.String(fmt.Sprintf("Seen on %d of %s.", u.subjects, report.Plural(instances, "instance"))))
	if u.subjects == instances {
		d.add(property, vocab.SHMinCount, one)
	}
	if !u.repeated {
		d.add(property, vocab.SHMaxCount, one)
	}
	switch {
	case !u.datatype.IsZero():
		d.add(property, vocab.SHDatatype, u.datatype)
	case len(u.classes) > 0:
		rarest := slices.MinFunc(u.classes, func(a, b graph.ID) int {
			return cmp.Or(d.directInstances[a]-d.directInstances[b], d.byName(a, b))
		})
		d.add(property, vocab.SHClass, d.data.Term(rarest))
	case u.kinds[rdf.Term{}]:
	case len(u.kinds) == 1:
		d.add(property, vocab.SHNodeKind, slices.Collect(maps.Keys(u.kinds))[0])
	case !u.kinds[vocab.SHLiteral]:
		d.add(property, vocab.SHNodeKind, vocab.SHBlankNodeOrIRI)
	}
}

func (d *drafter) shapeName(class rdf.Term) rdf.Term {
	local := strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, strings.TrimPrefix(class.Value(), namespaceOf(class))) + "Shape"
	name := local
	for n := 2; d.names[name]; n++ {
		name = local + strconv.Itoa(n)
	}
	d.names[name] = true
	return rdf.IRI(d.namespace + name)
}

func (d *drafter) add(s, p, o rdf.Term) { d.triples = append(d.triples, rdf.Quad{S: s, P: p, O: o}) }
