package sources

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/wire"
)

// rowsPerClaim is how many rows are read between two claims of memory.
const rowsPerClaim = 256

// heapLimit returns how much of the heap each of three things may take before it goes to disk: a sync's output, the
// parents of its joins, and the mirror. That leaves room for a part of the load, and for buffers whose sizes are fixed.
func heapLimit(write dataset.Write) int64 {
	const bufferBytes = 128 << 20
	limit := graph.LoadMemory(write.LoadMemory)
	return max((limit-bufferBytes)/5, limit/16)
}

// read runs the mapping, and keeps as the plan's output what it makes of some subjects, or with nil of all.
func (s *session) read(ctx context.Context, p *plan, from mapping.Source, subjects subjectSet, count func(*mapping.LogicalSource, int)) (err error) {
	tables, rows := s.tables, int64(0)
	isWanted := func(subject rdf.Term) bool { return subjects == nil || subjects[subject] }
	out, task := p.output, schedule.From(ctx)
	joins := slab.NewPool(s.service.config.Spill, heapLimit(p.write))
	defer joins.Close()
	writer := outputWriter{output: out}
	defer func() {
		writer.close()
		err = cmp.Or(err, writer.err())
	}()
	var last rowID
	var source *mapping.LogicalSource
	unreadable := func(bad *mapping.DataError) error {
		const mostUnreadable = 100_000
		s.progress.Add(1)
		if !isWanted(cmp.Or(bad.Subjects...)) && !slices.ContainsFunc(bad.Subjects, isWanted) {
			return nil
		}
		if len(out.unreadable) == mostUnreadable {
			return fault.New(fault.LimitExceeded, "more than %d rows cannot be read, such as %s: %s", mostUnreadable, bad.Position, bad.Reason)
		}
		out.unreadable = append(out.unreadable, unreadableRow{tables[bad.Map.Source], bad.Subjects, bad.Position + ": " + bad.Reason})
		return nil
	}
	emit := func(origin mapping.Origin, q rdf.Quad) error {
		if origin.Map.Source != source || int32(origin.Row) != last.number {
			source = origin.Map.Source
			last = rowID{int32(tables[source]), int32(origin.Row)}
			s.progress.Add(1)
			if rows++; rows%rowsPerClaim == 0 {
				if subjects == nil {
					s.rowsRead.Store(max(rows, s.rowsRead.Load()))
				}
				if err := cmp.Or(task.Yield(ctx), writer.err(), p.claim(out.bytes()+joins.Held())); err != nil {
					return err
				}
			}
		}
		if isWanted(q.S) {
			writer.add(last, q)
		}
		return nil
	}
	return s.mapping.Run(ctx, from, emit, mapping.InPool(joins), mapping.OnSourceRead(count), mapping.OnDataError(unreadable))
}

// whileAnswering ends a reading of the source once no row has come for the location's timeout.
func (s *session) whileAnswering(ctx context.Context, reading func(context.Context) error) error {
	timeout := cmp.Or(s.location.Timeout, defaultTimeout)
	silent := fault.New(fault.Unavailable, "the source has sent no row for %s; if it needs longer, raise sources.%s.timeout", timeout, s.name)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		const looks = 10
		for idle, last := 0, s.progress.Load(); idle < looks; idle++ {
			select {
			case <-ctx.Done():
				return
			case <-time.After(timeout / looks):
			}
			if now := s.progress.Load(); now != last {
				idle, last = -1, now
			}
		}
		cancel(silent)
	}()
	err := reading(ctx)
	if err != nil && errors.Is(context.Cause(ctx), silent) {
		return silent
	}
	return err
}

// placeTables returns the place in Tables of each logical source, and adds those that are new.
func (s *state) placeTables(m *mapping.Mapping) map[*mapping.LogicalSource]int {
	for i := range s.Tables {
		s.Tables[i].Rows = -1
	}
	places := map[*mapping.LogicalSource]int{}
	for _, source := range m.Sources {
		name := source.String()
		if source.Iterator != "" {
			name += ", " + source.Iterator
		}
		place := slices.Index(s.Tables, wire.SourceTable{Name: name, Rows: -1})
		if place < 0 {
			place, s.Tables = len(s.Tables), append(s.Tables, wire.SourceTable{Name: name})
		}
		places[source], s.Tables[place].Rows = place, 0
	}
	return places
}
