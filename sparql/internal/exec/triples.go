package exec

import "github.com/onticdb/ontic/graph"

// DistinctTriples drops the repeats among the triples of a CONSTRUCT.
type DistinctTriples struct {
	rt      *runtime
	emit    func(graph.Quad) error
	seen    distinctRows
	columns [3][]graph.ID
}

// DistinctTriples returns a filter before emit, for the triples of one run of the program.
func (p *Program) DistinctTriples(emit func(graph.Quad) error) *DistinctTriples {
	return &DistinctTriples{rt: &p.rt, emit: emit, seen: newDistinctRows(3, false)}
}

// Add takes a triple, which may wait until Flush or even Finish.
func (d *DistinctTriples) Add(triple graph.Quad) error {
	for i, id := range [...]graph.ID{triple.S, triple.P, triple.O} {
		d.columns[i] = append(d.columns[i], id)
	}
	if len(d.columns[0]) < maxBatch {
		return nil
	}
	return d.Flush()
}

// Flush gives the triples that are known to be new.
func (d *DistinctTriples) Flush() error {
	columns := d.columns
	if len(columns[0]) == 0 {
		return nil
	}
	rows, err := d.seen.firsts(d.rt, d.columns[:], len(columns[0]))
	for i, column := range columns {
		compact(column, rows)
		d.columns[i] = column[:0]
	}
	if err != nil {
		return err
	}
	return d.give(columns[:], len(rows))
}

// Finish gives the rest.
func (d *DistinctTriples) Finish() error {
	if err := d.Flush(); err != nil {
		return err
	}
	return d.seen.finish(d.rt, d.give)
}

// Free returns the memory to the budget.
func (d *DistinctTriples) Free() {
	d.seen.reset(d.rt.env)
	d.seen.seen.free(d.rt.env)
}

func (d *DistinctTriples) give(columns [][]graph.ID, n int) error {
	for row := range n {
		if err := d.emit(graph.Quad{S: columns[subject][row], P: columns[predicate][row], O: columns[object][row]}); err != nil {
			return err
		}
	}
	return nil
}
