package draft

import (
	"maps"
	"slices"
	"strings"
)

// A class is a table as the ontology names it.
type class struct {
	table      *relation
	name       phrase
	properties []property
	taken      scope
}

// A property has its values from a column, from a foreign key, or from that of a join table.
type property struct {
	name      string
	column    *column
	link      foreignKey
	joinTable *relation
}

// A model is a schema with names.
type model struct {
	*Schema
	base    string // of the namespaces
	classes []*class
	classOf map[*relation]*class
}

func newModel(s *Schema, base string) *model {
	m := &model{Schema: s, base: base, classOf: map[*relation]*class{}}
	// An object's own ID and the words of a filter are not names of fields.
	taken := scope{"id": true, "and": true, "or": true, "not": true}
	spell := func(p phrase) []string { return []string{p.upperCamel(), p.upperCamel() + "Shape"} }
	var joinTables []*relation
	for _, r := range s.tables {
		if s.isJoinTable(r) {
			joinTables = append(joinTables, r)
			continue
		}
		name := words(r.name).or("table").singular()
		c := &class{table: r, name: taken.claim(spell, name, slices.Concat(words(r.schema), name))}
		m.classes, m.classOf[r] = append(m.classes, c), c
	}
	for _, c := range m.classes {
		c.taken = maps.Clone(taken)
		m.addProperties(c)
	}
	for _, r := range joinTables {
		c, link := m.classOf[r.foreignKeys[0].target], r.foreignKeys[1]
		c.add(property{link: link, joinTable: r}, m.linkName(link), words(r.name).or("link"))
	}
	return m
}

// addProperties keeps the table's order. A column that is a foreign key by itself gives only the link.
func (m *model) addProperties(c *class) {
	for _, col := range c.table.columns {
		name := words(col.name).or("column")
		replaced := false
		for _, k := range c.table.foreignKeys {
			if len(k.columns) == 1 && k.columns[0] == col {
				replaced = true
				c.add(property{link: k}, c.unlessAColumn(m.linkName(k), col), name, slices.Concat(c.name, name))
			}
		}
		if !replaced {
			c.add(property{column: col}, name, slices.Concat(c.name, name))
		}
	}
	for _, k := range c.table.foreignKeys {
		if len(k.columns) > 1 {
			c.add(property{link: k}, m.linkName(k))
		}
	}
}

// unlessAColumn leaves the name customer to a column of that name, rather than to the link of customer_id.
func (c *class) unlessAColumn(name phrase, own *column) phrase {
	if slices.ContainsFunc(c.table.columns, func(other *column) bool { return slices.Equal(words(other.name), name) }) {
		return words(own.name).or(name...)
	}
	return name
}

func (m *model) linkName(k foreignKey) phrase {
	target := m.classOf[k.target].name
	if len(k.columns) > 1 {
		return target
	}
	return words(k.columns[0].name).withoutID().or(target...)
}

func (c *class) add(p property, choices ...phrase) {
	p.name = c.taken.claim(func(p phrase) []string { return []string{p.lowerCamel()} }, choices...).lowerCamel()
	c.properties = append(c.properties, p)
}

// idPrefix starts the IDs of the class's objects. It has no hyphen but its last, so no two classes share an ID.
func (c *class) idPrefix() string { return strings.Join(c.name, "_") + "-" }
