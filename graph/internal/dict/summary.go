package dict

import (
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/rdf"
)

// A Summary is the first two bytes of a string, its last byte, and its length. A segment keeps these side by side, so
// they are several times quicker to read than the strings, and they settle most tests of order, prefix, suffix and
// length. The zero Summary says nothing.
type Summary [summarySize]byte

// The bytes of a [Summary]. Those of the string are 0 if it lacks them.
const (
	FirstByte = iota
	SecondByte
	LastByte
	// LengthByte is the number of characters plus one, or LongText.
	LengthByte
	summarySize
)

// LongText stands for any length that does not fit a summary.
const LongText = 0xff

// SummaryOf returns the summary of a string.
func SummaryOf(text string) (s Summary) {
	if copy(s[:LastByte], text) > 0 {
		s[LastByte] = text[len(text)-1]
	}
	s[LengthByte] = byte(min(rdf.CountCharacters(text)+1, LongText))
	return s
}

// IsKnown reports whether the summary is of a string.
func (s Summary) IsKnown() bool { return s[LengthByte] != 0 }

// Start returns the first two bytes. Strings whose starts differ are in their order.
func (s Summary) Start() uint16 { return uint16(s[FirstByte])<<8 | uint16(s[SecondByte]) }

func (d *decoder) summaryOf(entry []byte) Summary {
	if prefix, rest, coded := d.split(entry); !coded && isHead(prefix) && rdf.Kind(prefix[0]) != rdf.KindBlank {
		return SummaryOf(stringOf(rest))
	}
	return Summary{}
}

// Summaries is [Segment.Texts] for summaries. It gives zero for any term but a string, and for some of those.
func (s *Segment) Summaries(dst []Summary, serials []uint64, rows []int32) (n int) {
	var current extent
	var count uint64
	checker, summaries := s.summaries.Checker(), mapped.View[Summary](s.summaries.Data)
	rows = rows[:len(serials)]
	for i, serial := range serials {
		if serial-current.serial >= count {
			if current, count = s.extentOf(serial); serial-current.serial >= count {
				return i
			}
		}
		index := int(current.index + serial - current.serial)
		if uint(index) >= uint(len(summaries)) {
			dst[rows[i]] = Summary{}
			continue
		} else if !checker.IsWordChecked(summarySize * index) {
			s.summaries.Check(summarySize*index, summarySize*index+summarySize)
		}
		dst[rows[i]] = summaries[index]
	}
	return len(serials)
}
