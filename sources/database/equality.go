package database

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/table"
)

// EqualityKey is the datatype by which a column asks for a text that the values which the database holds equal
// have in common: "us" and "US" under a collation that ignores case, or a CHAR with and without its
// padding. It is null where only the same text is equal. A join outside the database matches by it as well
// as by the value, and so finds what SQL's = would.
var EqualityKey = rdf.IRI("urn:ontic:equality-key")

// equalityField returns what to select for a column's equality key. MySQL and SQLite apply the collation themselves.
func (s System) equalityField(column Field) Field {
	var expression string
	switch {
	case column.kind != sqlText || s == PostgreSQL:
		return column
	case s == MySQL:
		expression = "CONCAT(COLLATION(%[1]s), HEX(WEIGHT_STRING(IF(%[1]s = RTRIM(%[1]s), RTRIM(%[1]s), %[1]s))))"
	default:
		expression = "CASE WHEN %[1]s = upper(%[1]s) AND %[1]s = lower(%[1]s) AND upper(%[1]s) <> lower(%[1]s) THEN hex(lower(%[1]s)) END"
	}
	return Field{Name: column.Name, kind: sqlCaselessText, expression: fmt.Sprintf(expression, Quote(column.Name))}
}

func equalityKey(c cell) table.Value {
	switch text := borrow(c.text); {
	case c.kind == sqlPaddedText && strings.HasSuffix(text, " "):
		return table.Value{Text: strings.TrimRight(text, " ")}
	case c.kind == sqlCaselessText && c.text != nil:
		return table.Value{Text: "\x00" + strings.ToLower(text)} // the mark keeps it from matching a value
	default:
		return table.Value{Null: true}
	}
}
