package rdfio

import (
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/chars"
)

const generatedPrefix = "anon"

// blankLabels gives one document's blank nodes their labels. A written label is kept unless it has
// already been generated, and generation skips the written labels seen so far.
type blankLabels struct {
	scope   string
	count   int               // the highest number generated
	written map[int]struct{}  // the numbers of written labels that look generated
	renamed map[string]string // written labels that could not be kept
}

func (b *blankLabels) appendScope(dst []byte) []byte {
	dst = append(dst, byte(rdf.KindBlank))
	if b.scope != "" {
		dst = append(append(dst, b.scope...), '_')
	}
	return dst
}

// appendFresh appends the key of a new blank node.
func (b *blankLabels) appendFresh(dst []byte) []byte {
	for taken := true; taken; {
		b.count++
		_, taken = b.written[b.count]
	}
	return strconv.AppendInt(append(b.appendScope(dst), generatedPrefix...), int64(b.count), 10)
}

// appendLabelled appends the key of the blank node with a label that is valid in Turtle.
func (b *blankLabels) appendLabelled(dst []byte, label string) []byte {
	if !b.reserve(label) {
		return append(dst, b.rename(label)...)
	}
	return append(b.appendScope(dst), label...)
}

// reserve reports whether a written label can be kept, and keeps it from being generated.
func (b *blankLabels) reserve(label string) bool {
	digits, similar := strings.CutPrefix(label, generatedPrefix)
	if !similar || digits == "" || digits[0] < '1' {
		return true
	}
	n, err := strconv.Atoi(digits)
	if _, reserved := b.written[n]; err != nil || reserved {
		return true
	}
	if n <= b.count {
		return false
	}
	if b.written == nil {
		b.written = map[int]struct{}{}
	}
	b.written[n] = struct{}{}
	return true
}

func (b *blankLabels) rename(label string) (key string) {
	key, known := b.renamed[label]
	if !known {
		if b.renamed == nil {
			b.renamed = map[string]string{}
		}
		key = string(b.appendFresh(nil))
		b.renamed[strings.Clone(label)] = key
	}
	return key
}

func (b *blankLabels) fresh() rdf.Term { return rdf.Borrow(b.appendFresh(nil)) }

// labelled takes any label, as RDF/XML and JSON-LD allow more than Turtle does.
func (b *blankLabels) labelled(label string) rdf.Term {
	if !chars.IsLabel(label) {
		return rdf.FromKey(b.rename(label))
	}
	return rdf.Borrow(b.appendLabelled(nil, label))
}
