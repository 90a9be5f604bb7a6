package sparql

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/blanks"
	"github.com/onticdb/ontic/sparql/syntax"
)

// endpoints answers the SERVICE patterns of one query.
type endpoints struct {
	options *Options
	env     *expr.Env
	vars    algebra.Vars
	base    string
	// local has the endpoints asked about so far, so that the query sees one snapshot of each.
	local map[rdf.Term]*localDataset
}

type localDataset struct {
	*Local // nil if the endpoint is remote
	blanks blanks.Scope
}

// Select implements exec.Remote.
func (e *endpoints) Select(ctx context.Context, endpoint rdf.Term, pattern algebra.Pattern, columns []algebra.Var, emit func([]rdf.Term) error) error {
	query := &algebra.Query{
		Prologue:   algebra.Prologue{Base: e.base},
		Form:       algebra.Select,
		Vars:       e.vars,
		Pattern:    &algebra.Project{Input: pattern, Vars: columns},
		Projection: columns,
	}
	dataset, err := e.resolve(ctx, endpoint)
	if err != nil {
		return err
	}
	if dataset.Local == nil {
		return e.selectRemote(ctx, endpoint, query, emit)
	}
	options := *e.options
	options.DefaultGraphs, options.NamedGraphs = nil, nil
	options.UnionDefaultGraph, options.InferredGraph = dataset.UnionDefaultGraph, rdf.Term{}
	// The inner query is part of this one: it spends the same budget and sees the same snapshots.
	var reserved int
	defer func() { e.env.Release(reserved) }()
	options.Datasets, options.Memory.Claim = e.lend, func(bytes int64) error {
		more := int(bytes) - reserved
		reserved += more
		return e.env.Reserve(more)
	}
	options.Memory.TryClaim = func(bytes int64) bool {
		return e.env.Fits(int(bytes)-reserved) && options.Memory.Claim(bytes) == nil
	}
	renamed := make([]rdf.Term, len(columns))
	for row, err := range Query(ctx, dataset.Snapshot, query, options).Rows() {
		if err != nil {
			return err
		}
		for i, term := range row {
			renamed[i] = dataset.blanks.Term(term)
		}
		if err := emit(renamed); err != nil {
			return err
		}
	}
	return nil
}

// lend is Options.Datasets for an inner query, which must not close what it is given.
func (e *endpoints) lend(ctx context.Context, endpoint string) (*Local, error) {
	dataset, err := e.resolve(ctx, rdf.IRI(endpoint))
	if err != nil || dataset.Local == nil {
		return nil, err
	}
	return &Local{Snapshot: dataset.Snapshot, UnionDefaultGraph: dataset.UnionDefaultGraph}, nil
}

func (e *endpoints) resolve(ctx context.Context, endpoint rdf.Term) (dataset *localDataset, err error) {
	if dataset = e.local[endpoint]; dataset != nil {
		return dataset, nil
	}
	dataset = &localDataset{}
	if e.options.Datasets != nil {
		if dataset.Local, err = e.options.Datasets(ctx, endpoint.Value()); err != nil {
			return nil, err
		}
	}
	if e.local == nil {
		e.local = map[rdf.Term]*localDataset{}
	}
	e.local[endpoint] = dataset
	return dataset, nil
}

func (e *endpoints) selectRemote(ctx context.Context, endpoint rdf.Term, query *algebra.Query, emit func([]rdf.Term) error) error {
	if e.options.Services == nil {
		return fault.New(fault.Forbidden, "SERVICE %s is not allowed: no remote host is", endpoint)
	}
	answer, err := e.options.Services.Select(ctx, endpoint.Value(), syntax.FormatQuery(query))
	if err != nil {
		return err
	}
	names := e.vars.Names(query.Projection)
	sources := make([]int, len(names))
	for i, name := range names {
		sources[i] = slices.Index(answer.Variables, name)
	}
	var scope blanks.Scope
	row := make([]rdf.Term, len(names))
	for _, received := range answer.Rows {
		for i, source := range sources {
			if source >= 0 {
				row[i] = scope.Term(received[source])
			}
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}

func (e *endpoints) release() {
	for _, dataset := range e.local {
		if dataset.Local != nil && dataset.Close != nil {
			dataset.Close()
		}
	}
	e.options, e.local = nil, nil
}
