package mapping

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/jsonfile"
	"github.com/onticdb/ontic/sources/table"
)

// logicalSource reads a logical table or source, and returns the one that every equal description gives.
func (p *parser) logicalSource(s statement) *LogicalSource {
	source := new(LogicalSource)
	if s.name == "" {
		return source
	}
	n := p.node(s.object, logicalSourceRole)
	p.readNulls(n, source)
	relation, iterator, formulation := n.one("tableName sqlQuery query"), p.text(n.one("iterator")), n.one("referenceFormulation")
	source.Relation.ExactNames = s.name == "logicalSource"
	switch name := localName(formulation.object); {
	case relation.name == "tableName":
		source.Relation.Table = p.text(relation)
	case relation.name != "":
		source.Relation.Query = strings.TrimSpace(p.text(relation))
	case s.name == "logicalTable":
		n.required("tableName sqlQuery")
	case name == "SQL2008Table":
		source.Relation.Table = p.text(n.required("iterator"))
	case name == "SQL2008Query":
		source.Relation.Query = strings.TrimSpace(p.text(n.required("iterator")))
	default:
		source.Relation = database.Relation{}
		p.readFile(n.required("source"), source)
		p.readFormat(formulation, source)
	}
	switch source.Format {
	case SQL:
		if source.Relation.Table+source.Relation.Query == "" {
			p.fail("the table's name or the query is empty")
		}
		// How the source says to connect is never used: the operator names the database.
		p.readNulls(node{p, sourceRole, p.statements[n.one("source").object]}, source)
	case JSON:
		source.Iterator, source.Earlier = cmp.Or(iterator, "$"), !strings.HasPrefix(s.property.Value(), rml)
		if err := jsonfile.CheckIterator(source.Iterator); err != nil {
			p.fail("%w", err)
		}
	}
	slices.Sort(source.Options.Nulls)
	description := fmt.Sprintf("%#v", *source)
	if p.sources[description] == nil {
		p.sources[description] = source
		p.mapping.Sources = append(p.mapping.Sources, source)
	}
	return p.sources[description]
}

func (p *parser) readNulls(n node, source *LogicalSource) {
	for _, s := range n.all("null csvw:null") {
		source.Options.Nulls = append(source.Options.Nulls, p.text(s))
	}
}

func (p *parser) readFormat(formulation statement, source *LogicalSource) {
	switch name := localName(formulation.object); {
	case name == "JSONPath", formulation.name == "" && (path.Ext(source.File) == ".json" || jsonfile.HasLines(source.File)):
		source.Format = JSON
	case name == "CSV" || name == "Spreadsheet" || formulation.name == "":
		source.Format = Tabular
	default:
		p.fail("the reference formulation %s is not supported; use CSV (also for Excel), JSONPath, SQL2008Table or SQL2008Query",
			prefixed(formulation.object))
	}
}

func (p *parser) readFile(s statement, source *LogicalSource) {
	if s.object.IsLiteral() {
		source.File = s.object.Value()
		return
	}
	n := p.node(s.object, sourceRole)
	source.File = n.required("path csvw:url ss:url").object.Value()
	switch root := n.one("root"); {
	case root.object.IsLiteral():
		source.File = path.Join(root.object.Value(), source.File)
	case localName(root.object) == "CurrentWorkingDirectory":
		source.InWorkingDirectory = true
	case root.name != "" && localName(root.object) != "MappingDirectory":
		p.fail("the root must be rml:MappingDirectory, rml:CurrentWorkingDirectory or a folder's name in quotes")
	}
	p.readNulls(n, source)
	p.requireDefault(n, "encoding", "UTF-8", "UTF-16")
	p.requireDefault(n, "compression", "none")
	source.Options.Sheet = p.text(n.one("ss:sheetName"))
	source.Options.DecimalMark = p.character(n.one("csvw:decimalChar"))
	if mark := source.Options.DecimalMark; mark != 0 && mark != '.' && mark != ',' {
		p.fail(`csvw:decimalChar must be "." or ","`)
	}
	switch format := p.text(n.one("csvw:format")); {
	case strings.HasPrefix(format, "d"):
		source.Options.DateOrder = table.DayFirst
	case strings.HasPrefix(format, "M"):
		source.Options.DateOrder = table.MonthFirst
	case format != "" && !strings.HasPrefix(format, "y"):
		p.fail(`csvw:format must be a date's pattern, such as "dd/MM/yyyy" or "MM/dd/yyyy"`)
	}
	if dialect := n.one("csvw:dialect"); dialect.name != "" {
		p.readDialect(p.node(dialect.object, dialectRole), source)
	}
}

func (p *parser) readDialect(n node, source *LogicalSource) {
	source.Options.Delimiter = p.character(n.one("csvw:delimiter"))
	p.requireDefault(n, "csvw:encoding", "UTF-8", "UTF-16")
	p.requireDefault(n, "csvw:header", "true", "1")
	p.requireDefault(n, "csvw:headerRowCount", "1")
	p.requireDefault(n, "csvw:quoteChar", `"`)
	p.requireDefault(n, "csvw:doubleQuote", "true", "1")
	p.requireDefault(n, "csvw:trim", "false", "0")
	p.requireDefault(n, "csvw:skipInitialSpace", "false", "0")
	// The reader finds the header, the columns and the line ends itself, so the others change nothing.
}

// requireDefault refuses a setting that the readers would not honour.
func (p *parser) requireDefault(n node, name string, allowed ...string) {
	s := n.one(name)
	value := cmp.Or(localName(s.object), s.object.Value())
	if s.name != "" && !slices.ContainsFunc(allowed, func(a string) bool { return strings.EqualFold(a, value) }) {
		p.fail("%s %s is not supported; save the file with %s", prefixed(s.property), rdf.Excerpt(value), allowed[0])
	}
}

// character returns a statement's object, which must be one character. It is 0 for the zero statement.
func (p *parser) character(s statement) rune {
	text := p.text(s)
	if text == `\t` { // as mappings that were translated from YAML have it
		return '\t'
	}
	if s.name == "" {
		return 0
	}
	if utf8.RuneCountInString(text) != 1 {
		p.fail("%s must be one character", prefixed(s.property))
	}
	character, _ := utf8.DecodeRuneInString(text)
	return character
}
