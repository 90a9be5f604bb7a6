package api

import (
	"context"
	"net/http"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// getData reads a graph or the whole dataset.
func getData(c *call) error {
	t, err := targetOf(c)
	if err != nil {
		return err
	}
	reader, err := openReader(c)
	if err != nil {
		return err
	}
	defer reader.Close()
	reader.Snapshot().Recheck() // An export is kept, so it relies on no earlier check.
	if !t.exists(reader.Snapshot()) {
		return t.notFound()
	}
	chosen, err := c.negotiate(t.offers(reader.Snapshot()))
	if err != nil {
		return err
	}
	if answered, err := answerFromHeaders(c, reader.Commit().ID, chosen); answered || err != nil {
		return err
	}
	prefixes, err := reader.Prefixes()
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, chosen, func(w *reply) error {
		return export(c.ctx(), reader.Snapshot(), t, rdfio.NewWriter(w, rdfio.Format(chosen.format), prefixes))
	})
}

// answerFromHeaders tags a read, and answers it if it needs no body.
func answerFromHeaders(c *call, commit string, chosen *offer) (answered bool, _ error) {
	r, header := c.Request(), c.Response().Header()
	if match := r.Header["If-Match"]; match != nil && !listsCommit(match, commit) {
		return false, preconditionFailed("If-Match failed: the dataset is at commit %s", commit)
	}
	variant := chosen.format
	if acceptsGzip(r.Header) {
		variant += "+gzip"
	}
	tag := entityTag(commit, variant)
	header.Set("Etag", tag)
	header["Vary"] = varyHeader
	switch {
	case listsTag(r.Header["If-None-Match"], func(listed string) bool { return listed == tag }):
		return true, c.NoContent(http.StatusNotModified)
	case r.Method == http.MethodHead:
		header["Content-Type"] = chosen.contentType
		return true, c.NoContent(http.StatusOK)
	}
	return false, nil
}

// export writes a graph as triples, or the dataset as quads.
func export(ctx context.Context, s *graph.Snapshot, t target, w *rdfio.Writer) error {
	id, _ := t.find(s)
	if err := exportGraph(ctx, s, id, rdf.Term{}, w); err != nil {
		return err
	}
	for id, name := range t.namedGraphs(s) {
		if err := exportGraph(ctx, s, id, name, w); err != nil {
			return err
		}
	}
	return w.Close()
}

func exportGraph(ctx context.Context, s *graph.Snapshot, id graph.ID, as rdf.Term, w *rdfio.Writer) error {
	var subject, predicate, object decoded
	for q := range s.Match(graph.Quad{G: id}) {
		if err := w.Write(rdf.Quad{S: subject.term(s, q.S), P: predicate.term(s, q.P), O: object.term(s, q.O), G: as}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// decoded is the last term in one position of a run of quads.
type decoded struct {
	id  graph.ID
	key []byte
}

func (d *decoded) term(s *graph.Snapshot, id graph.ID) rdf.Term {
	if id != d.id {
		d.id, d.key = id, s.AppendKey(d.key[:0], id)
	}
	return rdf.Borrow(d.key)
}
