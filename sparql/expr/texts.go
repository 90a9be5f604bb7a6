package expr

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// plainHead begins the key of an xsd:string.
const plainHead = string(rdf.KindString)

// A textColumn is a node's own column of texts, with the memory for those that it has to build.
type textColumn struct {
	column scratch[graph.Text]
	buffer []byte
	rows   []int32
	// refused says that its texts have needed more memory than can be spared.
	refused bool
}

// sized is [scratch.sized].
func (t *textColumn) sized(env *Env, r *row) []graph.Text {
	if t.refused {
		return nil
	}
	return t.column.sized(env, r)
}

// keep takes back the buffer and returns the column's texts. If the buffer has grown by more than can be spared, it
// drops the texts too, since they would keep it alive, and returns nil.
func (t *textColumn) keep(env *Env, texts []graph.Text, buffer []byte) []graph.Text {
	if grown := cap(buffer) - cap(t.buffer); grown > 0 && !env.spare(grown) {
		*t = textColumn{refused: true}
		return nil
	}
	t.buffer = buffer
	return texts
}

// read fills the column from the dictionary, for the IDs of the kinds that wanted accepts.
func (t *textColumn) read(env *Env, r *row, ids []graph.ID, rows []int32, wanted func(rdf.Kind) bool) []graph.Text {
	dst := t.sized(env, r)
	if ids == nil || dst == nil || env.stopped() {
		return nil
	}
	if t.rows = appendStored(t.rows[:0], ids, rows, wanted); len(t.rows) < len(rows) {
		for _, i := range rows {
			dst[i] = graph.Text{}
		}
	}
	return t.keep(env, dst, env.snapshot.Texts(dst, ids, t.rows, t.buffer[:0]))
}

// appendStored appends the rows whose terms are in the dictionary, and of a kind that is wanted.
func appendStored(dst []int32, ids []graph.ID, rows []int32, wanted func(rdf.Kind) bool) []int32 {
	if len(rows) == 0 {
		return dst
	}
	first, others := ids[rows[0]], graph.ID(0)
	for _, i := range rows {
		others |= ids[i] ^ first
	}
	if _, local := others.Local(); others.Kind() == rdf.KindNone && !local && first.InDictionary() && wanted(first.Kind()) {
		return append(dst, rows...) // All are like the first.
	}
	for _, i := range rows {
		if ids[i].InDictionary() && wanted(ids[i].Kind()) {
			dst = append(dst, i)
		}
	}
	return dst
}

func isPlain(kind rdf.Kind) bool { return kind == rdf.KindString }

func isTagged(kind rdf.Kind) bool { return kind == rdf.KindLangString }

func isText(kind rdf.Kind) bool { return kind == rdf.KindString || kind == rdf.KindLangString }

func hasLexicalForm(kind rdf.Kind) bool { return kind == rdf.KindIRI || kind.IsLiteral() }

// texts is [row.ids] for results that are strings, with or without a language. The zero Text is undecided.
func (r *row) texts(n node, rows []int32) []graph.Text {
	switch n := withoutMemo(n).(type) {
	case *variable:
		return n.text.read(n.out.env, r, r.column(n.number), rows, isText)
	case *constant:
		if text, ok := plainConstant(n); ok {
			return n.text.filled(n.out.env, r, graph.Text{Head: plainHead, Value: text})
		}
	case *call:
		return n.texts(r, rows)
	}
	return nil
}

// plainConstant returns the characters of a constant xsd:string, which is compatible with any other string.
func plainConstant(n node) (string, bool) {
	if c, ok := n.(*constant); ok && c.result != nil {
		text, isString := c.result.asString()
		return text, isString && len(text) <= graph.MaxTextBytes
	}
	return "", false
}

// constants returns the values of the arguments after the first, if they are all constant.
func (c *call) constants() (values []*value, ok bool) {
	for i, arg := range c.args[1:] {
		fixed, isConstant := arg.(*constant)
		if !isConstant || fixed.result == nil {
			return nil, false
		}
		c.in[i+1] = fixed.result
	}
	return c.in[1:], true
}

func (c *call) texts(r *row, rows []int32) []graph.Text {
	switch c.name {
	case algebra.FuncStr:
		return c.lexicalForms(r, rows)
	case algebra.FuncLang:
		return c.languages(r, rows)
	case algebra.FuncLCase, algebra.FuncUCase:
		buffer := c.text.buffer[:0]
		texts := c.mapTexts(r, rows, func(t graph.Text) graph.Text {
			start := len(buffer)
			buffer = appendInCase(buffer, t.Value, c.name == algebra.FuncUCase)
			return graph.Text{Head: t.Head, Value: rdf.Borrow(buffer[start:]).Key()}
		})
		return c.text.keep(c.out.env, texts, buffer)
	case algebra.FuncStrBefore, algebra.FuncStrAfter:
		if part, ok := plainConstant(c.args[1]); ok {
			return c.mapTexts(r, rows, func(t graph.Text) graph.Text { return sideOf(t, part, c.name == algebra.FuncStrAfter) })
		}
	case algebra.FuncConcat:
		return c.concatenations(r, rows)
	case algebra.FuncSubstr:
		if numbers, ok := c.constants(); ok {
			if start, end, ok := positionsOf(numbers); ok {
				return c.mapTexts(r, rows, func(t graph.Text) graph.Text { return graph.Text{Head: t.Head, Value: substring(t.Value, start, end)} })
			}
		}
	}
	return nil
}

