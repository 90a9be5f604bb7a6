package dict

import (
	"runtime"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/rdf"
)

// MaxTextBytes bounds the keys that are given as a Text.
const MaxTextBytes = mapped.MaxShortRange

// A Text is a key in two parts, of which Value is the term's and Head is what precedes that.
type Text struct{ Head, Value string }

// Kind returns the kind of the term, and [rdf.KindNone] for the zero Text.
func (t Text) Kind() rdf.Kind { return rdf.FromKey(t.Head).Kind() }

// TextOf returns the text of a term, with which it shares memory.
func TextOf(t rdf.Term) Text {
	value := t.Value()
	return Text{t.Key()[:len(t.Key())-len(value)], value}
}

// CutText returns the text of the key that a buffer ends with, or drops that key if it is too long.
func CutText(buffer []byte, start int) (Text, []byte) {
	if len(buffer)-start > MaxTextBytes {
		return Text{}, buffer[:start]
	}
	return TextOf(rdf.Borrow(buffer[start:])), buffer
}

// MaxTexts is the most that one call of [Segment.Texts] takes.
const MaxTexts = 128

// Texts sets dst[rows[i]] to the text with each of some serial numbers, up to the first that the segment lacks, and
// returns how many it has set. A key that is too long gives the zero Text. What cannot be read in place is
// appended to buffer.
func (s *Segment) Texts(dst []Text, serials []uint64, rows []int32, buffer []byte) (n int, _ []byte) {
	var bounds [MaxTexts][2]int
	var current extent
	var count uint64
	offsets, entries, data := s.offsets.Checker(), s.entries.Checker(), s.entries.Data
	for _, serial := range serials {
		if serial-current.serial >= count {
			if current, count = s.extentOf(serial); serial-current.serial >= count {
				break
			}
		}
		bounds[n%MaxTexts][0] = int(current.index + serial - current.serial)
		n++
	}
	// The loads of these loops do not depend on each other, so their waits for memory overlap.
	var sum byte
	for _, b := range bounds[:n] {
		sum += s.offsets.Data[b[0]*offsetSize+offsetSize]
	}
	for i := range bounds[:n] {
		b := &bounds[i]
		if at := b[0] * offsetSize; !offsets.IsChecked(at, at+2*offsetSize) {
			s.offsets.Check(at, at+2*offsetSize)
		}
		b[0], b[1] = s.boundsOf(b[0])
	}
	for _, b := range bounds[:n] {
		sum += data[b[0]] + data[(b[0]+b[1])/2] + data[b[1]-1]
	}
	runtime.KeepAlive(sum)
	first, head := -1, "" // the first byte of the last entry that was read in place, and what that stands for
	for i, b := range bounds[:n] {
		text := &dst[rows[i]]
		if b[1]-b[0] > MaxTextBytes {
			*text = Text{}
			continue
		}
		if !entries.IsChecked(b[0], b[1]) {
			s.entries.Check(b[0], b[1])
		}
		entry := data[b[0]:b[1]]
		if int(entry[0]) == first {
			*text = Text{head, stringOf(entry[1:])}
		} else if prefix, rest, coded := s.split(entry); coded || !isHead(prefix) {
			*text, buffer = CutText(s.appendKey(buffer, entry), len(buffer))
		} else if *text = (Text{stringOf(prefix), stringOf(rest)}); len(rest) == len(entry)-1 {
			first, head = int(entry[0]), text.Head
		}
	}
	return n, buffer
}

// isHead reports whether a prefix is all of a key but for its value. It may miss some that are.
func isHead(prefix []byte) bool {
	if len(prefix) < 2 {
		return len(prefix) == 1 && (rdf.Kind(prefix[0]) == rdf.KindString || rdf.Kind(prefix[0]) == rdf.KindBlank)
	}
	return rdf.Kind(prefix[0]) == rdf.KindLangString && prefix[1] < 0x80 && len(prefix) == 2+int(prefix[1])
}
