package sources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/wire"
)

// rowsPerClaim is how many rows are read between two claims of memory.
const rowsPerClaim = 256

// read runs a mapping on the source as it is now, and counts each table's rows in a state.
func (f *follower) read(ctx context.Context, file ontology.MappingFile, into *state, claim func(int64) error) (*output, error) {
	m, err := parse(file)
	if err != nil {
		return nil, err
	}
	tables := into.placeTables(m)
	schedule.Pause(ctx)
	from, err := f.location.open(ctx)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	out, task, scope := newOutput(), schedule.From(ctx), blankScopeOf(f.name)
	var last rowID
	var source *mapping.LogicalSource
	emit := func(origin mapping.Origin, q rdf.Quad) error {
		if origin.Map.Source != source || int32(origin.Row) != last.number {
			source = origin.Map.Source
			last = rowID{int32(tables[source]), int32(origin.Row)}
			if f.rowsRead.Add(1)%rowsPerClaim == 0 {
				if err := cmp.Or(task.Yield(ctx), claim(out.bytes())); err != nil {
					return err
				}
			}
		}
		if len(q.S.Key()) > maxSubjectBytes {
			return fault.New(fault.LimitExceeded, "%s: the subject is longer than %d bytes", origin.Position(), maxSubjectBytes)
		}
		q.S, q.O = scope.relabel(q.S), scope.relabel(q.O)
		out.add(last, q)
		return nil
	}
	return out, m.Run(ctx, from, emit,
		mapping.OnSourceRead(func(source *mapping.LogicalSource, rows int) { into.Tables[tables[source]].Rows = rows }),
		mapping.OnDataError(func(bad *mapping.DataError) error {
			const mostUnreadable = 100_000
			if len(out.unreadable) == mostUnreadable {
				return fault.New(fault.LimitExceeded, "more than %d rows cannot be read, such as %w", mostUnreadable, bad)
			}
			row := unreadableRow{table: tables[bad.Map.Source], reason: bad.Position + ": " + bad.Reason}
			for _, subject := range bad.Subjects {
				row.subjects = append(row.subjects, scope.relabel(subject))
			}
			out.unreadable = append(out.unreadable, row)
			return nil
		}))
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

// A blankScope keeps the blank nodes of one source apart from all others.
type blankScope string

func blankScopeOf(source string) blankScope {
	sum := sha256.Sum256([]byte(source))
	return blankScope(fmt.Sprintf("s%x", sum[:8]))
}

func (s blankScope) relabel(term rdf.Term) rdf.Term {
	if !term.IsBlank() {
		return term
	}
	return rdf.Blank(string(s) + term.Value())
}
