package sources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/wire"
)

// rowsPerClaim is how many rows are read between two claims of memory.
const rowsPerClaim = 256

// read runs the mapping, and keeps what it makes of some subjects, or with nil of all.
func (s *session) read(
	ctx context.Context, from mapping.Source, subjects map[rdf.Term]bool, claim func(int64) error, count func(*mapping.LogicalSource, int),
) (*output, error) {
	tables, rows := s.tables, int64(0)
	isWanted := func(subject rdf.Term) bool { return subjects == nil || subjects[subject] }
	out, task, scope := newOutput(), schedule.From(ctx), blankScopeOf(s.name)
	var last rowID
	var source *mapping.LogicalSource
	emit := func(origin mapping.Origin, q rdf.Quad) error {
		if origin.Map.Source != source || int32(origin.Row) != last.number {
			source = origin.Map.Source
			last = rowID{int32(tables[source]), int32(origin.Row)}
			if rows++; rows%rowsPerClaim == 0 {
				if err := cmp.Or(task.Yield(ctx), s.reportProgress(rows, out.bytes(), subjects == nil, claim)); err != nil {
					return err
				}
			}
		}
		if len(q.S.Key()) > maxSubjectBytes {
			return fault.New(fault.LimitExceeded, "%s: the subject is longer than %d bytes", origin.Position(), maxSubjectBytes)
		}
		if isWanted(q.S) {
			q.S, q.O = scope.relabel(q.S), scope.relabel(q.O)
			out.add(last, q)
		}
		return nil
	}
	return out, s.mapping.Run(ctx, from, emit, mapping.OnSourceRead(count),
		mapping.OnDataError(func(bad *mapping.DataError) error {
			const mostUnreadable = 100_000
			if len(bad.Subjects) > 0 && !slices.ContainsFunc(bad.Subjects, isWanted) {
				return nil
			}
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

// reportProgress claims the memory of a run. That of a run in full also shows in the status.
func (s *session) reportProgress(rows, bytes int64, isFull bool, claim func(int64) error) error {
	if !isFull {
		return claim(bytes)
	}
	s.rowsRead.Store(max(rows, s.rowsRead.Load()))
	return claim(bytes + s.mirrorBytes)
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

// original undoes relabel.
func (s blankScope) original(term rdf.Term) rdf.Term {
	if !term.IsBlank() {
		return term
	}
	return rdf.Blank(strings.TrimPrefix(term.Value(), string(s)))
}
