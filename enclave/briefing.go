package enclave

import (
	"context"
	"errors"

	"github.com/klauspost/compress/zstd"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// Brief writes the fates of an enclave's actions, and the annotations and data that it may read.
func (s *Service) Brief(ctx context.Context, d *dataset.Dataset, service *actions.Service, b Briefing, sink PartSink) error {
	terms, err := s.termsWith(b.Enclave, d)
	if err != nil {
		return err
	}
	// The fates are read first: an enclave forgets an accepted change, so the snapshot must hold it.
	fates, err := readFates(ctx, d, service, b.Enclave)
	if err != nil {
		return err
	}
	r, err := terms.read(ctx, d, b.Enclave)
	if err != nil {
		return err
	}
	defer r.Close()
	view, err := r.Objects()
	if err != nil {
		return err
	}
	if installed, err := r.Governance(); err != nil {
		return err
	} else if version := installed.Version; version.Hash != b.Ontology {
		return fault.New(fault.VersionSkew, "the package is not the one that dataset %q runs, version %d: apply it at the core first", d.Name(), version.Number)
	}
	if err := writeValues(sink, fatesPart, fates...); err != nil || terms.ReadAs == nil {
		return err
	}
	if err := s.writeAnnotations(d, sink, func(e *crdt.Entry) bool { return isOfVisible(r, view, e) }); err != nil || b.NoData {
		return err
	}
	if err := writeValues(sink, sourcePart, snapshotSource{spaceOf(d), r.Commit().Number}); err != nil {
		return err
	}
	if err := writeIncarnations(r, sink); err != nil {
		return err
	}
	return writeData(ctx, sink, r.Snapshot())
}

// read opens the dataset as the enclave's bundles show it.
func (t *Terms) read(ctx context.Context, d *dataset.Dataset, enclave string) (*dataset.Reader, error) {
	var identity Identity
	if t.ReadAs != nil {
		identity = *t.ReadAs
	}
	actor, err := identity.actor("enclave:" + enclave)
	if err != nil {
		return nil, err
	}
	return d.As(actor).Read(ctx, dataset.At{})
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
