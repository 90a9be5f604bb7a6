package dataset

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// A schema is an ontology compiled for the commit path.
type schema struct {
	record     []byte // the version that installed it
	version    OntologyVersion
	contracts  *contracts.Set
	model      *shapes.Model
	validator  *validation.Validator
	reasoner   *reason.Reasoner
	policy     *policy.Bundle // nil if the package has no Rego
	objects    func() *objects.Schema
	prefixes   *rdf.Prefixes
	warnings   []string
	reportOnly bool
	// retirements are set only for the installed version.
	retirements []retirement
}

func compile(pkg *ontology.Package, compilePolicy func(*ontology.Package) (*policy.Bundle, error)) (*schema, error) {
	model, err := pkg.Compile()
	if err != nil {
		return nil, err
	}
	bundle, err := compilePolicy(pkg)
	if err != nil {
		return nil, err
	}
	types := sync.OnceValue(func() *objects.Schema { return objects.NewSchema(model, pkg.Quads()) })
	actions, err := contracts.CompileWith(pkg, model, types)
	if err != nil {
		return nil, err
	}
	return &schema{
		validator: validation.New(model), reasoner: reason.New(model), policy: bundle, prefixes: model.Prefixes, warnings: model.Warnings,
		model: model, objects: types, contracts: actions, reportOnly: pkg.Manifest.Mode == ontology.Report,
	}, nil
}

// installed returns the ontology that some records name, or nil. It follows from the records, not
// from the last Apply, so it is right after a change of leader and after a batch that was lost.
func (d *Dataset) installed(records raftstore.Records) (*schema, error) {
	record, err := records.Get(installedKey)
	if err != nil || record == nil {
		return nil, err
	}
	if s := d.schema.Load(); s != nil && bytes.Equal(s.record, record) {
		return s, nil
	}
	var version OntologyVersion
	if err := decodeRecord(raftstore.Record{Key: installedKey, Value: record}, &version); err != nil {
		return nil, err
	}
	s, err := compileVersion(records, version)
	if err != nil {
		return nil, err
	}
	if err := s.loadRetirements(records); err != nil {
		return nil, err
	}
	s.record = record
	d.schema.Store(s)
	return s, nil
}

func compileVersion(records raftstore.Records, version OntologyVersion) (*schema, error) {
	pkg, err := readPackage(records, version)
	if err != nil {
		return nil, err
	}
	s, err := compile(pkg, policy.CompileStored)
	if err != nil {
		return nil, err
	}
	s.version = version
	return s, nil
}

func compileNumbered(records raftstore.Records, number int) (*schema, error) {
	var version OntologyVersion
	if _, err := getJSON(records, versionKey(number), &version); err != nil {
		return nil, err
	}
	return compileVersion(records, version)
}

// maxEarlierSchemas bounds the memory that reads of the past keep.
const maxEarlierSchemas = 32

// earlierSchemas keeps the compiled versions that past states were last read under.
type earlierSchemas struct {
	mu     sync.Mutex
	recent []*schema // the last used comes last
}

func (e *earlierSchemas) get(records raftstore.Records, version OntologyVersion) (s *schema, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := slices.IndexFunc(e.recent, func(s *schema) bool { return s.version.Commit == version.Commit }); i >= 0 {
		s = e.recent[i]
		e.recent = slices.Delete(e.recent, i, i+1)
	} else if s, err = compileVersion(records, version); err != nil {
		return nil, err
	}
	e.recent = append(e.recent[max(0, len(e.recent)+1-maxEarlierSchemas):], s)
	return s, nil
}

func readPackage(records raftstore.Records, version OntologyVersion) (*ontology.Package, error) {
	data, err := records.Get(packageKeys + version.Hash)
	if err != nil {
		return nil, err
	}
	return ontology.Unmarshal(data)
}

// check brings the inferred triples in txn up to date, and returns how the results differ from those
// of before. The state that txn began on differs from before by the earlier changes.
func (s *schema) check(ctx context.Context, before *graph.Snapshot, txn *graph.Txn, earlier ...*graph.Changes) (*validation.Delta, error) {
	if s.reasoner.Infers() {
		if err := s.reasoner.Infer(ctx, txn, before, validation.Changed(append(earlier, txn.Changes())...)); err != nil {
			return nil, err
		}
	}
	changed := validation.Changed(append(earlier, txn.Changes())...)
	return s.validator.Check(ctx, validation.Change{Before: before, After: txn.Snapshot(), Quads: changed})
}

func (s *schema) report(results []report.Result, focusNodes int) *report.Report {
	return s.validator.Report(results, focusNodes).Bounded(maxReportedResults)
}

func (d *Dataset) errNoOntology() error {
	return fault.New(fault.NotFound, "dataset %q has no ontology: install one with \"ontic apply\"", d.Name())
}
