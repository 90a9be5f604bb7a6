package draft

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// ShapesFile is the package's file of classes and shapes.
const ShapesFile = "shapes.ttl"

// MappingFile returns the path of the mapping in the package.
func (s *Schema) MappingFile() string { return path.Join(ontology.SourcesFolder, s.Source+".ttl") }

// Files returns a whole package with a name.
func (s *Schema) Files(name string) (ontology.Scaffold, error) {
	files, err := ontology.NewScaffold(name)
	if err != nil {
		return nil, err
	}
	m := newModel(s, "https://example.org/"+url.PathEscape(name)+"/")
	files[ShapesFile], files[s.MappingFile()] = m.shapes(), m.mapping()
	return files, nil
}

// A document is Turtle that is being written.
type document []byte

func (d *document) printf(format string, args ...any) { *d = fmt.Appendf(*d, format, args...) }

func (d *document) prefix(name, namespace string) { d.printf("@prefix %s: <%s> .\n", name, namespace) }

// comment keeps a source's names and text on one line, so that none of it is read as Turtle.
func (d *document) comment(text string) { d.printf("# %s\n", strings.Join(strings.Fields(text), " ")) }

// statements writes what is said of a subject, one predicate a line.
func (d *document) statements(subject string, lines []string) {
	d.printf("%s %s .\n", subject, strings.Join(lines, " ;\n    "))
}

// literal uses single quotes where they spare escapes, as around SQL's delimited names.
func literal(text string) string {
	quoted := string(rdf.AppendQuoted(nil, text))
	if strings.Contains(text, `"`) && !strings.Contains(text, "'") {
		return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`) + "'"
	}
	return quoted
}

func blank(parts ...string) string { return "[ " + strings.Join(parts, " ; ") + " ]" }

func datatypeName(datatype rdf.Term) string {
	return "xsd:" + strings.TrimPrefix(datatype.Value(), vocab.XSD)
}

// shorten writes a prefixed name, or the whole IRI if Turtle has no short form for its letters.
func shorten(prefix, namespace, local string) string {
	var prefixes rdf.Prefixes
	prefixes.Set(prefix, namespace)
	return prefixes.Format(rdf.IRI(namespace + local))
}

func (m *model) term(local string) string { return shorten("ex", m.base+"ns#", local) }

func (m *model) shapes() (d document) {
	if m.file == "" {
		d.comment("Drafted from the keys, types and constraints of the database " + m.Source + ".")
	} else {
		d.comment("Drafted from " + m.file + ". The types and counts say what was seen there, not what is meant.")
	}
	d.comment("Change " + m.base + " to a namespace of your own, here and in " + m.MappingFile() + ".")
	d.printf("\n")
	d.prefix("ex", m.base+"ns#")
	d.prefix("id", m.base+"id/")
	d.prefix("rdfs", vocab.RDFS)
	d.prefix("sh", vocab.SH)
	d.prefix("xsd", vocab.XSD)
	for _, c := range m.classes {
		name := m.term(c.name.upperCamel())
		declaration := []string{"a rdfs:Class"}
		if c.table.comment != "" {
			declaration = append(declaration, "rdfs:comment "+literal(c.table.comment))
		}
		d.printf("\n")
		d.statements(name, declaration)
		d.printf("\n")
		for _, check := range c.table.otherChecks {
			d.comment("Not drafted: CHECK " + check)
		}
		shape := []string{"a sh:NodeShape", "sh:targetClass " + name}
		for _, p := range c.properties {
			shape = append(shape, "sh:property "+blank(m.constraints(p)...))
		}
		d.statements(m.term(c.name.upperCamel()+"Shape"), shape)
	}
	return d
}

func (m *model) constraints(p property) []string {
	parts := []string{"sh:path " + m.term(p.name)}
	columns := []*column{p.column}
	switch {
	case p.column == nil:
		parts, columns = append(parts, "sh:class "+m.term(m.classOf[p.link.target].name.upperCamel())), p.link.columns
	case p.column.datatype.IsZero():
		parts = append(parts, "sh:nodeKind sh:Literal")
	default:
		parts = append(parts, "sh:datatype "+datatypeName(p.column.datatype))
	}
	if p.joinTable != nil {
		return describe(parts, p.joinTable.comment)
	}
	if allRequired(columns) {
		parts = append(parts, "sh:minCount 1")
	}
	parts = append(parts, "sh:maxCount 1")
	if c := p.column; c != nil {
		for _, l := range c.limits {
			parts = append(parts, "sh:"+l.parameter+" "+l.value)
		}
		if c.allowed != nil {
			parts = append(parts, "sh:in ( "+strings.Join(c.allowed, " ")+" )")
		}
	}
	if len(columns) > 1 {
		return parts
	}
	return describe(parts, columns[0].comment)
}

func describe(parts []string, comment string) []string {
	if comment == "" {
		return parts
	}
	return append(parts, "sh:description "+literal(comment))
}
