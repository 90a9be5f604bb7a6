package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/table"
)

type tableName struct{ schema, name string }

// An inspector reads one database's catalog into a schema.
type inspector struct {
	*Schema
	system   database.System
	snapshot *database.Snapshot
	byName   map[tableName]*relation
}

// FromDatabase describes the tables that the URL's user may read.
func FromDatabase(ctx context.Context, address database.Address) (*Schema, error) {
	snapshot, err := address.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	name := filepath.Base(strings.TrimPrefix(address.String(), string(address.System)+":"))
	name = strings.TrimSuffix(name, filepath.Ext(name))
	in := &inspector{&Schema{Source: sourceName(name)}, address.System, snapshot, map[tableName]*relation{}}
	if err := in.readColumns(ctx); err != nil {
		return nil, err
	}
	if len(in.tables) == 0 {
		return nil, fmt.Errorf("%s has no table that this user may read; check the database's name in the URL, and the user's rights", address)
	}
	if err := in.readKeys(ctx); err != nil {
		return nil, err
	}
	if err := in.readChecks(ctx); err != nil {
		return nil, err
	}
	for _, r := range in.tables {
		if r.key == nil {
			in.makeKey(r)
		}
	}
	for _, r := range in.tables {
		if r.query != "" && !in.isJoinTable(r) {
			in.notef("%s has no key, so its objects' IDs may change when its rows do; give it a primary key to keep them", r)
		}
	}
	return in.Schema, nil
}

// each visits the rows of a relation.
func (in *inspector) each(ctx context.Context, from database.Relation, names []string, visit func([]table.Value)) error {
	columns := make([]table.Column, len(names))
	for i, name := range names {
		columns[i].Name = database.Quote(name)
	}
	rows, err := in.snapshot.Open(ctx, from, columns)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if _, bad := errors.AsType[*table.RowError](err); err != nil && !bad {
			return err
		}
		visit(row)
	}
}

// An entry is a row of the catalog, by the names of its columns.
type entry map[string]string

func (e entry) table() tableName { return tableName{e["space"], e["tab"]} }

// list returns a catalog query's rows in the order of the given columns, since a subquery keeps none.
func (in *inspector) list(ctx context.Context, query, columns string) (entries []entry, err error) {
	names := strings.Fields("space tab " + columns)
	err = in.each(ctx, database.Relation{Query: query}, names, func(row []table.Value) {
		e := entry{}
		for i, name := range names {
			e[name] = strings.Clone(row[i].Text)
		}
		entries = append(entries, e)
	})
	slices.SortFunc(entries, func(a, b entry) (order int) {
		for _, name := range names {
			if name == "pos" {
				order = cmp.Or(order, len(a[name])-len(b[name]))
			}
			order = cmp.Or(order, strings.Compare(a[name], b[name]))
		}
		return order
	})
	return entries, err
}

// runs splits sorted entries wherever their table or one of the columns changes.
func runs(entries []entry, columns ...string) (groups [][]entry) {
	start := 0
	for i := 1; i <= len(entries); i++ {
		if i == len(entries) || entries[i].table() != entries[start].table() ||
			slices.ContainsFunc(columns, func(c string) bool { return entries[i][c] != entries[start][c] }) {
			groups, start = append(groups, entries[start:i]), i
		}
	}
	return groups
}

// readColumns takes the order and the datatypes from the snapshot, so that they are those which the mapping gives.
func (in *inspector) readColumns(ctx context.Context) error {
	entries, err := in.list(ctx, catalogs[in.system].columns, "about col required width remark")
	if err != nil {
		return err
	}
	for _, group := range runs(entries) {
		name := group[0].table()
		if name.name == contracts.CallsTable { // It is Ontic's own.
			continue
		}
		r := &relation{schema: name.schema, name: name.name, comment: group[0]["about"]}
		fields, err := in.snapshot.Fields(ctx, database.Relation{Table: r.qualified(database.Quote)})
		if err != nil {
			return err
		}
		for _, field := range fields {
			c := &column{name: field.Name, datatype: cmp.Or(field.Datatype(), vocab.XSDString)}
			if i := slices.IndexFunc(group, func(e entry) bool { return e["col"] == c.name }); i >= 0 {
				c.required, c.comment = group[i]["required"] == "1", group[i]["remark"]
				if width := group[i]["width"]; width != "" && c.datatype == vocab.XSDString {
					c.limits = []limit{{"maxLength", width}}
				}
			}
			r.columns = append(r.columns, c)
		}
		if in.system == database.SQLite {
			if err := in.compareWithRows(ctx, r); err != nil {
				return err
			}
		}
		in.tables, in.byName[name] = append(in.tables, r), r
	}
	return nil
}

