package database

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/onticdb/ontic/sources/table"
)

// ownPublication is the one that an administrator may have made, for a user who owns no table.
const ownPublication = "ontic"

// A definition is what the catalog says of a table. A change to it can change rows without a word in the
// log, as a new type, a rewrite or a renamed label of an enum does.
type definition struct {
	OID uint32 `json:"oid,string"`
	// Plain says that the log has every change to what a query reads, and nothing that it hides.
	Plain bool `json:"plain"`
	// Key has the columns by which the log names a row.
	Key     []string `json:"key"`
	Columns []struct {
		Name      string `json:"name"`
		Type      uint32 `json:"type,string"`
		Generated bool   `json:"generated"`
	} `json:"columns"`

	text string // with more that must stay the same
}

const definitionQuery = `SELECT json_build_object('oid', c.oid, 'file', c.relfilenode, 'grants', c.relacl::text,
	'plain', c.relkind = 'r' AND c.relpersistence = 'p' AND NOT (c.relhassubclass OR c.relrowsecurity),
	'key', (SELECT json_agg(a.attname ORDER BY a.attnum) FROM pg_index i JOIN pg_attribute a ON a.attrelid = c.oid
		AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]) WHERE i.indrelid = c.oid AND i.indimmediate AND i.indisvalid
		AND CASE c.relreplident WHEN 'i' THEN i.indisreplident WHEN 'n' THEN false ELSE i.indisprimary END),
	'columns', (SELECT json_agg(json_build_object('name', attname, 'type', atttypid, 'generated', attgenerated <> '', 'number', attnum,
		'size', atttypmod, 'grants', attacl::text, 'labels', (SELECT json_agg(enumlabel ORDER BY oid) FROM pg_enum WHERE enumtypid = atttypid))
		ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped))
	FROM pg_class c WHERE c.oid = to_regclass($1)`

// value returns the first column of a query's first row, or "".
func value(ctx context.Context, conn *pgconn.PgConn, query string, args ...string) (string, error) {
	params := make([][]byte, len(args))
	for i, arg := range args {
		params[i] = []byte(arg)
	}
	result := conn.ExecParams(ctx, query, params, nil, nil, nil).Read()
	if result.Err != nil || len(result.Rows) == 0 {
		return "", result.Err
	}
	return string(result.Rows[0][0]), nil
}

// A FollowedTable is a table and the columns of it whose changes are wanted.
type FollowedTable struct {
	Relation Relation
	Columns  []table.Column

	qualified string
	definition
	// fields are those of Columns and then of the key, and places are theirs in the log's rows.
	fields []Field
	places []int
}

// inspect fails unless the log tells of every change to the columns.
func (t *FollowedTable) inspect(ctx context.Context, conn *pgconn.PgConn) error {
	if t.Relation.Table == "" {
		return errors.New("the mapping has a query")
	}
	name, err := parseQualifiedName(t.Relation.Table)
	if err != nil {
		return err
	}
	t.qualified = PostgreSQL.qualified(name)
	if t.text, err = value(ctx, conn, definitionQuery, t.qualified); err != nil {
		return err
	}
	switch err := json.Unmarshal([]byte(t.text), &t.definition); {
	case err != nil:
		return fmt.Errorf("there is no %s", t.Relation)
	case !t.Plain:
		return fmt.Errorf("%s is a view, is partitioned, inherited from or unlogged, or has row security", t.Relation)
	case t.Key == nil:
		// Were it published all the same, PostgreSQL would refuse every update of it.
		return fmt.Errorf("%s has no primary key that can serve as its replica identity", t.Relation)
	}
	readable, err := postgresSession{conn}.describeTable(ctx, name)
	if err != nil {
		return err
	}
	for _, column := range t.withKey() {
		found, err := PostgreSQL.FindColumn(t.Relation, readable, column.Name)
		if err != nil {
			return err
		}
		t.fields = append(t.fields, readable[found])
		for _, declared := range t.definition.Columns {
			if declared.Generated && declared.Name == readable[found].Name {
				return fmt.Errorf("the column %s of %s is generated", declared.Name, t.Relation)
			}
		}
	}
	return nil
}

func (t *FollowedTable) withKey() []table.Column {
	columns := slices.Clone(t.Columns)
	for _, name := range t.Key {
		columns = append(columns, table.Column{Name: Quote(name)})
	}
	return columns
}

// publish returns the name of a publication that has the tables, and makes one if there is none.
func (r *Replication) publish(ctx context.Context) (name string, err error) {
	var oids, names []string
	for _, t := range r.tables {
		oids, names = append(oids, strconv.Itoa(int(t.OID))), append(names, t.qualified)
	}
	slices.Sort(oids)
	r.oids = "{" + strings.Join(slices.Compact(oids), ",") + "}"
	sum := sha256.Sum256([]byte(r.oids))
	for _, name = range []string{ownPublication, fmt.Sprintf("ontic_%x", sum[:8])} {
		if covers, err := r.isPublished(ctx, name); covers || err != nil {
			return name, err
		}
	}
	slices.Sort(names)
	if _, err := value(ctx, r.control, "CREATE PUBLICATION "+name+" FOR TABLE "+strings.Join(slices.Compact(names), ", ")); err != nil {
		return "", fmt.Errorf("no publication named %s has the tables, and making one failed: %w", ownPublication, err)
	}
	return name, nil
}

func (r *Replication) isPublished(ctx context.Context, name string) (bool, error) {
	// Older servers have no row filters, nor the column for them.
	covers, err := value(ctx, r.control, `SELECT array_agg(format('%I.%I', t.schemaname, t.tablename)::regclass::oid) @> $2::oid[]
		FROM pg_publication p JOIN pg_publication_tables t USING (pubname)
		WHERE pubname = $1 AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND to_jsonb(t) ->> 'rowfilter' IS NULL`, name, r.oids)
	return covers == "t", err
}

// ErrRedefined ends a replication when the log no longer tells of all that has happened to the tables.
var ErrRedefined = errors.New("a table has been altered or truncated")

// Verify returns [ErrRedefined] unless the tables and their publication are as they were at the start.
func (r *Replication) Verify(ctx context.Context) error {
	same, err := r.isPublished(ctx, r.publication)
	for i := 0; same && err == nil && i < len(r.tables); i++ {
		var now string
		now, err = value(ctx, r.control, definitionQuery, r.tables[i].qualified)
		same = now == r.tables[i].text
	}
	if err == nil && !same {
		return ErrRedefined
	}
	return err
}

// Unpublish drops the publication, if it was made for this replication.
func (r *Replication) Unpublish(ctx context.Context) error {
	if r.publication == ownPublication {
		return nil
	}
	_, err := value(ctx, r.control, "DROP PUBLICATION IF EXISTS "+r.publication)
	return err
}
