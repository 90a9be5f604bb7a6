package exec

import (
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A tally skips through an index from one value to the next.
type tally struct {
	step   *plan.Tally
	out    output
	reader reader
}

func (rt *runtime) newTally(step *plan.Tally, next operator, wanted demand) (operator, demand) {
	t := &tally{step: step, reader: reader{rt: rt}}
	rt.initOutput(&t.out, &step.Header, next, wanted.live)
	return t, wanted
}

func (t *tally) push(seed *Batch) error {
	out, cursor := &t.out, t.reader.use(t.step.Order)
	pattern, key := t.step.Scan.Constants(), t.step.Scan.Pattern[t.step.Position].Var
	out.begin(seed)
	for value := graph.None; ; {
		cursor.SeekRange(pattern, value+1, math.MaxUint64)
		quad, ok := cursor.Next()
		if !ok {
			return out.flush()
		}
		value = [...]graph.ID{quad.S, quad.P, quad.O}[t.step.Position]
		count, _ := graph.IntegerID(int64(t.count(cursor, pattern, value)))
		for i, v := range out.fresh {
			out.values[i][out.n] = count
			if v == key {
				out.values[i][out.n] = value
			}
		}
		if err := out.add(0); err != nil {
			return err
		}
	}
}

// count returns the number of matches that have a value, or zero if the step gives no counts.
func (t *tally) count(cursor *graph.Cursor, pattern graph.Quad, value graph.ID) int {
	if len(t.step.Counts) == 0 {
		return 0
	}
	*[...]*graph.ID{&pattern.S, &pattern.P, &pattern.O}[t.step.Position] = value
	cursor.Seek(pattern)
	if cursor.MayRepeat() {
		return t.reader.rt.snapshot.CountRows(pattern)
	}
	return cursor.Count()
}