// compareWithRows corrects a SQLite table's types and lengths, which SQLite does not hold its rows to.
func (in *inspector) compareWithRows(ctx context.Context, r *relation) error {
	type seen struct {
		datatype rdf.Term
		mixed    bool
		longest  int
	}
	found, names := make([]seen, len(r.columns)), make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.name
	}
	err := in.each(ctx, database.Relation{Table: database.Quote(r.name)}, names, func(row []table.Value) {
		for i, value := range row {
			if datatype, s := cmp.Or(value.Datatype, vocab.XSDString), found[i]; !value.Null {
				found[i] = seen{datatype, s.mixed || !s.datatype.IsZero() && s.datatype != datatype, max(s.longest, utf8.RuneCountInString(value.Text))}
			}
		}
	})
	for i, c := range r.columns {
		c.datatype = cmp.Or(found[i].datatype, c.datatype)
		if found[i].mixed {
			c.datatype = rdf.Term{}
			in.notef("%s.%s holds values of several types, so its shape names none", r, c.name)
		}
		if len(c.limits) == 0 {
			continue
		}
		if width, _ := strconv.Atoi(c.limits[0].value); found[i].longest > width {
			c.limits = nil
			in.notef("%s.%s holds text longer than its declared %d characters, so its shape has no limit", r, c.name, width)
		}
	}
	return err
}

// column finds a column as SQL does, where only PostgreSQL minds the case.
func (in *inspector) column(r *relation, name string) *column {
	i := slices.IndexFunc(r.columns, func(c *column) bool { return c.name == name })
	if i < 0 && in.system != database.PostgreSQL {
		i = slices.IndexFunc(r.columns, func(c *column) bool { return strings.EqualFold(c.name, name) })
	}
	if i < 0 {
		return nil
	}
	return r.columns[i]
}

// keyColumns returns nil if a part of the key is an expression, or cannot be read.
func (in *inspector) keyColumns(r *relation, key []entry, field string) (columns []*column) {
	if r == nil {
		return nil
	}
	for _, part := range key {
		c := in.column(r, part[field])
		if c == nil {
			return nil
		}
		columns = append(columns, c)
	}
	return columns
}

// readKeys gives each table its primary key, or else its first unique one that has no nulls.
func (in *inspector) readKeys(ctx context.Context) error {
	entries, err := in.list(ctx, catalogs[in.system].keys, "kind name pos col to_space to_tab to_col")
	for _, key := range runs(entries, "kind", "name") {
		r, target := in.byName[key[0].table()], in.byName[tableName{key[0]["to_space"], key[0]["to_tab"]}]
		columns, referenced := in.keyColumns(r, key, "col"), in.keyColumns(target, key, "to_col")
		switch {
		case columns == nil:
		case key[0]["kind"] != "3" && r.key == nil && allRequired(columns):
			r.key = columns
		case referenced != nil && !slices.ContainsFunc(r.foreignKeys, func(k foreignKey) bool { return k.target == target && slices.Equal(k.columns, columns) }):
			r.foreignKeys = append(r.foreignKeys, foreignKey{columns, referenced, target})
		}
	}
	for _, r := range in.tables {
		slices.SortStableFunc(r.foreignKeys, func(a, b foreignKey) int {
			return slices.Index(r.columns, a.columns[len(a.columns)-1]) - slices.Index(r.columns, b.columns[len(b.columns)-1])
		})
	}
	return err
}

func (in *inspector) readChecks(ctx context.Context) error {
	entries, err := in.list(ctx, catalogs[in.system].checks, "col expression")
	for _, e := range entries {
		r := in.byName[e.table()]
		if r == nil {
			continue
		}
		find := func(name string) *column { return in.column(r, cmp.Or(e["col"], name)) }
		expressions := []string{e["expression"]}
		if in.system == database.SQLite {
			expressions = checksIn(e["expression"])
		}
		for _, expression := range expressions {
			if !applyCheck(in.system, expression, find) {
				r.otherChecks = append(r.otherChecks, strings.TrimSuffix(expression+" on "+e["col"], " on "))
			}
		}
	}
	return err
}

// makeKey numbers the rows of a table that has no key. A template of all its columns would lose each row
// with a null, and merge equal ones.
func (in *inspector) makeKey(r *relation) {
	key := &column{name: "row_key", datatype: vocab.XSDString}
	for in.column(r, key.name) != nil {
		key.name += "_"
	}
	var names, digests []string
	for _, c := range r.columns {
		name := database.Quote(c.name)
		names, digests = append(names, name), append(digests, "COALESCE(SHA2("+name+", 224), 0)")
	}
	expression := "_rowid_"
	if in.system != database.SQLite {
		row := "MD5(CAST(ROW(" + strings.Join(names, ", ") + ") AS text))"
		if in.system == database.MySQL {
			row = "LEFT(SHA2(CONCAT(" + strings.Join(digests, ", ") + "), 224), 32)"
		}
		expression = fmt.Sprintf("%s || '-' || ROW_NUMBER() OVER (PARTITION BY %[1]s)", row)
	}
	r.key = []*column{key}
	r.query = fmt.Sprintf("SELECT %s, %s AS %s FROM %s", strings.Join(names, ", "), expression, key.name, r.qualified(database.Quote))
}
