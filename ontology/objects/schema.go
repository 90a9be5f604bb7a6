package objects

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// A Schema is the object types of one ontology version. It is immutable.
type Schema struct {
	prefixes    *rdf.Prefixes
	idNamespace string
	types       []*Type // by name
	byClass     map[rdf.Term]*Type
	byName      map[string]*Type
	// anyType has every field of the ontology, for nodes whose type it does not tell.
	anyType *Type
}

// A Type is a class. Its objects are the instances of the class and of its subclasses.
type Type struct {
	Name        string
	Class       rdf.Term
	Description string
	Parents     []*Type

	schema    *Schema
	children  []*Type
	declared  map[edge]*fieldFacts
	ancestors func() []*Type // itself first, then the nearest
	classes   func() []rdf.Term
	fields    func() *fieldTable

	allProperties func() []*Field // with those of the subtypes
	// individual is one of the type's objects that the ontology itself declares, if there is any.
	individual rdf.Term
}

// A Field is a property or a link of a type.
type Field struct {
	Name        string
	Description string
	Predicate   rdf.Term
	// Inverse says that the field's values are the subjects of the predicate. Such a field is a link.
	Inverse bool
	// Link says that the values are nodes. A property that the shapes leave open may hold nodes too.
	Link             bool
	Required, Single bool
	// Datatypes, Targets and Choices are alternatives. They are empty where the ontology is silent.
	Datatypes []rdf.Term
	Targets   []*Type
	Choices   []rdf.Term

	schema  *Schema
	literal bool // no value is a node
	rank    int  // in the type's fields
}

// An edge is a predicate and the direction in which it is followed.
type edge struct {
	predicate rdf.Term
	inverse   bool
}

type fieldTable struct {
	list     []*Field // properties, then links, then inverse links, each by name
	inverses []*Field
	byEdge   map[edge]*Field
	byName   map[string]*Field // with unambiguous local names
}

func (s *Schema) newType(class rdf.Term, names map[edge]string) *Type {
	t := &Type{Class: class, schema: s, declared: map[edge]*fieldFacts{}}
	// An ontology may have thousands of types that each inherit a hundred fields, and few are used.
	t.ancestors = sync.OnceValue(func() []*Type { return t.closure(func(t *Type) []*Type { return t.Parents }) })
	t.fields = sync.OnceValue(func() *fieldTable { return t.inheritFields(names) })
	t.allProperties = sync.OnceValue(t.collectProperties)
	t.classes = sync.OnceValue(func() (classes []rdf.Term) {
		for _, subtype := range t.closure(func(t *Type) []*Type { return t.children }) {
			classes = append(classes, subtype.Class)
		}
		return classes
	})
	return t
}

func (t *Type) closure(next func(*Type) []*Type) []*Type {
	reached, seen := []*Type{t}, map[*Type]bool{t: true}
	for i := 0; i < len(reached); i++ {
		for _, other := range next(reached[i]) {
			if !seen[other] {
				reached, seen[other] = append(reached, other), true
			}
		}
	}
	return reached
}

// Types returns the types by name. The caller must not change the slice.
func (s *Schema) Types() []*Type { return s.types }

// TypeOfClass returns the type of a class, or nil.
func (s *Schema) TypeOfClass(class rdf.Term) *Type { return s.byClass[class] }

// Type returns the type with a name, a prefixed name or an IRI.
func (s *Schema) Type(name string) (*Type, error) {
	if t := s.byName[name]; t != nil {
		return t, nil
	}
	if t := s.byClass[s.expand(name)]; t != nil {
		return t, nil
	}
	return nil, s.errNoType(name)
}

func (s *Schema) errNoType(name string) error {
	candidates := make([]candidate, len(s.types))
	for i, t := range s.types {
		candidates[i] = candidate{name: t.Name, t: t}
	}
	if name == "" {
		return suggest("an object type is required", name, candidates)
	}
	return suggest("there is no object type "+quote(name), name, candidates)
}

// Classes returns the type's class and all its subclasses. The caller must not change the slice.
func (t *Type) Classes() []rdf.Term { return t.classes() }

// IsA reports whether every object of t is one of other.
func (t *Type) IsA(other *Type) bool { return t == other || slices.Contains(t.ancestors(), other) }

// Fields returns the properties and links, inherited ones included. The caller must not change them.
func (t *Type) Fields() []*Field { return t.fields().list }

// Field returns the field with a name, a prefixed name or an IRI. With ^ before it, that of any link
// in the ontology names its inverse.
func (t *Type) Field(name string) (*Field, error) { return View{}.field(t, name) }

func (t *Type) lookUp(name string) *Field {
	own, all := t.fields(), t.schema.anyType.fields()
	if f := own.byName[name]; f != nil {
		return f
	}
	name, inverse := strings.CutPrefix(name, "^")
	wanted := edge{t.schema.expand(name), inverse}
	if f := all.byName[name]; f != nil {
		wanted = edge{f.Predicate, f.Inverse != inverse}
	}
	if f := own.byEdge[wanted]; f != nil || !inverse || !wanted.inverse {
		return f
	}
	return all.byEdge[wanted]
}

func (t *Type) errNoField(kind, name string, fits func(*Field) bool) error {
	var candidates []candidate
	for _, f := range t.Fields() {
		if fits(f) {
			candidates = append(candidates, candidate{f.Name, f.target().Name, t, f})
		}
	}
	if t == t.schema.anyType && len(t.Fields()) == 0 {
		return invalid("only the id of a linked object can be used here, not %s", quote(name))
	}
	return suggest(cmp.Or(t.Name, "the ontology")+" has no "+kind+" "+quote(name), name, candidates)
}

func errLinkDepth() error {
	return fault.New(fault.LimitExceeded, "a request may follow at most %d links in a row", MaxLinkDepth)
}

// target returns the type whose fields a link's values have.
func (f *Field) target() *Type {
	if len(f.Targets) == 1 {
		return f.Targets[0]
	}
	return f.schema.anyType
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidArguments, format, args...)
}

// TakesNodes reports whether a value may be a node: that of a link, or of a property that the shapes leave open.
func (f *Field) TakesNodes() bool { return !f.literal }
