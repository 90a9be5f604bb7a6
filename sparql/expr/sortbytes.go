package expr

import (
	"encoding/binary"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
)

// AppendSortKey appends the bytes of the sort key in one row of the batch that was given to [Expr.BeginSortKeys].
// An expression must always be sorted in the same direction. A failure shows in [Env.Err].
func (x *Expr) AppendSortKey(dst []byte, row int, descending bool) []byte {
	id := graph.None
	if x.known != nil {
		id = x.known[row]
	}
	if id == graph.None || id != x.encodedID {
		key := x.sortKeyAt(row)
		x.encoded, x.encodedID = key.AppendBytes(x.encoded[:0], descending), id
	}
	return append(dst, x.encoded...)
}

// AppendBytes appends bytes that compare as the key does, or the other way round. No key's bytes begin another's,
// so those of several can follow each other.
func (k *SortKey) AppendBytes(dst []byte, descending bool) []byte {
	start := len(dst)
	dst = append(dst, byte(k.class))
	switch term := rdf.FromKey(k.text); k.class {
	case sortUnbound, sortNaN:
	case sortBlank, sortIRI:
		dst = spill.AppendText(dst, term.Value())
	case sortNumber:
		dst = k.appendLongNumber(binary.BigEndian.AppendUint64(dst, k.word))
	case sortText:
		dst = spill.AppendText(dst, term.Value())
		if term.Kind() == rdf.KindString {
			dst = append(dst, 0)
		} else {
			dst = spill.AppendText(spill.AppendText(append(dst, 1), term.Language()), string(term.Direction()))
		}
	case sortOtherLiteral:
		dst = spill.AppendText(spill.AppendText(dst, term.Datatype().Key()), term.Value())
	case sortTriple:
		s, p, o := term.Triple()
		for _, part := range [...]rdf.Term{s, p, o} {
			key := SortKeyOf(part)
			dst = key.AppendBytes(dst, false)
		}
	default:
		dst = binary.BigEndian.AppendUint64(dst, k.word)
		dst = spill.AppendText(binary.BigEndian.AppendUint32(dst, uint32(k.nanos)^1<<31), k.text)
	}
	if descending {
		invert(dst[start:])
	}
	return dst
}

func invert(bytes []byte) {
	for ; len(bytes) >= 8; bytes = bytes[8:] {
		binary.LittleEndian.PutUint64(bytes, ^binary.LittleEndian.Uint64(bytes))
	}
	for i := range bytes {
		bytes[i] = ^bytes[i]
	}
}

// appendLongNumber tells apart the numbers that round to one float64: by whether they are less than the float's own
// value, the same or greater, and if they differ from it, by their digits.
func (k *SortKey) appendLongNumber(dst []byte) []byte {
	order := k.Compare(&SortKey{class: sortNumber, word: k.word})
	if dst = append(dst, byte(1+order)); order == 0 {
		return dst
	}
	// Numbers on one side of one float have one sign.
	digits := strings.TrimSpace(k.text)
	whole, fraction, _ := strings.Cut(strings.TrimLeft(digits, "+-0"), ".")
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(whole)))
	dst = append(append(append(dst, whole...), strings.TrimRight(fraction, "0")...), 0)
	if strings.HasPrefix(digits, "-") {
		invert(dst[start:])
	}
	return dst
}
