// Package warehouse makes the SQLite database that is the commerce example's system of record for stock.
package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"os"

	"modernc.org/sqlite"

	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

// Source is the name under which the example's package maps the database.
const Source = "warehouse"

const (
	createStock = `CREATE TABLE stock (
	id text PRIMARY KEY, region text NOT NULL, facility text NOT NULL, sku text NOT NULL, on_hand integer NOT NULL)`
	stockQuery = `PREFIX c: <https://example.org/commerce/ns#>
		SELECT (STRAFTER(STR(?stock), "/id/") AS ?id) ?region (STRAFTER(STR(?at), "/id/") AS ?facility) ?sku ?onHand
		{ ?stock a c:StockLevel ; c:region ?region ; c:facility ?at ; c:sku ?sku ; c:onHand ?onHand } ORDER BY ?id`
)

// Create gives a file the stock of the sample data, unless it has tables already.
func Create(ctx context.Context, path string) (err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	dsn, err := database.Address{System: database.SQLite, Path: path}.SQLiteDSN("rw")
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	connector, err := sqlite.NewConnector(dsn)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer func() { err = errors.Join(err, db.Close()) }()
	var tables int
	if err := db.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema").Scan(&tables); err != nil || tables > 0 {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := fill(ctx, tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func fill(ctx context.Context, tx *sql.Tx) error {
	sample := graph.Empty().Begin()
	badData := commerce.Data(func(q rdf.Quad) error { sample.InsertTerms(q); return nil })
	query, badQuery := syntax.ParseQuery(stockQuery, syntax.Options{})
	_, err := tx.ExecContext(ctx, createStock)
	if err = errors.Join(err, badData, badQuery); err != nil {
		return err
	}
	for row, err := range sparql.Query(ctx, sample.Snapshot(), query, sparql.Options{}).Rows() {
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO stock VALUES (?, ?, ?, ?, ?)", row[0].Value(), row[1].Value(), row[2].Value(), row[3].Value(), row[4].Value())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
