package draft

import "github.com/onticdb/ontic/sources/database"

// A catalog has one system's queries about its tables. Each result starts with the columns space and tab: the
// table's schema, which is empty for the default one, and its name. Then it has those named below.
type catalog struct {
	// columns gives about (the table's comment), col, required, width and remark.
	columns string
	// keys gives a row for each column of a key: kind (1 primary, 2 unique, 3 foreign), name, pos, col, and for
	// a foreign key to_space, to_tab and to_col.
	keys string
	// checks gives expression, and col if the expression calls its column VALUE. An enumeration is one too.
	checks string
}

const postgresTables = `WITH RECURSIVE tables AS (
	SELECT c.oid, NULLIF(n.nspname::text, 'public') AS space, c.relname::text AS tab
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
		AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
), types AS ( -- each column's type, and for a domain those that it is built on
	SELECT t.*, attnum, attname::text AS col, attnotnull AS required, atttypid AS type, atttypmod AS modifier
	FROM tables t JOIN pg_attribute ON attrelid = t.oid WHERE attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT t.oid, space, tab, attnum, col, typnotnull, typbasetype, typtypmod
	FROM types t JOIN pg_type d ON d.oid = t.type WHERE typtype = 'd'
) `

var catalogs = map[database.System]catalog{
	database.PostgreSQL: {
		columns: postgresTables + `
			SELECT space, tab, obj_description(oid, 'pg_class') AS about, col, bool_or(required)::int AS required,
				max(modifier - 4) FILTER (WHERE type IN ('varchar'::regtype, 'bpchar'::regtype) AND modifier > 0) AS width,
				col_description(oid, attnum) AS remark
			FROM types GROUP BY oid, space, tab, attnum, col`,
		keys: postgresTables + `
			SELECT space, tab, CASE WHEN indisprimary THEN 1 ELSE 2 END AS kind, indexrelid::regclass::text AS name, pos,
				attname::text AS col, '' AS to_space, '' AS to_tab, '' AS to_col
			FROM tables t JOIN pg_index ON indrelid = t.oid CROSS JOIN unnest(indkey) WITH ORDINALITY k(number, pos)
				LEFT JOIN pg_attribute ON attrelid = t.oid AND attnum = number
			WHERE indisunique AND indisvalid AND indpred IS NULL AND pos <= indnkeyatts
			UNION ALL
			SELECT t.space, t.tab, 3, conname::text, pos, a.attname::text, u.space, u.tab, b.attname::text
			FROM tables t JOIN pg_constraint ON conrelid = t.oid JOIN tables u ON u.oid = confrelid
				CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY k(number, to_number, pos)
				JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = number
				JOIN pg_attribute b ON b.attrelid = u.oid AND b.attnum = to_number
			WHERE contype = 'f'`,
		checks: postgresTables + `
			SELECT space, tab, substr(pg_get_constraintdef(c.oid), 7) AS expression, '' AS col
			FROM tables t JOIN pg_constraint c ON conrelid = t.oid WHERE contype = 'c'
			UNION ALL
			SELECT space, tab, substr(pg_get_constraintdef(c.oid), 7), col
			FROM types JOIN pg_constraint c ON contypid = type WHERE contype = 'c'
			UNION ALL
			SELECT space, tab, 'VALUE IN (' || string_agg('''' || replace(enumlabel, '''', '''''') || '''', ', ' ORDER BY enumsortorder) || ')', col
			FROM types JOIN pg_enum ON enumtypid = type GROUP BY space, tab, col`,
	},
	database.MySQL: {
		columns: `
			SELECT '' AS space, c.table_name AS tab, t.table_comment AS about, column_name AS col, is_nullable = 'NO' AS required,
				CASE WHEN data_type IN ('char', 'varchar') THEN character_maximum_length END AS width, column_comment AS remark
			FROM information_schema.columns c JOIN information_schema.tables t ON CAST(t.table_name AS BINARY) = CAST(c.table_name AS BINARY)
			WHERE c.table_schema = DATABASE() AND t.table_schema = DATABASE() AND t.table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')`,
		keys: `
			SELECT '' AS space, table_name AS tab, IF(index_name = 'PRIMARY', 1, 2) AS kind, index_name AS name, seq_in_index AS pos,
				column_name AS col, '' AS to_space, '' AS to_tab, '' AS to_col
			FROM information_schema.statistics WHERE table_schema = DATABASE() AND non_unique = 0
			UNION ALL
			SELECT '', table_name, 3, constraint_name, ordinal_position, column_name, '', referenced_table_name, referenced_column_name
			FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE()`,
		// MySQL has a check's table only in table_constraints. MariaDB has it in both, but hides that one from a
		// user who may only read. The natural outer join suits both.
		checks: `
			SELECT '' AS space, table_name AS tab, CONVERT(check_clause USING utf8mb4) AS expression, '' AS col
			FROM information_schema.check_constraints NATURAL LEFT JOIN information_schema.table_constraints
			WHERE constraint_schema = DATABASE() AND COALESCE(constraint_type, 'CHECK') = 'CHECK'
			UNION ALL
			SELECT '', table_name, CONVERT(CONCAT('VALUE IN ', SUBSTRING(column_type, 5)) USING utf8mb4), column_name
			FROM information_schema.columns WHERE table_schema = DATABASE() AND data_type = 'enum'`,
	},
	database.SQLite: {
		columns: `
			SELECT '' AS space, t.name AS tab, '' AS about, c.name AS col, c."notnull" OR c.pk > 0 AS required,
				CASE WHEN c.type LIKE '%CHAR%(%' THEN CAST(substr(c.type, instr(c.type, '(') + 1) AS INTEGER) END AS width, '' AS remark
			FROM pragma_table_list t, pragma_table_xinfo(t.name) c
			WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\'`,
		keys: `
			WITH t AS (SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table')
			SELECT '' AS space, t.name AS tab, 1 AS kind, '' AS name, c.pk AS pos, c.name AS col, '' AS to_space, '' AS to_tab, '' AS to_col
			FROM t, pragma_table_info(t.name) c WHERE c.pk > 0
			UNION ALL
			SELECT '', t.name, 2, i.name, c.seqno, c.name, '', '', ''
			FROM t, pragma_index_list(t.name) i, pragma_index_info(i.name) c WHERE i."unique" AND NOT i.partial
			UNION ALL
			SELECT '', t.name, 3, k.id, k.seq, k."from", '', u.name,
				coalesce(k."to", (SELECT c.name FROM pragma_table_info(u.name) c WHERE c.pk = k.seq + 1))
			FROM t, pragma_foreign_key_list(t.name) k, t u WHERE u.name = k."table" COLLATE NOCASE`,
		// SQLite keeps only the statement that made the table.
		checks: `SELECT '' AS space, name AS tab, sql AS expression, '' AS col FROM sqlite_schema WHERE type = 'table'`,
	},
}
