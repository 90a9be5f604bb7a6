// Package draft writes the first classes, shapes and mapping for a database or a table file.
//
// [FromDatabase] and [FromFile] each give a [Schema]: tables with their columns, keys and constraints. Its
// Files method names a class for each table and a property or a link for each column, and writes the Turtle
// by hand, so that it is laid out and commented as a person would keep it.
package draft

import (
	"fmt"
	"slices"

	"github.com/onticdb/ontic/rdf"
)

// A Schema is what is known of one source.
type Schema struct {
	// Source is a name for the source, taken from the database's or the file's.
	Source string
	// Notes are what the user should look at.
	Notes []string

	file   string // the base name, or "" for a database
	tables []*relation
}

func (s *Schema) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// A relation is a database's table, a CSV file or a sheet.
type relation struct {
	schema, name string // The schema is empty if it is the default one.
	sheet        string
	comment      string
	columns      []*column
	key          []*column
	foreignKeys  []foreignKey
	// query, for a table without a key, selects its rows with one.
	query string
	// otherChecks are the CHECK constraints that no shape expresses.
	otherChecks []string
}

func (r *relation) String() string {
	if r.schema != "" {
		return r.schema + "." + r.name
	}
	return r.name
}

type column struct {
	name, comment string
	// datatype is zero if the values are of several.
	datatype rdf.Term
	required bool
	limits   []limit
	// allowed lists the only values, in Turtle, unless it is nil.
	allowed []string
}

// A limit is a SHACL parameter with a number, such as maxLength 20.
type limit struct{ parameter, value string }

// A foreignKey's columns refer, in order, to the target's.
type foreignKey struct {
	columns, referenced []*column
	target              *relation
}

func allRequired(columns []*column) bool {
	return !slices.ContainsFunc(columns, func(c *column) bool { return !c.required })
}

// inKeyOrder returns the columns that match the target's key, or nil if they refer to something else.
func (k foreignKey) inKeyOrder() (columns []*column) {
	for _, part := range k.target.key {
		if i := slices.Index(k.referenced, part); i >= 0 {
			columns = append(columns, k.columns[i])
		}
	}
	if len(columns) != len(k.columns) || len(columns) != len(k.target.key) {
		return nil
	}
	return columns
}

// isJoinTable reports whether a table does nothing but pair the rows of two others.
func (s *Schema) isJoinTable(r *relation) bool {
	if len(r.foreignKeys) != 2 || r.foreignKeys[0].inKeyOrder() == nil {
		return false
	}
	from, to := r.foreignKeys[0].columns, r.foreignKeys[1].columns
	holdsMore := slices.ContainsFunc(r.columns, func(c *column) bool { return !slices.Contains(from, c) && !slices.Contains(to, c) })
	if holdsMore || r.query == "" && len(r.key) < len(r.columns) {
		return false
	}
	return !slices.ContainsFunc(s.tables, func(other *relation) bool {
		return slices.ContainsFunc(other.foreignKeys, func(k foreignKey) bool { return k.target == r })
	})
}
