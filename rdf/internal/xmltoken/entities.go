package xmltoken

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf/lex"
)

// Entities may expand to entityAllowance bytes in all, and entityRatio more for each byte read.
const (
	entityAllowance  = 1 << 20
	entityRatio      = 20
	tooMuchExpansion = "entities expand to more than 1 MiB plus 20 times the document's size"
	maxEntityDepth   = 512
)

var (
	entityDeclaration  = regexp.MustCompile(`^<!ENTITY\s+([^\s"'<>%]+)\s+(?:"([^"]*)"|'([^']*)')`)
	characterReference = regexp.MustCompile(`&#\w+;`)
)

// entities holds the internal general entities of a DOCTYPE. External and parameter entities are
// never read, so a reference to one is an error.
type entities struct {
	declared map[string]string // their replacement texts
	names    []string          // in order
	spent    int64
}

// doctype declares the entities, and expands each once so that a faulty one is found even if unused.
func (t *Tokenizer) doctype() int {
	if t.started {
		return t.illFormed(0, "only one DOCTYPE is allowed, before the first element")
	}
	t.started, t.declared = true, map[string]string{}
	length := t.declarations()
	for _, name := range t.names {
		t.scratch = t.scratch[:0]
		t.appendReference("&"+name+";", expansion{read: length})
	}
	return length
}

// declarations returns the length of the DOCTYPE.
func (t *Tokenizer) declarations() int {
	declaration := 0 // where the open one begins, or 0 between them
	for i := len("<!DOCTYPE"); i < len(t.text) || t.extend(); i++ {
		switch c := t.text[i]; {
		case c == '"' || c == '\'':
			i, _ = t.find(i+1, string(c))
		case t.hasAt(i, "<!--"):
			i = t.lastOf(i+len("<!--"), "-->")
		case t.hasAt(i, "<?"):
			i = t.lastOf(i+len("<?"), "?>")
		case c == '<':
			declaration = i
		case c == '>' && declaration == 0:
			return i + 1
		case c == '>':
			t.declare(t.text[declaration:i])
			declaration = 0
		}
	}
	return t.illFormed(0, "the DOCTYPE has no end")
}

// lastOf returns the offset of the last byte of the next mark.
func (t *Tokenizer) lastOf(from int, mark string) int {
	offset, _ := t.find(from, mark)
	return offset + len(mark) - 1
}

// declare replaces character references at once; the result is parsed again on each use (XML 1.0 appendix D).
func (t *Tokenizer) declare(declaration string) {
	match := entityDeclaration.FindStringSubmatch(strings.Clone(declaration))
	if match == nil {
		return
	}
	if _, again := t.declared[match[1]]; again {
		return
	}
	t.names = append(t.names, match[1])
	t.declared[match[1]] = characterReference.ReplaceAllStringFunc(match[2]+match[3], func(reference string) string {
		if r, ok := characterOf(reference); ok {
			return string(r)
		}
		return reference
	})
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
		if text = text[len(plain):]; !more {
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
	t.spent += int64(len(text))
	switch {
	case reference[1] == '#':
		t.fail(e.at, reference, "ill-formed XML: the reference is to no character that XML allows")
	case !declared:
		t.fail(e.at, reference, "the entity is external or not declared")
	case e.depth == maxEntityDepth:
		t.fail(e.at, reference, "the entity refers to itself or is nested too deeply")
	case strings.Contains(text, "<"):
		t.fail(e.at, reference, "an entity that holds markup is not supported")
	case t.spent > entityAllowance+entityRatio*(t.offset+int64(e.read)):
		t.overLimit(tooMuchExpansion)
	default:
		e.depth++
		t.appendExpanded(text, e)
	}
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
