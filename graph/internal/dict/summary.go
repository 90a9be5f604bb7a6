package dict

import (
	"encoding/binary"

	"github.com/onticdb/ontic/rdf"
)

// A Summary is the first two bytes of a string, its last byte, and its length. A segment keeps these side by side, so
// they are several times quicker to read than the strings, and they settle most tests of order, prefix, suffix and
// length. The zero Summary says nothing.
type Summary uint32

const (
	summarySize = 4
	// longText in a summary's lowest byte says that the length does not fit. Otherwise that byte is the length plus one.
	longText = 0xff
)

// SummaryOf returns the summary of a string.
func SummaryOf(text string) Summary {
	var packed [summarySize]byte
	if copy(packed[:2], text) > 0 {
		packed[2] = text[len(text)-1]
	}
	packed[3] = byte(min(rdf.CountCharacters(text)+1, longText))
	return Summary(binary.BigEndian.Uint32(packed[:]))
}

// Start returns the first two bytes, with 0 for any that the string lacks. Strings whose starts differ are in their order.
func (s Summary) Start() uint16 { return uint16(s >> 16) }

// Last returns the last byte, or 0 for the empty string.
func (s Summary) Last() byte { return byte(s >> 8) }

// Length returns the number of characters, if that is known.
func (s Summary) Length() (n int, known bool) {
	return int(byte(s)) - 1, byte(s)-1 < longText-1
}

func (d *decoder) summaryOf(entry []byte) Summary {
	if prefix, rest, coded := d.split(entry); !coded && isHead(prefix) && rdf.Kind(prefix[0]) != rdf.KindBlank {
		return SummaryOf(stringOf(rest))
	}
	return 0
}

// Summaries is [Segment.Texts] for summaries. It gives zero for any term but a string, and for some of those.
func (s *Segment) Summaries(dst []Summary, serials []uint64, rows []int32) (n int) {
	var current extent
	var count uint64
	checker, summaries := s.summaries.Checker(), s.summaries.Data
	rows = rows[:len(serials)]
	for i, serial := range serials {
		if serial-current.serial >= count {
			if current, count = s.extentOf(serial); serial-current.serial >= count {
				return i
			}
		}
		at := summarySize * int(current.index+serial-current.serial)
		if at >= len(summaries) {
			dst[rows[i]] = 0
			continue
		} else if !checker.IsChecked(at, at+1) { // It is aligned, and so lies in one block.
			s.summaries.Check(at, at+summarySize)
		}
		dst[rows[i]] = Summary(binary.LittleEndian.Uint32(summaries[at:]))
	}
	return len(serials)
}
