package database

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/spelling"
)

// An identifier is the name of a schema, a table or a column. A delimited one was written in quotes.
type identifier struct {
	text      string
	delimited bool
}

var (
	// MySQL's and SQLite's own quotes are taken too, since mappings for them use those.
	identifierPattern = regexp.MustCompile("^(?:\"(?:[^\"]|\"\")+\"|`(?:[^`]|``)+`|\\[[^\\]]+\\]|[^\"`\\[.]+)")
	lowerCaseName     = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	plainName         = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	terminator        = regexp.MustCompile(`;[;\s]*(?:--[^\n'"]*\s*)*$`)
)

func parseIdentifier(text string) identifier {
	if text == "" || identifierPattern.FindString(text) != text || !strings.ContainsAny(text[:1], "\"`[") {
		return identifier{text: text}
	}
	closing := text[len(text)-1:]
	return identifier{strings.ReplaceAll(text[1:len(text)-1], closing+closing, closing), true}
}

func parseQualifiedName(text string) ([]identifier, error) {
	const mostParts = 3 // catalog, schema and table
	var name []identifier
	for rest, more := text, true; more && len(name) < mostParts; {
		part := identifierPattern.FindString(rest)
		if part == "" {
			break
		}
		name = append(name, parseIdentifier(part))
		if part == rest {
			return name, nil
		}
		rest, more = strings.CutPrefix(rest[len(part):], ".")
	}
	return nil, fault.New(fault.InvalidArguments, `%q is not a table's name; write it as orders, sales.orders or "Order Lines"`, text)
}

// withoutTerminator drops the semicolon that R2RML allows after a query.
func withoutTerminator(query string) string { return terminator.ReplaceAllString(query, "") }

// Quote returns a name as a delimited identifier. Snapshots of MySQL read these as the standard does.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// folded returns the name that the database looks for.
func (s System) folded(name identifier) string {
	if s != PostgreSQL || name.delimited {
		return name.text
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name.text)
}

// qualified writes a name so that nothing in it can be read as SQL.
func (s System) qualified(name []identifier) string {
	parts := make([]string, len(name))
	for i, part := range name {
		parts[i] = Quote(s.folded(part))
	}
	return strings.Join(parts, ".")
}

// FindColumn returns the index of the field that an SQL identifier names.
func (s System) FindColumn(relation Relation, fields []Field, column string) (int, error) {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	name := parseIdentifier(column)
	var spellings []string
	if name.delimited || relation.ExactNames || relation.Table == "" {
		spellings = append(spellings, name.text)
	}
	if !name.delimited {
		// The standard folds to upper case, and PostgreSQL to lower.
		spellings = append(spellings, s.folded(name), strings.ToUpper(name.text))
	}
	for _, wanted := range spellings {
		if i := slices.Index(names, wanted); i >= 0 {
			return i, nil
		}
	}
	// To MySQL and SQLite, the case of a column's name never matters.
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name.text) }); i >= 0 && s != PostgreSQL {
		return i, nil
	}
	advice := s.suggest(name.text, names)
	if advice == "" {
		advice = "; it has " + strings.Join(names, ", ")
	}
	return 0, fault.New(fault.NotFound, "%s has no column %s%s", relation, column, advice)
}

// suggest returns the end of a message that offers the nearest name, or "" if none is near.
func (s System) suggest(name string, known []string) string {
	switch nearest := spelling.Nearest(name, known); {
	case nearest == "":
		return ""
	case lowerCaseName.MatchString(nearest) || s != PostgreSQL && plainName.MatchString(nearest):
		return "; did you mean " + nearest + "?"
	default:
		return fmt.Sprintf("; did you mean %s, with the quotes? In Turtle that is %q", Quote(nearest), Quote(nearest))
	}
}

// selectList returns the columns to select, each after a prefix. A mapping may read none.
func selectList(prefix string, fields []Field) string {
	if len(fields) == 0 {
		return "1"
	}
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = prefix + cmp.Or(field.expression, Quote(field.Name))
	}
	return strings.Join(names, ", ")
}
