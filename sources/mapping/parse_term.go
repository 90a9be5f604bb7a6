package mapping

import (
	"errors"
	"strings"

	"github.com/onticdb/ontic/internal/spelling"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/jsonfile"
	"github.com/onticdb/ontic/sources/table"
)

var termTypes = map[string]TermType{
	"IRI": IRI, "URI": URI, "UnsafeIRI": UnsafeIRI, "UnsafeURI": UnsafeIRI, "BlankNode": BlankNode, "Literal": Literal,
}

// kind folds the three term types that make IRIs into one.
func (t TermType) kind() TermType {
	if t == URI || t == UnsafeIRI {
		return IRI
	}
	return t
}

func (t TermType) String() string {
	return map[TermType]string{IRI: "an IRI", BlankNode: "a blank node", Literal: "a literal"}[t.kind()]
}

func (p *parser) termMaps(statements []statement, r role) []*TermMap {
	var maps []*TermMap
	for _, s := range statements {
		maps = append(maps, p.termMap(s, r))
	}
	return maps
}

// termMap reads the object of a property such as objectMap, or of its shortcut for a constant.
func (p *parser) termMap(s statement, r role) *TermMap {
	if s.name == "" {
		return nil
	}
	n := node{p, r, []statement{{"constant", s.property, s.object}}}
	if strings.HasSuffix(s.name, "Map") {
		n = p.node(s.object, r)
	}
	m := new(TermMap)
	if r == objectRole {
		n.one("datatype datatypeMap language languageMap")
		m.Datatype = p.termMap(n.one("datatype datatypeMap"), datatypeRole)
		m.Language = p.termMap(n.one("language languageMap"), languageRole)
	}
	if stated := n.one("termType"); stated.name != "" {
		if m.Type = termTypes[localName(stated.object)]; m.Type == 0 {
			p.fail("%s is not a term type; use rr:IRI, rr:BlankNode or rr:Literal", prefixed(stated.object))
		}
	}
	value := n.one(expressionProperties)
	switch {
	case value.name == "constant":
		p.readConstant(m, value, r)
	case value.name == "" && m.Type == BlankNode:
		p.serial++
		m.serial = p.serial
	default:
		p.readExpression(m, n.required(expressionProperties), r)
	}
	p.checkType(m, r)
	return m
}

func (p *parser) readExpression(m *TermMap, value statement, r role) {
	if m.Type == 0 {
		m.Type = IRI
		if r == languageRole || r == objectRole && (value.name != "template" || m.Datatype != nil || m.Language != nil) {
			m.Type = Literal
		}
	}
	var datatype rdf.Term
	if m.Datatype != nil && value.name != "template" {
		datatype = m.Datatype.Constant
	}
	kind := xsd.KindOf(datatype)
	m.vouched = p.current.Source.Format == Tabular && (kind.IsNumeric() || kind == xsd.Date || kind == xsd.DateTime)
	m.Expression = p.expression(value, p.current.Source, datatype)
}

func (p *parser) readConstant(m *TermMap, value statement, r role) {
	constant, own := value.object, IRI
	switch {
	case constant.IsLiteral():
		own = Literal
	case !constant.IsIRI() && value.name == localName(value.property):
		p.fail("a constant must be an IRI or a literal")
	case !constant.IsIRI():
		p.fail("%s takes a constant; for %s, write %[1]sMap", prefixed(value.property), r.name)
	}
	switch {
	case m.Type == IRI && own == Literal && rdf.IsValidIRI(constant.Value()):
		constant = rdf.IRI(constant.Value()) // as tools that translate YARRRML write it
	case m.Type != 0 && m.Type.kind() != own:
		p.fail("the constant %s is not %s; remove the term type, or change the constant", constant, m.Type)
	default:
		m.Type = own
	}
	if m.Datatype == nil && m.Language == nil {
		m.Constant = constant
	} else {
		m.Texts = []string{constant.Value()}
	}
}

