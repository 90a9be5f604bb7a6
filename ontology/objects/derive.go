package objects

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
)

// A derivation reads a schema from an ontology.
type derivation struct {
	*Schema
	about      map[rdf.Term][]rdf.Quad // the ontology's triples, by subject
	fieldNames map[edge]string
}

// NewSchema derives the object types from compiled shapes and the triples of their ontology.
func NewSchema(model *shapes.Model, vocabulary []rdf.Quad) *Schema {
	d := derive(model, vocabulary)
	d.addInverses()
	d.addLabel()
	d.nameFields()
	return d.Schema
}

// NewExcerptSchema is NewSchema for an excerpt of some data, which has only the IDs and types of what
// its links lead to. It leaves out the fields that would wrongly seem empty there: labels, the links
// that lead back, and all fields behind a link without a type.
func NewExcerptSchema(model *shapes.Model, vocabulary []rdf.Quad) *Schema {
	d := derive(model, vocabulary)
	d.nameFields()
	clear(d.anyType.declared)
	return d.Schema
}

func derive(model *shapes.Model, vocabulary []rdf.Quad) *derivation {
	s := &Schema{prefixes: model.Prefixes, byClass: map[rdf.Term]*Type{}, byName: map[string]*Type{}}
	s.idNamespace = idNamespace(model.Prefixes)
	d := &derivation{Schema: s, about: map[rdf.Term][]rdf.Quad{}, fieldNames: map[edge]string{}}
	s.anyType = s.newType(rdf.Term{}, d.fieldNames)
	for _, q := range vocabulary {
		d.about[q.S] = append(d.about[q.S], q)
	}
	d.findClasses(model, vocabulary)
	d.nameTypes()
	d.findIndividuals(vocabulary)
	d.readShapes(model)
	d.readVocabulary(vocabulary)
	return d
}

func (d *derivation) findClasses(model *shapes.Model, vocabulary []rdf.Quad) {
	add := func(class rdf.Term, wanted bool) {
		if class.IsIRI() && d.byClass[class] == nil && (wanted || !isBuiltIn(class)) {
			d.byClass[class] = d.newType(class, d.fieldNames)
		}
	}
	for _, shape := range model.Shapes {
		for _, class := range targetClasses(shape) {
			add(class, len(shape.Properties()) > 0)
		}
	}
	for _, q := range vocabulary {
		switch {
		case q.P == vocab.RDFType && (q.O == vocab.RDFSClass || q.O == vocab.OWLClass):
			add(q.S, false)
		case q.P == vocab.RDFSSubClassOf:
			add(q.S, false)
			add(q.O, false)
		case q.P == vocab.SHClass, q.P == vocab.RDFSDomain:
			add(q.O, false)
		}
	}
}

// isBuiltIn reports whether a class belongs to the languages in which ontologies are written.
func isBuiltIn(class rdf.Term) bool {
	for _, sample := range [...]rdf.Term{vocab.RDFType, vocab.RDFSClass, vocab.OWLClass, vocab.XSDString, vocab.SHClass} {
		if namespace, _ := splitIRI(sample); strings.HasPrefix(class.Value(), namespace) {
			return true
		}
	}
	return false
}

func targetClasses(shape *shapes.Shape) (classes []rdf.Term) {
	for _, target := range shape.Targets {
		if target.Kind == shapes.TargetClass {
			classes = append(classes, target.Term)
		}
	}
	return classes
}

func (d *derivation) nameTypes() {
	for class, name := range d.shortNames(slices.Collect(maps.Keys(d.byClass))) {
		t := d.byClass[class]
		t.Name, t.Description, d.byName[name] = name, d.describe(class), t
	}
	d.types = slices.SortedFunc(maps.Values(d.byClass), compareTypes)
	for _, t := range d.types {
		t.Parents = slices.DeleteFunc(d.typesOf(d.values(t.Class, vocab.RDFSSubClassOf)), func(parent *Type) bool { return parent == t })
		for _, parent := range t.Parents {
			parent.children = append(parent.children, t)
		}
	}
}

func (d *derivation) findIndividuals(vocabulary []rdf.Quad) {
	for _, q := range vocabulary {
		if q.P == vocab.RDFType && q.S.IsIRI() && d.byClass[q.O] != nil {
			for _, t := range d.byClass[q.O].ancestors() {
				t.individual = q.S
			}
		}
	}
}

func compareTypes(a, b *Type) int { return strings.Compare(a.Name, b.Name) }

func (d *derivation) values(subject, predicate rdf.Term) (objects []rdf.Term) {
	for _, q := range d.about[subject] {
		if q.P == predicate {
			objects = append(objects, q.O)
		}
	}
	return objects
}

func (d *derivation) typesOf(classes []rdf.Term) (types []*Type) {
	for _, class := range classes {
		if t := d.byClass[class]; t != nil {
			types = append(types, t)
		}
	}
	slices.SortFunc(types, compareTypes)
	return slices.Compact(types)
}

// describe returns what the ontology says that a thing means, in English if it has a choice.
func (d *derivation) describe(subject rdf.Term) (text string) {
	skosDefinition := rdf.IRI("http://www.w3.org/2004/02/skos/core#definition")
	for _, predicate := range [...]rdf.Term{vocab.SHDescription, vocab.RDFSComment, skosDefinition} {
		for _, value := range d.values(subject, predicate) {
			if language := value.Language(); value.IsLiteral() && (language == "" || strings.HasPrefix(language, "en")) {
				return value.Value()
			}
			text = cmp.Or(text, value.Value())
		}
	}
	return text
}

