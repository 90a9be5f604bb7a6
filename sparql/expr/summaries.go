package expr

import (
	"math"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A summaryColumn holds the summaries of literals, and the rows that those leave open.
type summaryColumn struct {
	column scratch[graph.Summary]
	rows   []int32
}

// read returns the column, with the zero Summary where a row is not known to have a literal of a wanted kind. It may be nil.
func (c *summaryColumn) read(env *Env, r *row, ids []graph.ID, rows []int32, wanted func(rdf.Kind) bool) []graph.Summary {
	if ids == nil {
		return nil
	}
	if c.rows = appendStored(c.rows[:0], ids, rows, wanted); len(c.rows) == 0 {
		return nil
	}
	summaries := c.column.sized(env, r)
	if summaries == nil {
		return nil
	} else if len(c.rows) < len(rows) {
		clear(summaries)
	}
	env.snapshot.Summaries(summaries, ids, c.rows)
	return summaries
}

// minSummaryRows is the fewest rows in a batch that repay making a summaryTest.
const minSummaryRows = 128

// A summaryTest gives the result of a function of one string where the string's summary settles it, and otherwise None.
type summaryTest struct {
	// byByte has the result for each value of one byte of the summary. It has None for 0, which may stand for no byte.
	place  int
	byByte [256]graph.ID
	// byStart, unless nil, is asked about the rows that are then left.
	byStart func(*graph.Summary) graph.ID

	summaries summaryColumn
}

func newSummaryTest(place int, byByte func(byte) graph.ID, byStart func(*graph.Summary) graph.ID) *summaryTest {
	t := &summaryTest{place: place, byStart: byStart}
	for b := 1; b < len(t.byByte); b++ {
		t.byByte[b] = byByte(byte(b))
	}
	return t
}

// verdict returns the ID of a truth value, or None if it is not decided.
func verdict(truth, decided bool) graph.ID {
	if !decided {
		return graph.None
	}
	return graph.BooleanID(truth)
}

func lengthTest() *summaryTest {
	return newSummaryTest(graph.LengthByte, func(b byte) graph.ID {
		if b == graph.LongText {
			return graph.None
		}
		return lengthID(int(b) - 1)
	}, nil)
}

// prefixTest is of a prefix that is not empty.
func prefixTest(prefix string) *summaryTest {
	wanted, mask := startOf(prefix), ^uint32(math.MaxUint32>>(8*min(len(prefix), graph.StartBytes)))
	isCovered := len(prefix) <= graph.StartBytes && !strings.Contains(prefix, "\x00")
	return newSummaryTest(graph.FirstByte,
		func(b byte) graph.ID { return verdict(b == prefix[0], b != prefix[0] || len(prefix) == 1) },
		func(s *graph.Summary) graph.ID {
			return verdict(s.Start()&mask == wanted, isCovered || s.Start()&mask != wanted)
		})
}

func startOf(text string) uint32 {
	summary := graph.SummaryOf(text)
	return summary.Start()
}

// suffixTest is of a suffix that is not empty.
func suffixTest(suffix string) *summaryTest {
	last := suffix[len(suffix)-1]
	return newSummaryTest(graph.LastByte, func(b byte) graph.ID { return verdict(b == last, b != last || len(suffix) == 1) }, nil)
}

func anchoredTest(pattern *xsd.Regexp) *summaryTest {
	return newSummaryTest(graph.FirstByte,
		func(b byte) graph.ID { return verdict(pattern.MatchByStart([]byte{b})) },
		func(s *graph.Summary) graph.ID { return verdict(pattern.MatchByStart(s[:graph.StartBytes])) })
}

func orderTest(t test, bound string) *summaryTest {
	compare := func(a, b uint32) graph.ID { return verdict(t.accepts(xsd.Order(2*count(a > b)-1)), a != b) }
	wanted := startOf(bound)
	return newSummaryTest(graph.FirstByte,
		func(b byte) graph.ID { return compare(uint32(b), wanted>>24) },
		func(s *graph.Summary) graph.ID { return compare(s.Start(), wanted) })
}

// settle gives some rows of an operand their results, and returns those that it leaves open. The test may be nil.
func (t *summaryTest) settle(r *row, operand node, dst []graph.ID, rows []int32, wanted func(rdf.Kind) bool) []int32 {
	if c, isCall := operand.(*call); isCall && c.name == algebra.FuncStr {
		operand, wanted = c.args[0], isText
	}
	v, isVariable := operand.(*variable)
	if t == nil || !isVariable {
		return rows
	}
	summaries := t.summaries.read(v.out.env, r, r.column(v.number), rows, wanted)
	if summaries == nil {
		return rows
	}
	t.summaries.rows = slices.Grow(t.summaries.rows[:0], len(rows))
	open, kept, place := t.summaries.rows[:len(rows)], 0, t.place%len(graph.Summary{})
	for _, i := range rows {
		result := t.byByte[summaries[i][place]]
		dst[i], open[kept] = result, i
		kept += count(result == graph.None)
	}
	if open = open[:kept]; t.byStart == nil {
		return open
	}
	return slices.DeleteFunc(open, func(i int32) bool {
		if summaries[i].IsKnown() {
			dst[i] = t.byStart(&summaries[i])
		}
		return dst[i] != graph.None
	})
}
