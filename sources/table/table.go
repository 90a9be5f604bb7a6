// Package table reads the rows of CSV and Excel files as people save them, and says what a row is to
// every other reader of tables.
package table

import "github.com/onticdb/ontic/rdf"

// A Column is one that a mapping reads. A name may be asked for several times, with several datatypes.
type Column struct {
	Name string
	// Datatype, unless it is zero, is that of the literals which the mapping makes of the values. A file's
	// reader then gives them in that datatype's lexical form, however they were saved.
	Datatype rdf.Term
}

// A Value is one cell.
type Value struct {
	Text string
	// Datatype is the natural one, such as xsd:integer for a database's integer. It is zero for text.
	Datatype rdf.Term
	Null     bool
}

// Rows are those of one table, with the columns that were asked for.
type Rows interface {
	// Next returns the next row, or io.EOF. The row and its texts are valid only until the next call.
	Next() ([]Value, error)
	// Position names the last row for a message, as in "orders.csv, row 17".
	Position() string
	Close() error
}
