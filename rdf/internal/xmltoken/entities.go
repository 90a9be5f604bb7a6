package xmltoken

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf/lex"
)

// Entities may expand to entityAllowance bytes in all, and entityRatio more for each byte read.
const (
	entityAllowance  = 1 << 20
	entityRatio      = 20
	tooMuchExpansion = "entities and attribute defaults expand to more than 1 MiB plus 20 times the document's size"
	maxEntityDepth   = 512
)

// entities holds the internal general entities of a DOCTYPE. External and parameter entities are
// never read, so a reference to one is an error.
type entities struct {
	declared map[string]string // their replacement texts
	names    []string          // in order
	spent    int64
}

// An expansion is the state of replacing the references in one text or attribute value.
type expansion struct {
	at, read    int // offsets in the window: of the outermost reference, and of the text's end
	depth       int
	inAttribute bool
}

// decoded returns a part of the window as it is meant. In an attribute, white space that is not
// written as a character reference becomes spaces (XML 1.0 section 3.3.3).
func (t *Tokenizer) decoded(start, end int, inAttribute bool) string {
	text := t.text[start:end]
	if !strings.Contains(text, "&") && (!inAttribute || !strings.Contains(text, "\n") && !strings.Contains(text, "\t")) {
		return text
	}
	first := len(t.scratch)
	t.appendExpanded(text, expansion{read: end, inAttribute: inAttribute})
	return borrow(t.scratch[first:])
}

func (t *Tokenizer) appendExpanded(text string, e expansion) {
	for t.err == nil {
		plain, _, more := strings.Cut(text, "&")
		t.appendPlain(plain, e.inAttribute)
		text = text[len(plain):]
		if !more {
			return
		}
		if e.depth == 0 {
			e.at = e.read - len(text)
		}
		end := nameEnd(text, 1)
		if end == 1 || !strings.HasPrefix(text[end:], ";") {
			t.fail(e.at, text, "ill-formed XML: & must begin a reference; write &amp;")
			return
		}
		t.appendReference(text[:end+1], e)
		text = text[end+1:]
	}
}

func (t *Tokenizer) appendPlain(text string, inAttribute bool) {
	first := len(t.scratch)
	if t.scratch = append(t.scratch, text...); len(t.scratch) > lex.MaxTokenBytes {
		t.tooLong()
	}
	for i := first; inAttribute && i < len(t.scratch); i++ {
		t.scratch[i] = max(t.scratch[i], ' ') // only white space is below it
	}
}

func (t *Tokenizer) appendReference(reference string, e expansion) {
	if r, ok := characterOf(reference); ok {
		t.scratch = utf8.AppendRune(t.scratch, r)
		return
	}
	text, declared := t.declared[reference[1:len(reference)-1]]
	switch {
	case reference[1] == '#':
		t.fail(e.at, reference, "ill-formed XML: the reference is to no character that XML allows")
	case !declared:
		t.fail(e.at, reference, "the entity is external or not declared")
	case e.depth == maxEntityDepth:
		t.fail(e.at, reference, "the entity refers to itself or is nested too deeply")
	case strings.Contains(text, "<"):
		t.fail(e.at, reference, "an entity that holds markup is not supported")
	case t.spend(len(text), e.read):
		e.depth++
		t.appendExpanded(text, e)
	}
}

// spend counts bytes that the DOCTYPE adds to the text before an offset in the window, and reports
// whether they are within the limit.
func (t *Tokenizer) spend(bytes, read int) bool {
	if t.spent += int64(bytes); t.spent > entityAllowance+entityRatio*(t.offset+int64(read)) {
		t.overLimit(tooMuchExpansion)
	}
	return t.err == nil
}

// characterOf reads a character reference, or a reference to a predefined entity.
func characterOf(reference string) (r rune, ok bool) {
	switch reference {
	case "&lt;":
		return '<', true
	case "&gt;":
		return '>', true
	case "&amp;":
		return '&', true
	case "&apos;":
		return '\'', true
	case "&quot;":
		return '"', true
	}
	digits, numeric := strings.CutPrefix(reference[:len(reference)-1], "&#")
	if !numeric {
		return 0, false
	}
	radix := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, radix = hex, 16
	}
	code, err := strconv.ParseUint(digits, radix, 31)
	return rune(code), err == nil && isCharacter(rune(code))
}
