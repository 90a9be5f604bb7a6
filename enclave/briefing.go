package enclave

import (
	"cmp"
	"context"
	"errors"

	"github.com/klauspost/compress/zstd"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/wire"
)

// A coreState is what a bundle tells of the core, with or without a snapshot.
type coreState struct {
	// Dataset tells the core's dataset from others that have had its name.
	Dataset  string            `json:"dataset"`
	Controls wire.CoreControls `json:"controls"`
	// ReadAs is whose view the enclave may hold. If it is nil the enclave may hold none of the core's data.
	ReadAs *policy.Actor `json:"readAs,omitempty"`
}

// Brief writes the core's controls, the fates of an enclave's actions, and the annotations and data that it may
// read. It must run on the dataset's leader.
func (s *Service) Brief(ctx context.Context, d *dataset.Dataset, service *actions.Service, b Briefing, sink PartSink) error {
	terms, err := s.termsWith(b.Enclave, d)
	if err != nil {
		return err
	}
	if err := s.newReplay(d, service, b.Enclave).judgeWaiting(ctx); err != nil {
		return err
	}
	// The fates are read first: an enclave stops applying an accepted change, so the snapshot must hold it.
	fates, err := readFates(ctx, d, b.Enclave)
	if err != nil {
		return err
	}
	controls, err := service.As(d, &policy.Actor{ID: CoreSite}).Controls(ctx)
	if err != nil {
		return err
	}
	reader, err := terms.reader(b.Enclave)
	if err != nil {
		return err
	}
	r, err := d.As(reader).Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	defer r.Close()
	if installed, err := r.Governance(); err != nil {
		return err
	} else if version := installed.Version; version.Hash != b.Ontology {
		return fault.New(fault.VersionSkew, "the package is not the one that dataset %q runs, version %d: apply it at the core first", d.Name(), version.Number)
	}
	core := coreState{spaceOf(d), wire.CoreControls{Stage: controls.Stage, Stages: controls.Stages, Suspension: controls.Suspension}, reader}
	err = cmp.Or(writeValues(sink, corePart, core), writeValues(sink, fatesPart, fates...), s.briefAnnotations(d, r, b.Enclave, sink))
	if err != nil || reader == nil || b.NoData {
		return err
	}
	source, err := recordSnapshot(ctx, d, r.Commit())
	if err != nil {
		return err
	}
	return cmp.Or(writeValues(sink, sourcePart, source), writeIncarnations(r, sink), writeData(ctx, sink, r.Snapshot()))
}

// A receipt tells an enclave that the core has one of its annotations, on an object that the enclave may not read.
type receipt struct {
	Entry string `json:"entry"`
	crdt.Version
}

// briefAnnotations writes the annotations of the objects that an enclave may read. Of its own others it gets the
// refusals, and receipts.
func (s *Service) briefAnnotations(d *dataset.Dataset, r *dataset.Reader, enclave string, sink PartSink) error {
	view, err := r.Objects()
	if err != nil {
		return err
	}
	var receipts []receipt
	readsNothing := s.config.Enclaves[enclave].ReadAs == nil
	err = s.writeAnnotations(d, sink, func(e *crdt.Entry) bool {
		if !readsNothing && isOfVisible(r, view, e) {
			return true
		} else if e.Site != enclave {
			return false
		}
		receipts = append(receipts, receipt{e.Digest(), e.Version()})
		// An enclave that reads nothing works on its own copies of the objects. Any other must not get a withdrawn note back.
		return e.Refusal != nil && (readsNothing || e.Text == "")
	})
	if err != nil {
		return err
	}
	return writeValues(sink, receiptsPart, receipts...)
}

func writeData(ctx context.Context, sink PartSink, data *graph.Snapshot) (err error) {
	part, err := sink(dataPart)
	if err != nil {
		return err
	}
	compressor, err := zstd.NewWriter(part, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, compressor.Close()) }()
	quads := rdfio.NewWriter(compressor, rdfio.NQuads, nil)
	for _, id := range writableGraphs(data) {
		for q := range data.Match(graph.Quad{G: id}) {
			if err := quads.Write(data.Decode(q)); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return quads.Close()
}
