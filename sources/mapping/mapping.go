// Package mapping reads R2RML and RML mappings, and runs them.
//
// [Parse] checks a mapping in any of the three vocabularies and makes one model of it. [Mapping.Run] reads
// each logical source through a [Source], and turns each row into quads. Joins are hash joins in memory:
// a parent's rows are read before its children's, so a source is read twice only if it joins to itself,
// directly or through others.
package mapping

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/table"
)

// A Mapping is checked and ready to run. Running does not change it, so runs may overlap.
type Mapping struct {
	TriplesMaps []*TriplesMap
	// Sources are the logical sources that it reads. Triples maps that describe the same one share it.
	Sources []*LogicalSource
	// Base is put before a generated IRI that is relative, unless the triples map has its own.
	Base string
	// BlankScope begins the label of each blank node, which keeps them apart from those of other mappings.
	BlankScope string
	// MaxSubjectBytes, unless it is 0, makes a longer subject a data error.
	MaxSubjectBytes int

	prefixes *rdf.Prefixes // those of its document, or nil
}

// A Format says how a logical source's rows and references are read.
type Format uint8

// The formats.
const (
	SQL     Format = iota // a database's table or query
	Tabular               // a CSV file or an Excel workbook
	JSON                  // a JSON or JSON Lines file
)

// A LogicalSource is a table, a query or a file, as the mapping names it.
type LogicalSource struct {
	Format   Format
	Relation database.Relation
	File     string
	// InWorkingDirectory says that File is relative to that, and not to the mapping.
	InWorkingDirectory bool
	// Iterator is the JSONPath that selects a JSON file's rows.
	Iterator string
	// Earlier says that the source is described in RML's earlier vocabulary, which reads JSON differently.
	Earlier bool
	// Options are a tabular file's. Their Nulls hold for every format.
	Options table.Options
	// Columns are all that the mapping reads of it.
	Columns []table.Column
	// TriplesMaps are those that map its rows.
	TriplesMaps []*TriplesMap

	indexes []*joinTarget // those that its rows fill
}

// String names the source for a message.
func (s *LogicalSource) String() string {
	switch {
	case s.Format == SQL:
		return s.Relation.String()
	case s.Options.Sheet != "":
		return fmt.Sprintf("%s, sheet %q", s.File, s.Options.Sheet)
	default:
		return s.File
	}
}

// A TriplesMap makes the quads about each row's subject.
type TriplesMap struct {
	// Name stands for it in messages.
	Name    string
	Source  *LogicalSource
	Subject *TermMap
	// Properties begin with one for the subject map's classes, if it has any.
	Properties []PredicateObjectMap

	base string
	// blanksByGraph is R2RML's rule that no two graphs share a blank node.
	blanksByGraph bool
}

// A PredicateObjectMap makes a quad of each predicate, object and graph.
type PredicateObjectMap struct {
	Predicates []*TermMap
	Objects    []*TermMap
	Joins      []Join
	// Graphs include the subject map's. Without any, quads are in the default graph.
	Graphs []*TermMap
}

// A Join makes objects of the subjects of another triples map.
type Join struct {
	Parent *TriplesMap
	// ChildKey and ParentKey are the two sides of each condition. Without any, both maps read the same row.
	ChildKey, ParentKey []Expression

	target *joinTarget
}

// A joinTarget is a parent and its key. Joins to the same one share an index.
type joinTarget struct {
	parent *TriplesMap
	key    []Expression
}

// A TermType is the kind of term that a term map makes.
type TermType uint8

// The term types. The three kinds of IRI differ in what a template percent-encodes.
const (
	IRI TermType = iota + 1
	URI
	UnsafeIRI
	BlankNode
	Literal
)

// A TermMap makes terms of a row. With neither a constant nor an expression, it makes a new blank node.
type TermMap struct {
	Constant rdf.Term
	Expression
	Type               TermType
	Datatype, Language *TermMap

	// vouched says that the source checks its values against the datatype.
	vouched bool
	serial  int // tells the blank nodes of term maps without an expression apart
}

// An Expression is a reference or a template: text with a row's values in it.
type Expression struct {
	// Columns index the logical source's. A reference has one.
	Columns []int
	// Texts lie before, between and after the values. A reference has none.
	Texts []string

	// equalityKey is the column that has a join column's [database.EqualityKey], or 0. It never comes first.
	equalityKey int
}

func (e Expression) isReference() bool { return len(e.Texts) == 0 && len(e.Columns) == 1 }

func (e Expression) isEmpty() bool { return len(e.Texts) == 0 && len(e.Columns) == 0 }

// describe names the columns of an expression for a message.
func (e Expression) describe(source *LogicalSource) string {
	names := make([]string, len(e.Columns))
	for i, column := range e.Columns {
		names[i] = source.Columns[column].Name
	}
	return strings.Join(names, " and ")
}