func (p *parser) checkType(m *TermMap, r role) {
	switch kind := m.Type.kind(); {
	case r == languageRole && kind != Literal:
		p.fail(`a language must be a string such as "en"`)
	case r == languageRole && !m.Constant.IsZero() && !isLanguageTag(m.Constant.Value()):
		p.fail(`%s is not a language tag such as "en" or "pt-BR"`, m.Constant)
	case r == languageRole:
	case r == objectRole && kind != Literal && (m.Datatype != nil || m.Language != nil):
		p.fail("an object map that makes %s cannot have a datatype or a language", m.Type)
	case r == subjectRole && kind == Literal, r != subjectRole && r != objectRole && kind != IRI:
		p.fail("%s cannot make %s; it must make an IRI", r.name, m.Type)
	case r == datatypeRole && needsLanguage(m.Constant):
		p.fail("give a language in place of the datatype %s", m.Constant)
	case r == datatypeRole:
		p.checkSpelling(m.Constant)
	}
}

// checkSpelling refuses a datatype such as xsd:datetime, whose literals nothing would check or compare.
func (p *parser) checkSpelling(datatype rdf.Term) {
	const common = "string boolean integer int long decimal double float date time dateTime gYear duration anyURI hexBinary"
	name, isXSD := strings.CutPrefix(datatype.Value(), vocab.XSD)
	if nearest := spelling.Nearest(name, strings.Fields(common)); isXSD && nearest != "" && xsd.KindOf(datatype) == xsd.None {
		p.fail("xsd:%s is not a datatype; did you mean xsd:%s?", name, nearest)
	}
}

// isLanguageTag also requires a primary subtag of a length that BCP 47's registry has, which "english" lacks.
func isLanguageTag(tag string) bool {
	primary, rest, _ := strings.Cut(strings.ToLower(tag), "-")
	return rdf.IsValidLanguage(tag) && (len(primary) == 2 || len(primary) == 3 || (primary == "x" || primary == "i") && rest != "")
}

func needsLanguage(datatype rdf.Term) bool {
	return datatype.Value() == vocab.RDF+"langString" || datatype.Value() == vocab.RDF+"dirLangString"
}

// expression reads a template or a reference. The datatype is that of the literals made of a reference.
func (p *parser) expression(s statement, source *LogicalSource, datatype rdf.Term) (e Expression) {
	text := p.text(s)
	references := []string{text}
	if s.name == "template" {
		var err error
		if e.Texts, references, err = splitTemplate(text); err != nil {
			p.fail("in the template %q, %w", text, err)
		}
	}
	for _, reference := range references {
		e.Columns = append(e.Columns, p.column(source, table.Column{Name: reference, Datatype: datatype}))
	}
	return e
}

type sourceColumn struct {
	source *LogicalSource
	table.Column
}

// column returns a column's index among those that are read of a source, and adds it if it is new.
func (p *parser) column(source *LogicalSource, column table.Column) int {
	if column.Name == "" {
		p.fail("a reference is empty; name a column")
	} else if source.Format == JSON {
		if err := jsonfile.CheckReference(column.Name); err != nil {
			p.fail("%w", err)
		}
	}
	index, known := p.columns[sourceColumn{source, column}]
	if !known {
		index, source.Columns = len(source.Columns), append(source.Columns, column)
		p.columns[sourceColumn{source, column}] = index
	}
	return index
}

// splitTemplate returns a template's references, and the texts around them (R2RML 7.3).
func splitTemplate(template string) (texts, references []string, err error) {
	var part []byte
	inside := false
	for i := 0; i < len(template); i++ {
		switch c := template[i]; {
		case c == '\\':
			if i++; i == len(template) || !strings.ContainsAny(template[i:i+1], `\{}`) {
				return nil, nil, errors.New(`a backslash must come before {, } or another backslash`)
			}
			part = append(part, template[i])
		case c == '{' && !inside:
			texts, part, inside = append(texts, string(part)), nil, true
		case c == '}' && inside:
			references, part, inside = append(references, string(part)), nil, false
		case c == '{' || c == '}':
			return nil, nil, errors.New(`a brace has no partner; for a brace itself, write \\{ or \\} in Turtle`)
		default:
			part = append(part, c)
		}
	}
	if inside {
		return nil, nil, errors.New("a { is not closed")
	}
	return append(texts, string(part)), references, nil
}
