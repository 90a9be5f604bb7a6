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
	gap      string // before the next block
}

func writeNested(sink io.Writer, sorted []rdf.Quad, prefixes *rdf.Prefixes) error {
	w := &nestedWriter{out: bufio.NewWriterSize(sink, flushBytes), prefixes: prefixes, uses: findBlankUses(sorted)}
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
	_, _ = w.out.WriteString(w.gap + text)
	w.gap = "\n"
}

func (w *nestedWriter) statements(graph []rdf.Quad, indent string) {
	var anonymous []string
	inner := indent + indentStep
	for description := range runs(graph, subjectOf) {
		subject := description[0].S
		if w.uses.nested(subject) != nil {
			continue
		}
		body := strings.Join(w.properties(description, inner), " ;\n"+inner) + " .\n"
		if subject.IsBlank() && !w.uses[subject].labelled {
			anonymous = append(anonymous, indent+"[] "+body)
		} else {
			w.block(indent + w.prefixes.Format(subject) + " " + body)
		}
	}
	slices.Sort(anonymous)
	for _, statement := range anonymous {
		w.block(statement)
	}
}

// properties returns each predicate with its objects, for lines that begin with indent.
func (w *nestedWriter) properties(description []rdf.Quad, indent string) []string {
	var lines []string
	for property := range runs(description, predicateOf) {
		var named, nested []string
		for _, q := range property {
			if text := w.object(q.O, indent); w.uses.nested(q.O) == nil {
				named = append(named, text)
			} else {
				nested = append(nested, text)
			}
		}
		slices.Sort(nested)
		verb := string(appendVerb(nil, w.prefixes, property[0].P))
		lines = append(lines, verb+" "+joinObjects(append(named, nested...), indent))
	}
	return lines
}

func joinObjects(objects []string, indent string) string {
	if fitsLine(objects, indent) {
		return strings.Join(objects, ", ")
	}
	var joined strings.Builder
	for i, object := range objects {
		switch {
		case i == 0:
		case isBlock(object) || isBlock(objects[i-1]):
			joined.WriteString(", ")
		default:
			joined.WriteString(",\n" + indent + indentStep)
		}
		joined.WriteString(object)
	}
	return joined.String()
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
	use, inner := w.uses.nested(object), indent+indentStep
	switch {
	case object == vocab.RDFNil:
		return "()"
	case use == nil:
		return w.term(object)
	case len(use.description) == 0:
		return "[]"
	}
	var items []string
	for _, cell := range w.uses.list(object) {
		items = append(items, w.object(cell.description[0].O, inner))
	}
	if items != nil {
		return enclose("(", items, "", ")", indent)
	}
	return enclose("[", w.properties(use.description, inner), " ;", "]", indent)
}

func enclose(opening string, parts []string, separator, closing, indent string) string {
	if fitsLine(parts, indent) {
		return opening + " " + strings.Join(parts, separator+" ") + " " + closing
	}
	newLine := "\n" + indent + indentStep
	return opening + newLine + strings.Join(parts, separator+newLine) + "\n" + indent + closing
}

// term writes a text of several lines as a long string.
func (w *nestedWriter) term(term rdf.Term) string {
	text := string(appendObject(nil, w.prefixes, term))
	if !term.IsLiteral() || !strings.Contains(term.Value(), "\n") {
		return text
	}
	long := []byte(`"""`)
	for line := range strings.SplitSeq(term.Value(), "\n") {
		long = append(rdf.AppendEscaped(long, line), '\n')
	}
	suffix := text[strings.LastIndexByte(text, '"')+1:]
	return string(long[:len(long)-1]) + `"""` + suffix
}