func (c *call) mapTexts(r *row, rows []int32, change func(graph.Text) graph.Text) []graph.Text {
	argument := r.texts(c.args[0], rows)
	if argument == nil {
		return nil
	}
	dst := c.text.sized(c.out.env, r)
	if dst == nil || c.out.env.stopped() {
		return nil
	}
	for _, i := range rows {
		if dst[i] = (graph.Text{}); argument[i].Head != "" {
			dst[i] = change(argument[i])
		}
	}
	return dst
}

// concatenations leaves a long result undecided, as it is the general path that holds one against the budget.
func (c *call) concatenations(r *row, rows []int32) []graph.Text {
	var few [4][]graph.Text
	parts := few[:0]
	for _, arg := range c.args {
		part := r.texts(arg, rows)
		if part == nil {
			return nil
		}
		parts = append(parts, part)
	}
	dst, buffer := c.text.sized(c.out.env, r), c.text.buffer[:0]
	if dst == nil || len(parts) == 0 || c.out.env.stopped() {
		return nil
	}
	for _, i := range rows {
		head, start := parts[0][i].Head, len(buffer)
		for _, part := range parts {
			if part[i].Head == "" || len(buffer)-start+len(part[i].Value) > graph.MaxTextBytes {
				head, buffer = "", buffer[:start]
				break
			} else if part[i].Head != head {
				head = plainHead
			}
			buffer = append(buffer, part[i].Value...)
		}
		dst[i] = graph.Text{Head: head, Value: rdf.Borrow(buffer[start:]).Key()}
	}
	return c.text.keep(c.out.env, dst, buffer)
}

func (c *call) lexicalForms(r *row, rows []int32) []graph.Text {
	v, isVariable := c.args[0].(*variable)
	if !isVariable {
		return c.mapTexts(r, rows, func(t graph.Text) graph.Text { return graph.Text{Head: plainHead, Value: t.Value} })
	}
	dst := c.text.read(c.out.env, r, r.column(v.number), rows, hasLexicalForm)
	for _, i := range c.text.rows {
		if dst != nil && dst[i].Head != "" {
			dst[i].Head = plainHead
		}
	}
	return dst
}

func (c *call) languages(r *row, rows []int32) []graph.Text {
	v, isVariable := c.args[0].(*variable)
	if !isVariable {
		return nil
	}
	ids := r.column(v.number)
	summaries, open := v.summaries.read(c.out.env, r, ids, rows, isTagged), rows
	if summaries != nil {
		v.summaries.rows = append(v.summaries.rows[:0], rows...)
		open = slices.DeleteFunc(v.summaries.rows, func(i int32) bool { return summaries[i][graph.LanguageByte] != 0 })
	}
	dst := c.text.read(c.out.env, r, ids, open, isTagged)
	if dst == nil {
		return nil
	}
	for _, i := range open {
		if kind := ids[i].Kind(); dst[i].Head != "" || kind.IsLiteral() && kind != rdf.KindLangString {
			dst[i] = graph.Text{Head: plainHead, Value: rdf.FromKey(dst[i].Head).Language()}
		}
	}
	for _, i := range rows {
		if summaries != nil && summaries[i][graph.LanguageByte] != 0 {
			dst[i] = graph.Text{Head: plainHead, Value: rdf.Borrow(summaries[i][graph.LanguageByte:graph.LastByte]).Key()}
		}
	}
	return dst
}

// compareTexts decides those of some rows in which both operands are plain strings, and leaves None in the others.
// It reports false, and may have changed nothing, if there can be none.
func (c *comparison) compareTexts(dst []graph.ID, r *row, rows []int32) bool {
	for _, operand := range [...]node{c.left, c.right} {
		_, isConstant := operand.(*constant)
		if _, isString := plainConstant(operand); isConstant && !isString {
			return false
		}
	}
	if bound, ok := plainConstant(c.right); ok && c.bySummary == nil && len(rows) >= minSummaryRows {
		c.bySummary = orderTest(c.test, bound)
	}
	rows = c.bySummary.settle(r, c.left, dst, rows, isPlain)
	left, right := r.texts(c.left, rows), r.texts(c.right, rows)
	if left == nil || right == nil {
		for _, i := range rows {
			dst[i] = graph.None
		}
		return false
	}
	for _, i := range rows {
		if dst[i] = graph.None; left[i].Head == plainHead && right[i].Head == plainHead {
			dst[i] = graph.BooleanID(c.test.accepts(xsd.Order(strings.Compare(left[i].Value, right[i].Value))))
		}
	}
	return true
}
