// Package xmltext turns the bytes of an XML document into text.
package xmltext

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onticdb/ontic/rdf"
)

const declarationBytes = 1 << 10

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)["']`)

// Decode returns a document's text in UTF-8. A byte order mark overrules the declaration, which an
// editor leaves as it is when it saves in another encoding.
func Decode(source io.Reader) (io.Reader, error) {
	unmarked := &noting{Transformer: transform.Nop}
	text := bufio.NewReader(transform.NewReader(bufio.NewReaderSize(source, 32<<10), unicode.BOMOverride(unmarked)))
	opening, err := text.Peek(declarationBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	match := declaredEncoding.FindSubmatch(opening)
	// What could be read this far without a mark is not UTF-16, whatever it says.
	if match == nil || !unmarked.used || strings.HasPrefix(strings.ToUpper(string(match[1])), "UTF") {
		return text, nil
	}
	encoding, err := ianaindex.IANA.Encoding(string(match[1]))
	if err != nil || encoding == nil {
		return nil, &rdf.SyntaxError{Line: 1, Column: 1, Reason: "unknown encoding", Text: rdf.Excerpt(string(match[1]))}
	}
	return encoding.NewDecoder().Reader(text), nil
}

type noting struct {
	transform.Transformer
	used bool
}

func (n *noting) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	n.used = true
	return n.Transformer.Transform(dst, src, atEOF)
}
