package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// A driverSession is what MySQL and SQLite share: one connection of a database/sql driver.
type driverSession struct {
	db   *sql.DB
	conn *sql.Conn
}

// openDriver connects, and runs the statements that begin the transaction.
func openDriver(ctx context.Context, connector driver.Connector, statements ...string) (driverSession, error) {
	s := driverSession{db: sql.OpenDB(connector)}
	var err error
	if s.conn, err = s.db.Conn(ctx); err != nil {
		return s, errors.Join(err, s.db.Close())
	}
	for _, statement := range statements {
		if _, err := s.conn.ExecContext(ctx, statement); err != nil {
			_ = s.close()
			return s, err
		}
	}
	return s, nil
}

func (s driverSession) close() error {
	_ = s.conn.Close() // it fails only if the connection was already lost
	return s.db.Close()
}

// describeBy returns the columns of a query's result, given how the driver's type names are read.
func (s driverSession) describeBy(ctx context.Context, query string, typeOf func(name string) sqlType) ([]Field, error) {
	result, err := s.conn.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	columns, err := result.ColumnTypes()
	var fields []Field
	for _, column := range columns {
		fields = append(fields, Field{Name: column.Name(), kind: typeOf(column.DatabaseTypeName())})
	}
	return fields, err
}

// query prepares its statement, since MySQL otherwise rounds a FLOAT to six digits. typeOf gives a cell's
// type from its column's, and from the one in which the driver hands it over.
func (s driverSession) query(ctx context.Context, query string, fields []Field, typeOf func(declared, stored sqlType) sqlType) (cursor, error) {
	statement, err := s.conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	c := &driverCursor{statement: statement, cancel: cancel, fields: fields, typeOf: typeOf, cells: make([]cell, len(fields))}
	if c.result, err = statement.QueryContext(ctx); err != nil {
		cancel()
		return nil, errors.Join(err, statement.Close())
	}
	c.scanned = make([]scannedCell, max(len(fields), 1))
	for i := range c.scanned {
		c.scanned[i].buffer = []byte{} // nil would make an empty string NULL
		c.targets = append(c.targets, &c.scanned[i])
	}
	return c, nil
}

type driverCursor struct {
	statement *sql.Stmt
	result    *sql.Rows
	cancel    context.CancelFunc
	fields    []Field
	typeOf    func(declared, stored sqlType) sqlType
	scanned   []scannedCell
	targets   []any
	cells     []cell
}

func (c *driverCursor) next() ([]cell, error) {
	if !c.result.Next() {
		if err := c.result.Err(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	if err := c.result.Scan(c.targets...); err != nil {
		return nil, err
	}
	for i, field := range c.fields {
		c.cells[i] = cell{c.scanned[i].text, c.typeOf(field.kind, c.scanned[i].kind)}
	}
	return c.cells, nil
}

func (c *driverCursor) close() error {
	c.cancel() // or MySQL's driver reads all the rows that are left
	return errors.Join(c.result.Close(), c.statement.Close())
}

// A scannedCell has the type in which the driver handed it over.
type scannedCell struct {
	cell
	buffer []byte
}

func (c *scannedCell) Scan(value any) error {
	text := c.buffer[:0]
	switch value := value.(type) {
	case nil:
		c.cell = cell{}
		return nil
	case int64:
		c.cell = cell{strconv.AppendInt(text, value, 10), sqlInteger}
	case uint64:
		c.cell = cell{strconv.AppendUint(text, value, 10), sqlInteger}
	case float32:
		c.cell = cell{strconv.AppendFloat(text, float64(value), 'g', -1, 32), sqlDouble}
	case float64:
		c.cell = cell{strconv.AppendFloat(text, value, 'g', -1, 64), sqlDouble}
	case string:
		c.cell = cell{append(text, value...), sqlText}
	case []byte:
		c.cell = cell{append(text, value...), sqlBinary}
	default:
		return fmt.Errorf("the driver gave a value of type %T", value)
	}
	c.buffer = c.text
	return nil
}