func (d *derivation) readShapes(model *shapes.Model) {
	for _, shape := range model.Shapes {
		if e, simple := edgeOf(shape.Path); simple {
			d.anyType.widen(e, d.propertyFacts(shape))
		}
		for _, t := range d.typesOf(targetClasses(shape)) {
			if t.Description == "" {
				t.Description = d.describe(shape.Node)
			}
			d.declareFields(t, shape, true, map[*shapes.Shape]bool{})
		}
	}
}

// declareFields gives a type the properties of a shape. A shape that is only one of some
// alternatives is not binding: it says that its properties may occur, and no more.
func (d *derivation) declareFields(t *Type, shape *shapes.Shape, binding bool, visited map[*shapes.Shape]bool) {
	if wasBinding, seen := visited[shape]; seen && (wasBinding || !binding) {
		return
	}
	visited[shape] = binding
	if shape.Path != nil {
		if e, simple := edgeOf(shape.Path); simple && binding {
			t.declare(e, d.propertyFacts(shape))
		} else if simple {
			t.declare(e, &fieldFacts{description: d.describe(shape.Node)})
		}
		return
	}
	for _, c := range shape.Constraints {
		all := c.Kind == shapes.Property || c.Kind == shapes.Node || c.Kind == shapes.And
		if all || c.Kind == shapes.Or || c.Kind == shapes.Xone {
			for _, part := range c.Shapes {
				d.declareFields(t, part, binding && all, visited)
			}
		}
	}
}

func edgeOf(path *shapes.Path) (e edge, simple bool) {
	if path != nil && path.Operator == shapes.Inverse {
		path, e.inverse = path.Operands[0], true
	}
	if path == nil || path.Operator != shapes.Predicate {
		return e, false
	}
	e.predicate = rdf.IRI(path.IRI)
	return e, e.predicate != vocab.RDFType
}

// readVocabulary adds the fields that rdfs:domain gives, and fills in what the shapes leave open.
func (d *derivation) readVocabulary(vocabulary []rdf.Quad) {
	for _, q := range vocabulary {
		if t := d.byClass[q.O]; t != nil && q.P == vocab.RDFSDomain && q.S.IsIRI() && q.S != vocab.RDFType {
			t.declare(edge{predicate: q.S}, &fieldFacts{})
			d.anyType.declare(edge{predicate: q.S}, &fieldFacts{})
		}
	}
	for _, t := range append(slices.Clone(d.types), d.anyType) {
		for e, f := range t.declared {
			if !e.inverse {
				f.hints = d.vocabularyFacts(e.predicate)
			}
		}
	}
}

// addInverses gives each link's targets the link that leads back.
func (d *derivation) addInverses() {
	type inverse struct {
		on *Type
		edge
	}
	sources := map[inverse][]*Type{}
	for _, t := range d.types {
		for e, f := range t.declared {
			if f := f.withHints(); !e.inverse && !f.forbidden {
				for _, target := range f.targets {
					back := inverse{target, edge{e.predicate, true}}
					sources[back] = append(sources[back], t)
				}
			}
		}
	}
	for back, from := range sources {
		back.on.declare(back.edge, &fieldFacts{sources: from})
	}
	for _, e := range slices.Collect(maps.Keys(d.anyType.declared)) {
		if !e.inverse && !d.anyType.declared[e].withHints().literal {
			d.anyType.declare(edge{e.predicate, true}, &fieldFacts{})
		}
	}
	for back := range sources {
		d.anyType.declare(back.edge, &fieldFacts{})
	}
}

// addLabel gives every type rdfs:label, which data uses whether or not its shapes say so, unless the
// ontology has a label of its own.
func (d *derivation) addLabel() {
	for e := range d.anyType.declared {
		if _, local := splitIRI(e.predicate); local == "label" && e.predicate != vocab.RDFSLabel {
			return
		}
	}
	label := &fieldFacts{hints: &fieldFacts{literal: true}}
	for _, t := range append(slices.Clone(d.types), d.anyType) {
		if e := (edge{predicate: vocab.RDFSLabel}); t.declared[e] == nil {
			t.declared[e] = label
		}
	}
}

func (t *Type) inheritFields(names map[edge]string) *fieldTable {
	inherited := map[edge]*fieldFacts{}
	for _, ancestor := range t.ancestors() {
		for e, f := range ancestor.declared {
			inherited[e] = inherited[e].and(f)
		}
	}
	table := &fieldTable{byEdge: map[edge]*Field{}, byName: map[string]*Field{}}
	localNames := map[string][]*Field{}
	for e, f := range inherited {
		if !f.forbidden || t == t.schema.anyType {
			field := f.withHints().field(t.schema, e, names[e])
			table.list, table.byEdge[e], table.byName[field.Name] = append(table.list, field), field, field
			if _, local := splitIRI(e.predicate); !e.inverse {
				localNames[local] = append(localNames[local], field)
			}
		}
	}
	for local, fields := range localNames {
		if len(fields) == 1 && table.byName[local] == nil {
			table.byName[local] = fields[0]
		}
	}
	slices.SortFunc(table.list, func(a, b *Field) int {
		return cmp.Or(compareBools(a.Link, b.Link), compareBools(a.Inverse, b.Inverse), strings.Compare(a.Name, b.Name))
	})
	for i, f := range table.list {
		f.rank = i
		if f.Inverse {
			table.inverses = append(table.inverses, f)
		}
	}
	return table
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}
