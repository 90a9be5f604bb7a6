package draft

import (
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/database"
)

var (
	plainIdentifier = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	templateEscaper = strings.NewReplacer(`\`, `\\`, "{", `\{`, "}", `\}`)
)

// identifier writes a name for R2RML, in quotes unless every database reads it the same without.
func identifier(name string) string {
	if plainIdentifier.MatchString(name) {
		return name
	}
	return database.Quote(name)
}

// qualified writes a table's name with its schema, each part as spell does.
func (r *relation) qualified(spell func(string) string) string {
	if r.schema != "" {
		return spell(r.schema) + "." + spell(r.name)
	}
	return spell(r.name)
}

// mapping writes R2RML for a database and RML for a file.
func (m *model) mapping() (d document) {
	d.prefix("ex", m.base+"ns#")
	d.prefix("map", m.base+"sources/"+m.Source+"#")
	if m.file == "" {
		d.prefix("rr", "http://www.w3.org/ns/r2rml#")
	} else {
		d.prefix("rml", "http://w3id.org/rml/")
		if m.tables[0].sheet != "" {
			d.prefix("ss", "http://www.dfki.uni-kl.de/~mschroeder/ld/ss#")
		}
		d.prefix("xsd", vocab.XSD)
	}
	for _, c := range m.classes {
		d.printf("\n")
		if c.table.query != "" {
			d.comment("The table " + c.table.String() + " has no key, so the query makes one.")
		}
		subject := blank(m.template(c, c.table.key), m.word("class", m.term(c.name.upperCamel())))
		lines := []string{"a " + m.word("TriplesMap", ""), m.source(c.table, c.table.query), m.word("subjectMap", subject)}
		for _, p := range c.properties {
			if p.joinTable == nil {
				lines = append(lines, m.predicateObjectMap(p))
			}
		}
		d.statements(m.mapName(c, ""), lines)
		for _, p := range c.properties {
			if r := p.joinTable; r != nil {
				subject := blank(m.template(c, r.foreignKeys[0].inKeyOrder()))
				d.printf("\n")
				d.statements(m.mapName(c, "-"+p.name), []string{"a rr:TriplesMap", m.source(r, ""), "rr:subjectMap " + subject, m.predicateObjectMap(p)})
			}
		}
	}
	return d
}

// word writes a term that R2RML and RML share, with its object.
func (m *model) word(name, object string) string {
	prefix := "rr:"
	if m.file != "" {
		prefix = "rml:"
	}
	return strings.TrimSpace(prefix + name + " " + object)
}

func (m *model) mapName(c *class, suffix string) string {
	return shorten("map", m.base+"sources/"+m.Source+"#", c.name.upperCamel()+suffix)
}

func (m *model) source(r *relation, query string) string {
	switch {
	case query != "":
		return "rr:logicalTable " + blank("rr:sqlQuery "+literal(query))
	case m.file == "":
		return "rr:logicalTable " + blank("rr:tableName "+literal(r.qualified(identifier)))
	}
	file := []string{"rml:root rml:CurrentWorkingDirectory", "rml:path " + literal(m.file)}
	if r.sheet != "" {
		file = append(file, "ss:sheetName "+literal(r.sheet))
	}
	return "rml:logicalSource [\n        rml:source " + blank(file...) + " ;\n        rml:referenceFormulation rml:CSV\n    ]"
}

func (m *model) reference(c *column) string {
	if m.file == "" {
		return identifier(c.name)
	}
	return c.name
}

// template makes the IRI of one of a class's objects from the columns that hold its key.
func (m *model) template(c *class, columns []*column) string {
	// Text may hold a hyphen, but its commas are escaped in an IRI.
	separator := "-"
	if key := c.table.key; slices.ContainsFunc(key[:len(key)-1], func(k *column) bool { return k.datatype != vocab.XSDInteger }) {
		separator = ","
	}
	parts := make([]string, len(columns))
	for i, col := range columns {
		parts[i] = "{" + templateEscaper.Replace(m.reference(col)) + "}"
	}
	return m.word("template", literal(m.base+"id/"+c.idPrefix()+strings.Join(parts, separator)))
}

func (m *model) predicateObjectMap(p property) string {
	return m.word("predicateObjectMap", blank(m.word("predicate", m.term(p.name)), m.word("objectMap", blank(m.objectMap(p)...))))
}

func (m *model) objectMap(p property) []string {
	switch c := p.column; {
	case c == nil:
		return m.linkMap(p.link)
	case m.file == "":
		return []string{"rr:column " + literal(m.reference(c))}
	case c.datatype == vocab.XSDString:
		return []string{"rml:reference " + literal(c.name)}
	default:
		return []string{"rml:reference " + literal(c.name), "rml:datatype " + datatypeName(c.datatype)}
	}
}

// linkMap uses a template where it can. That needs no join, and a missing row then breaks sh:class
// instead of going unnoticed.
func (m *model) linkMap(k foreignKey) []string {
	target := m.classOf[k.target]
	if columns := k.inKeyOrder(); columns != nil {
		return []string{m.template(target, columns)}
	}
	parts := []string{"rr:parentTriplesMap " + m.mapName(target, "")}
	for i, c := range k.columns {
		parts = append(parts, "rr:joinCondition "+blank("rr:child "+literal(m.reference(c)), "rr:parent "+literal(m.reference(k.referenced[i]))))
	}
	return parts
}
