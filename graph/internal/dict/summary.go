package dict

import (
	"encoding/binary"
	"math"

	"github.com/onticdb/ontic/internal/swar"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A Summary is eight bytes that stand for a literal. A segment keeps these side by side, so they are several times
// quicker to read than the literals. That of a number is its value. That of a string settles most tests of its
// order, prefix, suffix, length and language. The zero Summary says nothing. The layout is part of the storage format.
type Summary [summarySize]byte

// The bytes of a string's [Summary]. Those of the string are 0 if it lacks them.
const (
	FirstByte = 0 // of StartBytes
	// LanguageByte begins a language tag of two letters. Any other is left out.
	LanguageByte = StartBytes
	LastByte     = 6
	// LengthByte is the number of characters plus one, or LongText.
	LengthByte = 7

	StartBytes  = 4
	summarySize = 8
	// LongText stands for any length that does not fit.
	LongText = 0xff
)

// A double is kept as its bits, changed so that a NaN is the zero Summary. Floats and integers take the place of
// other NaNs, and are told by their upper 16 bits.
const (
	nanBits                = 0x7ff8 << 48
	floatMark, integerMark = 1, 2
)

// SummaryOf returns the summary of a string.
func SummaryOf(text string) (s Summary) {
	if copy(s[:StartBytes], text) > 0 {
		s[LastByte] = text[len(text)-1]
	}
	s[LengthByte] = byte(min(swar.CountCharacters(text)+1, LongText))
	return s
}

// IsKnown reports whether the summary says anything.
func (s *Summary) IsKnown() bool { return *s != Summary{} }

// Start returns the first bytes of a string. Strings whose starts differ are in their order.
func (s *Summary) Start() uint32 { return binary.BigEndian.Uint32(s[:]) }

// Number returns the value of a typed literal: an Integer, or a Float or Double that is not NaN. Otherwise its kind is None.
func (s *Summary) Number() (kind xsd.Kind, integer int64, float float64) {
	switch bits := binary.LittleEndian.Uint64(s[:]); bits >> 48 {
	case 0:
		return xsd.None, 0, 0
	case floatMark:
		return xsd.Float, 0, float64(math.Float32frombits(uint32(bits)))
	case integerMark:
		return xsd.Integer, int64(bits) << 16 >> 16, 0
	default:
		return xsd.Double, 0, math.Float64frombits(bits ^ nanBits)
	}
}

func summaryOfNumber(v xsd.Value) (s Summary) {
	var bits uint64
	switch n, _, fits := v.Unscaled(); {
	case v.Kind() == xsd.Integer && fits && n<<16>>16 == n:
		bits = integerMark<<48 | uint64(n)<<16>>16
	case v.Kind() == xsd.Float && !math.IsNaN(v.Float64()):
		bits = floatMark<<48 | uint64(math.Float32bits(float32(v.Float64())))
	case v.Kind() == xsd.Double && !math.IsNaN(v.Float64()):
		bits = math.Float64bits(v.Float64()) ^ nanBits
	}
	binary.LittleEndian.PutUint64(s[:], bits)
	return s
}

func (w *SegmentWriter) summaryOf(entry []byte) (s Summary) {
	prefix, rest, coded := w.encoder.split(entry)
	if coded || len(prefix) == 0 {
		return s
	} else if kind := rdf.Kind(prefix[0]); kind == rdf.KindTyped {
		w.key = append(append(w.key[:0], prefix...), rest...)
		return summaryOfNumber(xsd.Parse(rdf.Borrow(w.key)))
	} else if kind == rdf.KindBlank || !isHead(prefix) {
		return s
	}
	s = SummaryOf(stringOf(rest))
	if language := rdf.Borrow(prefix).Language(); len(language) == LastByte-LanguageByte {
		copy(s[LanguageByte:], language)
	}
	return s
}

// Summaries is [Segment.Texts] for summaries. It gives zero for any term but a string or a number, and for some of those.
func (s *Segment) Summaries(dst []Summary, serials []uint64, rows []int32) (n int) {
	var current extent
	var count uint64
	checker, summaries := s.summaries.Checker(), spill.Words[Summary](s.summaries.Data)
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
