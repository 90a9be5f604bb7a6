package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// List returns the status of each source that a dataset's package maps. Only the leader knows RowsRead.
func (s *Service) List(ctx context.Context, d *dataset.Dataset) ([]wire.SourceStatus, error) {
	return s.list(ctx, d, s.describe)
}

// Summaries is [Service.List] without the rows that are held and the conflicts, but for their numbers.
func (s *Service) Summaries(ctx context.Context, d *dataset.Dataset) ([]wire.SourceStatus, error) {
	return s.list(ctx, d, s.summarise)
}

type describer func(*dataset.Dataset, *dataset.Reader, ontology.MappingFile) (wire.SourceStatus, error)

func (*Service) list(ctx context.Context, d *dataset.Dataset, describe describer) ([]wire.SourceStatus, error) {
	r, err := d.Read(ctx, dataset.At{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	governance, _ := r.Governance() // Without an ontology there are no sources.
	list := make([]wire.SourceStatus, len(governance.Mappings))
	for i, file := range governance.Mappings {
		if list[i], err = describe(d, r, file); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// Status returns that of one source.
func (s *Service) Status(ctx context.Context, d *dataset.Dataset, name string) (wire.SourceStatus, error) {
	r, err := d.Read(ctx, dataset.At{})
	if err != nil {
		return wire.SourceStatus{}, err
	}
	defer r.Close()
	file, err := mappingOf(r, name)
	if err != nil {
		return wire.SourceStatus{}, err
	}
	return s.describe(d, r, file)
}

func (s *Service) describe(d *dataset.Dataset, r *dataset.Reader, file ontology.MappingFile) (wire.SourceStatus, error) {
	status, err := s.summarise(d, r, file)
	held, badHeld := read[[]wire.HeldRow](r.Record, keysOf(file.Source).held())
	conflicts, badConflicts := read[[]wire.Conflict](r.Record, keysOf(file.Source).conflicts())
	status.Held, status.Conflicts = append(status.Held, held...), append(status.Conflicts, conflicts...)
	return status, errors.Join(err, badHeld, badConflicts)
}

func (s *Service) summarise(d *dataset.Dataset, r *dataset.Reader, file ontology.MappingFile) (wire.SourceStatus, error) {
	stored, err := read[state](r.Record, keysOf(file.Source).state())
	status := wire.SourceStatus{
		Name: file.Source, State: cmp.Or(stored.Failure, wire.SourceCurrent), Problem: stored.Problem, SyncedAt: stored.SyncedAt, Polled: stored.Polled,
		Tables: []wire.SourceTable{}, HeldCount: stored.Held, Held: []wire.HeldRow{}, ConflictCount: stored.Conflicts, Conflicts: []wire.Conflict{},
	}
	if !stored.SyncedAt.IsZero() {
		status.LagSeconds = max(time.Since(stored.SyncedAt).Round(time.Millisecond).Seconds(), 0)
	}
	for _, table := range stored.Tables {
		if table.Rows >= 0 {
			status.Tables = append(status.Tables, table)
		}
	}
	f := s.followers.Of(d)[file.Source]
	if f == nil {
		status.State = wire.SourceStopped
		status.Problem = fmt.Sprintf("the server's configuration has no sources.%s that this dataset may read", file.Source)
		return status, err
	}
	if status.RowsRead = f.rowsRead.Load(); stored.Failure == "" && stored.Mapping != file.Hash {
		status.State = wire.SourceStarting
	}
	return status, err
}

// ProvenanceOf tells where each value of a node came from, as far as the reader's actor may see the values.
func ProvenanceOf(r *dataset.Reader, node rdf.Term) (wire.Provenance, error) {
	type giver struct {
		name  string
		state state
		facts factSet
	}
	governance, err := r.Governance()
	givers := make([]giver, len(governance.Mappings))
	for i, file := range governance.Mappings {
		stored, badState := read[state](r.Record, keysOf(file.Source).state())
		records := recordReader{keys: keysOf(file.Source), get: r.Record, state: &stored}
		record, badRecord := records.recordOf(node)
		givers[i], err = giver{file.Source, stored, factsIn(record.entries(&stored))}, cmp.Or(err, badState, badRecord)
	}
	found := wire.Provenance{Values: []wire.ValueOrigin{}}
	for q := range statementsOf(r.Snapshot(), node) {
		if found.Truncated = len(found.Values) == maxListed; found.Truncated {
			break
		}
		origin := wire.ValueOrigin{Property: q.P.Value(), Value: q.O.String()}
		for _, g := range givers {
			if g.facts.has(factOf(q)) && g.state.SyncedAt.After(origin.SyncedAt) {
				origin.Source, origin.SyncedAt = g.name, g.state.SyncedAt
			}
		}
		found.Values = append(found.Values, origin)
	}
	return found, err
}
