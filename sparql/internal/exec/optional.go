package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A matchSet records which rows of a batch a pipeline has matched. Each row enters the pipeline with
// its number, plus one, as the value of tag.
type matchSet struct {
	rt      *runtime
	inner   pipeline
	tag     algebra.Var
	tagged  Batch
	inputs  []algebra.Var
	matched []int32 // by row: zero or one
	missing int
}

// build sets up the pipeline, and returns the variables that it reads.
func (m *matchSet) build(rt *runtime, steps []plan.Step, last operator, wanted demand) algebra.VarSet {
	m.rt, m.tagged = rt, rt.newRow()
	reads := rt.build(&m.inner, steps, last, wanted.reading(algebra.SetOf(m.tag))).live.Without(algebra.SetOf(m.tag))
	m.inputs = rt.list(reads)
	return reads
}

func (m *matchSet) run(in *Batch) error {
	clear(m.rt.atLeastRows(&m.matched, in.n))
	m.missing = in.n
	m.tagged.share(in, m.inputs)
	m.tagged.cols[m.tag] = tagColumn[:in.n]
	return m.inner.run(&m.tagged)
}

// markAll records some matches.
func (m *matchSet) markAll(tags []graph.ID) {
	matched, missing := m.matched, int32(m.missing)
	for _, tag := range tags {
		missing -= 1 - matched[tag-1]
		matched[tag-1] = 1
	}
	m.missing = int(missing)
}

// has reports whether a row inside the pipeline comes from one that is already matched. A nil set
// has none.
func (m *matchSet) has(in *Batch, row int) bool {
	return m != nil && m.matched[in.cols[m.tag][row]-1] != 0
}

// An optional is a left outer join.
type optional struct {
	matchSet
	out output
}

func (rt *runtime) newOptional(step *plan.Optional, next operator, wanted demand) (operator, demand) {
	o := &optional{matchSet: matchSet{tag: step.Tag}}
	rt.initCountingOutput(&o.out, &step.Header, next, wanted.live)
	inner := demand{live: algebra.SetOf(o.out.fresh...), ignoresRepeats: wanted.ignoresRepeats}
	reads := o.build(rt, step.Steps, (*optionalMatches)(o), inner)
	if !reads.Has(rt.repeats) {
		wanted = rt.singly(wanted)
	}
	return o, wanted.reading(reads)
}

func (o *optional) push(in *Batch) error {
	out := &o.out
	out.begin(in)
	if err := o.run(in); err != nil {
		return err
	}
	if o.missing == in.n {
		out.carried.share(in, out.carried.vars)
		out.carried.share(in, out.fresh)
		return out.next.push(&out.carried.Batch)
	} else if o.missing > out.room() {
		if err := out.flush(); err != nil {
			return err
		}
	}
	o.interleaveUnmatched(in)
	return out.flush()
}

// interleaveUnmatched adds the rows without a match, each in its place among the others. That keeps
// a sorted batch sorted, and spares the copying of its columns if no row matched twice.
func (o *optional) interleaveUnmatched(in *Batch) {
	out := &o.out
	from, to := out.n-1, out.n+o.missing-1
	out.n += o.missing
	for row := in.n - 1; to > from; row-- {
		if o.matched[row] != 0 {
			continue
		}
		for ; from >= 0 && int(out.rows[from]) > row; from, to = from-1, to-1 {
			out.rows[to] = out.rows[from]
			for _, column := range out.values {
				column[to] = column[from]
			}
		}
		out.rows[to] = int32(row)
		out.keepValues(to, row)
		to--
	}
}

// optionalMatches is the operator at the end of an optional's pipeline.
type optionalMatches optional

func (o *optionalMatches) push(in *Batch) error {
	out := &o.out
	for tags, from := in.column(o.tag), 0; from < in.n; {
		n := min(in.n-from, out.room())
		for i, v := range out.fresh {
			copy(out.values[i][out.n:], in.column(v)[from:from+n])
		}
		rows := out.rows[out.n:][:n]
		for i, tag := range tags[from : from+n] {
			rows[i] = int32(tag - 1)
		}
		o.markAll(tags[from : from+n])
		if err := out.advance(n); err != nil {
			return err
		}
		from += n
	}
	return nil
}

// An exists tests a batch of rows at once, for EXISTS and MINUS.
type exists struct {
	matchSet
	step     *plan.Exists
	selector selector
	results  []graph.ID
}

func (rt *runtime) newExists(step *plan.Exists, next operator, wanted demand) (operator, demand) {
	e := &exists{matchSet: matchSet{tag: step.Tag}, step: step, selector: rt.newSelector(&step.Header, next, wanted.live)}
	inner := demand{ignoresRepeats: true, decided: &e.matchSet}
	return e, wanted.reading(e.build(rt, step.Steps, (*existsMatches)(e), inner))
}

func (e *exists) push(in *Batch) error {
	if err := e.run(in); err != nil {
		return err
	}
	if e.step.Result != plan.NoVar {
		return e.pushResults(in)
	}
	if e.missing == 0 || e.missing == in.n {
		if e.passes(0) {
			return e.selector.next.push(in)
		}
		return nil
	}
	var failing int32
	if e.step.Not {
		failing = 1
	}
	rows, kept := e.selector.buffer(in)[:in.n], int32(0)
	for row, matched := range e.matched[:in.n] {
		rows[kept] = int32(row)
		kept += matched ^ failing
	}
	return e.selector.pass(in, rows[:kept])
}

func (e *exists) passes(row int) bool { return (e.matched[row] != 0) != e.step.Not }

func (e *exists) pushResults(in *Batch) error {
	results, out := e.rt.atLeast(&e.results, in.n), &e.selector.chosen
	for row := range results {
		results[row] = graph.BooleanID(e.passes(row))
	}
	out.share(in, out.vars)
	out.cols[e.step.Result] = results
	return e.selector.next.push(&out.Batch)
}

// existsMatches is the operator at the end of an exists' pipeline.
type existsMatches exists

func (e *existsMatches) push(in *Batch) error {
	if e.markAll(in.column(e.tag)); e.missing == 0 {
		return &e.inner.stop
	}
	return nil
}
