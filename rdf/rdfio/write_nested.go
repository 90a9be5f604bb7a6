package rdfio

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// lineWidth is the width within which several objects, or a small blank node, share a line.
const lineWidth = 80

// A nestedWriter lays out Turtle for people. Whatever has no label is ordered by its text, so the
// result does not depend on the order of the source or on the labels that a reader made up.
type nestedWriter struct {
	out      *bufio.Writer // keeps its first error for Flush
	prefixes *rdf.Prefixes
	uses     blankUses
	verbs    map[rdf.Term]string // each with the space after it
	gap      string              // before the next block
}

func writeNested(sink io.Writer, sorted []rdf.Quad, prefixes *rdf.Prefixes) error {
	w := &nestedWriter{out: bufio.NewWriterSize(sink, flushBytes), prefixes: prefixes, uses: findBlankUses(sorted), verbs: map[rdf.Term]string{}}
	if prefixes.Len() > 0 {
		w.block(string(appendPrefixes(nil, prefixes)))
	}
	for graph := range runs(sorted, graphOf) {
		if graph[0].G.IsZero() {
			w.statements(graph, "")
			continue
		}
		w.block(prefixes.Format(graph[0].G) + " {\n")
		w.gap = ""
		w.statements(graph, indentStep)
		w.gap = ""
		w.block("}\n")
	}
	return w.out.Flush()
}

func (w *nestedWriter) block(text string) {
	_, _ = w.out.WriteString(w.gap)
	_, _ = w.out.WriteString(text)
	w.gap = "\n"
}

func (w *nestedWriter) statements(graph []rdf.Quad, indent string) {
	var anonymous []string
	var text []byte
	inner := indent + indentStep
	for description := range runs(graph, subjectOf) {
		switch subject := description[0].S; {
		case w.uses.nested(subject) != nil:
		case subject.IsBlank() && !w.uses[subject].labelled:
			text = w.appendDescription(append(append(text[:0], indent...), "[]"...), description, inner)
			anonymous = append(anonymous, string(text))
		default:
			text = w.appendDescription(w.prefixes.Append(append(text[:0], indent...), subject), description, inner)
			w.block(borrow(text))
		}
	}
	slices.Sort(anonymous)
	for _, statement := range anonymous {
		w.block(statement)
	}
}

// appendDescription appends what follows the subject of a statement.
func (w *nestedWriter) appendDescription(dst []byte, description []rdf.Quad, indent string) []byte {
	first := true
	for property := range runs(description, predicateOf) {
		dst = append(dst, ' ')
		if !first {
			dst = append(append(dst, ";\n"...), indent...)
		}
		dst, first = w.appendProperty(dst, property, indent), false
	}
	return append(dst, " .\n"...)
}

// appendProperty appends a predicate and its objects, for lines that begin with indent.
func (w *nestedWriter) appendProperty(dst []byte, property []rdf.Quad, indent string) []byte {
	verb, known := w.verbs[property[0].P]
	if !known {
		verb = string(appendVerb(nil, w.prefixes, property[0].P)) + " "
		w.verbs[property[0].P] = verb
	}
	dst = append(dst, verb...)
	if len(property) == 1 {
		return w.appendObject(dst, property[0].O, indent)
	}
	named, nested := make([]string, 0, len(property)), []string(nil)
	for _, q := range property {
		if w.uses.nested(q.O) == nil {
			named = append(named, w.object(q.O, indent))
		} else {
			nested = append(nested, w.object(q.O, indent))
		}
	}
	slices.Sort(nested)
	return appendObjects(dst, append(named, nested...), indent)
}

func appendObjects(dst []byte, objects []string, indent string) []byte {
	oneLine := fitsLine(objects, indent)
	for i, object := range objects {
		switch {
		case i == 0:
		case oneLine || isBlock(object) || isBlock(objects[i-1]):
			dst = append(dst, ", "...)
		default:
			dst = append(append(append(dst, ",\n"...), indent...), indentStep...)
		}
		dst = append(dst, object...)
	}
	return dst
}

func isBlock(text string) bool {
	return strings.HasPrefix(text, "[\n") || strings.HasPrefix(text, "(\n")
}

func fitsLine(parts []string, indent string) bool {
	width := len(indent)
	for _, part := range parts {
		if width += len(part) + 2; width > lineWidth || strings.Contains(part, "\n") {
			return false
		}
	}
	return true
}

func (w *nestedWriter) object(object rdf.Term, indent string) string {
	return borrow(w.appendObject(make([]byte, 0, len(object.Key())+2), object, indent))
}

func (w *nestedWriter) appendObject(dst []byte, object rdf.Term, indent string) []byte {
	switch use := w.uses.nested(object); {
	case object == vocab.RDFNil:
		return append(dst, "()"...)
	case use != nil:
		return append(dst, w.nested(object, use.description, indent)...)
	case object.IsLiteral() && strings.Contains(object.Value(), "\n"):
		return w.appendLongString(dst, object)
	default:
		return appendObject(dst, w.prefixes, object)
	}
}

func (w *nestedWriter) nested(node rdf.Term, description []rdf.Quad, indent string) string {
	if len(description) == 0 {
		return "[]"
	}
	var parts []string
	inner := indent + indentStep
	for _, cell := range w.uses.list(node) {
		parts = append(parts, w.object(cell.description[0].O, inner))
	}
	if parts != nil {
		return enclose("(", parts, "", ")", indent)
	}
	for property := range runs(description, predicateOf) {
		parts = append(parts, borrow(w.appendProperty(nil, property, inner)))
	}
	return enclose("[", parts, " ;", "]", indent)
}

func enclose(opening string, parts []string, separator, closing, indent string) string {
	if fitsLine(parts, indent) {
		return opening + " " + strings.Join(parts, separator+" ") + " " + closing
	}
	newLine := "\n" + indent + indentStep
	return opening + newLine + strings.Join(parts, separator+newLine) + "\n" + indent + closing
}

// appendLongString writes a text of several lines as those lines.
func (w *nestedWriter) appendLongString(dst []byte, literal rdf.Term) []byte {
	dst = append(dst, `"""`...)
	for line := range strings.SplitSeq(literal.Value(), "\n") {
		dst = append(rdf.AppendEscaped(dst, line), '\n')
	}
	short := w.prefixes.Format(literal)
	return append(append(dst[:len(dst)-1], `""`...), short[strings.LastIndexByte(short, '"'):]...)
}
