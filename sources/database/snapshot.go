package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/table"
)

// A session is one system's read-only transaction.
type session interface {
	// describeTable returns the columns that the user may read, or none if there is no such table.
	describeTable(ctx context.Context, name []identifier) ([]Field, error)
	// describe returns the columns of a query's result.
	describe(ctx context.Context, query string) ([]Field, error)
	// read selects some columns of a table or a subquery.
	read(ctx context.Context, from string, fields []Field) (cursor, error)
	// classify gives the code of a driver's error.
	classify(err error) fault.Code
	close() error
}

// A cursor gives rows as the database writes them, and then io.EOF.
type cursor interface {
	next() ([]cell, error)
	close() error
}

// A cell's text is nil for NULL. It has a type of its own, since in SQLite it need not have its column's.
type cell struct {
	text []byte
	kind sqlType
}

// A Field is a column as the database declares it.
type Field struct {
	Name string
	kind sqlType
	// expression, unless it is empty, is selected in place of the column.
	expression string
}

// A Snapshot reads a database as it was at one moment. It is for one goroutine, and one Rows at a time.
type Snapshot struct {
	address Address
	session session
}

// Snapshot connects and begins a read-only transaction.
func (a Address) Snapshot(ctx context.Context) (*Snapshot, error) { return a.SnapshotAt(ctx, "") }

// SnapshotAt is Snapshot at the moment that another PostgreSQL session has exported under a name, as
// the creation of a replication slot does. Without a name the moment is now.
func (a Address) SnapshotAt(ctx context.Context, exported string) (*Snapshot, error) {
	var opened session
	var err error
	switch a.System {
	case PostgreSQL:
		opened, err = openPostgres(ctx, a, exported)
	case MySQL:
		opened, err = openMySQL(ctx, a)
	default:
		opened, err = openSQLite(ctx, a)
	}
	if err != nil {
		return nil, a.unreachable(err)
	}
	return &Snapshot{a, opened}, nil
}

// Close ends the transaction and the connection.
func (s *Snapshot) Close() error { return s.session.close() }

// A Relation is a table, a view or the result of a query.
type Relation struct {
	// Table is a name as SQL writes it, perhaps with a schema.
	Table string
	// Query is one SELECT statement, used if there is no Table.
	Query string
	// ExactNames lets a column's name without quotes match a table's column of mixed case, as RML does. By
	// R2RML, and in PostgreSQL, that takes quotes.
	ExactNames bool
}

func (r Relation) String() string {
	if r.Table != "" {
		return "table " + r.Table
	}
	return fmt.Sprintf("query %q", rdf.Excerpt(strings.Join(strings.Fields(r.Query), " ")))
}

// Open reads some columns of a relation, each named by an SQL identifier.
func (s *Snapshot) Open(ctx context.Context, relation Relation, columns []table.Column) (table.Rows, error) {
	from, fields, err := s.describe(ctx, relation)
	if err != nil {
		return nil, err
	}
	r := &rows{ctx: ctx, snapshot: s, relation: relation, row: make([]table.Value, len(columns))}
	for _, column := range columns {
		found, err := s.address.System.FindColumn(relation, fields, column.Name)
		if err != nil {
			return nil, err
		}
		field, isKey := fields[found], column.Datatype == EqualityKey
		if isKey {
			field = s.address.System.equalityField(field)
		}
		selected := slices.Index(r.fields, field)
		if selected < 0 {
			selected, r.fields = len(r.fields), append(r.fields, field)
		}
		r.columns = append(r.columns, wantedColumn{selected, xsd.KindOf(column.Datatype), isKey})
	}
	if r.cursor, err = s.session.read(ctx, from, r.fields); err != nil {
		return nil, s.failure(ctx, relation, err)
	}
	return r, nil
}

// describe returns what stands for a relation after FROM, and its columns.
func (s *Snapshot) describe(ctx context.Context, relation Relation) (from string, fields []Field, err error) {
	if relation.Table != "" {
		name, err := parseQualifiedName(relation.Table)
		if err != nil {
			return "", nil, err
		}
		if fields, err = s.session.describeTable(ctx, name); err != nil {
			return "", nil, s.failure(ctx, relation, err)
		}
		if len(fields) == 0 {
			return "", nil, s.missingTable(ctx, relation, name[len(name)-1])
		}
		return s.address.System.qualified(name), fields, nil
	}
	// The line ends close a comment at the end of the query.
	from = "(\n" + withoutTerminator(relation.Query) + "\n) AS logical_table"
	if fields, err = s.session.describe(ctx, "SELECT * FROM "+from+" LIMIT 0"); err != nil {
		return "", nil, s.failure(ctx, relation, err)
	}
	seen := map[string]bool{}
	for _, field := range fields {
		name := field.Name
		if s.address.System == SQLite {
			name = strings.TrimSuffix(name, ":1") // how it renames a subquery's second column of a name
		}
		if seen[name] {
			return "", nil, fault.New(fault.InvalidArguments, "%s has two columns named %q; rename one with AS", relation, name)
		}
		seen[name] = true
	}
	return from, fields, nil
}

func (s *Snapshot) missingTable(ctx context.Context, relation Relation, name identifier) error {
	query := "SELECT table_name AS name FROM information_schema.tables WHERE table_schema NOT IN ('pg_catalog', 'information_schema')"
	if s.address.System == SQLite {
		query = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"
	}
	var names []string
	if listed, err := s.Open(ctx, Relation{Query: query}, []table.Column{{Name: "name"}}); err == nil {
		defer listed.Close()
		for row, err := listed.Next(); err == nil; row, err = listed.Next() {
			names = append(names, strings.Clone(row[0].Text))
		}
	}
	return fault.New(fault.NotFound, "%s has no %s that this user may read%s", s.address, relation, s.address.System.suggest(name.text, names))
}

func (s *Snapshot) failure(ctx context.Context, relation Relation, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	code := s.session.classify(err)
	if code == fault.Unavailable {
		return s.address.unreachable(err)
	}
	return fault.New(code, "%s: %w", relation, err)
}

type wantedColumn struct {
	field         int
	kind          xsd.Kind
	isEqualityKey bool
}

type rows struct {
	ctx      context.Context
	snapshot *Snapshot
	relation Relation
	cursor   cursor
	fields   []Field
	columns  []wantedColumn
	row      []table.Value
	text     []byte
	number   int
}

func (r *rows) Next() ([]table.Value, error) {
	cells, err := r.cursor.next()
	if errors.Is(err, io.EOF) {
		return nil, io.EOF
	}
	if err != nil {
		return nil, r.snapshot.failure(r.ctx, r.relation, err)
	}
	r.number++
	r.text = r.text[:0]
	for i, column := range r.columns {
		c := cells[column.field]
		if column.isEqualityKey {
			r.row[i] = equalityKey(c)
			continue
		}
		r.text, r.row[i] = naturalValue(r.text, c, column.kind)
		if r.row[i].Datatype.IsZero() && !utf8.Valid(c.text) {
			r.row[i] = table.Value{Null: true}
			err = &table.RowError{Position: r.Position(), Reason: fmt.Sprintf("column %q holds text that is not UTF-8", r.fields[column.field].Name)}
		}
	}
	return r.row, err
}

func (r *rows) Position() string { return fmt.Sprintf("%s, row %d", r.relation, r.number) }

func (r *rows) Close() error { return r.cursor.close() }

// borrow returns a string that is valid until the bytes change.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
