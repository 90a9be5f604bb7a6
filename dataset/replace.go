package dataset

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/blanklabel"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

const (
	// matchedQuadBytes is about what matching takes for a quad, beside its terms.
	matchedQuadBytes = 256
	// defaultMatchBytes bounds the matching of a load that has no limit of its own.
	defaultMatchBytes = 1 << 30
)

// A blankMatcher stands before a load that replaces graphs. It holds back the quads with blank nodes, and then gives
// each node the label of the stored one that has the same content and place. What has not changed is thus not removed
// and added again. If they are too many to hold, the nodes stay new ones, which replaces the graphs just as well.
type blankMatcher struct {
	load   *graph.Load
	asked  *Load
	access Access

	held    *rdfio.Collector // nil once it has given up
	bytes   int64
	counted int
}

func (d *Dataset) newBlankMatcher(load *graph.Load, asked *Load) *blankMatcher {
	m := &blankMatcher{load: load, asked: asked, access: d.As(asked.As)}
	if asked.ReplaceLoaded || len(asked.Replace) > 0 {
		m.held = new(rdfio.Collector)
	}
	return m
}

func mayHaveBlank(s, o, g rdf.Kind) bool {
	return s == rdf.KindBlank || o == rdf.KindBlank || o == rdf.KindTriple || g == rdf.KindBlank
}

// Add takes a quad whose blank nodes have new labels.
func (m *blankMatcher) Add(q rdf.Quad) error {
	if m.held == nil || !mayHaveBlank(q.S.Kind(), q.O.Kind(), q.G.Kind()) {
		return m.load.Add(q)
	}
	if err := m.held.Add(q); err != nil || m.fits(q) {
		return err
	}
	return m.release(m.held.Quads(), rdf.Term.Value)
}

// fits counts a quad's memory, and reports whether there is room for it.
func (m *blankMatcher) fits(q rdf.Quad) bool {
	const quadsPerClaim = 4096
	m.bytes += int64(matchedQuadBytes + len(q.S.Key()) + len(q.O.Key()))
	m.counted++
	return m.bytes <= cmp.Or(m.asked.LoadMemory/2, defaultMatchBytes) &&
		(m.counted%quadsPerClaim != 0 || m.asked.claim(m.load.PeakBytes(0)+m.bytes) == nil)
}

func (m *blankMatcher) release(quads []rdf.Quad, label func(rdf.Term) string) error {
	m.held = nil
	for _, q := range quads {
		if err := m.load.Add(blanklabel.RenameIn(q, label)); err != nil {
			return err
		}
	}
	return nil
}

// finish adds the quads that were held back. Only the nodes that the load's actor can see are matched.
func (m *blankMatcher) finish(ctx context.Context) error {
	if m.held == nil || m.counted == 0 {
		return nil
	}
	loaded := withoutRepeats(m.held.Quads())
	stored, err := withLatest(WithFreshness(ctx, Freshness{Local: true}), m.access, func(r *Reader) ([]rdf.Quad, error) {
		return m.storedQuads(ctx, r.snapshot, m.replacedGraphs(r.snapshot, loaded))
	})
	if err != nil {
		return err
	} else if len(stored) == 0 {
		return m.release(loaded, rdf.Term.Value)
	}
	storedLabels, contentOfStored := map[string]string{}, blanklabel.Of(withoutRepeats(stored))
	for _, q := range stored {
		for _, term := range [...]rdf.Term{q.S, q.O, q.G} {
			blanklabel.Each(term, func(blank rdf.Term) { storedLabels[contentOfStored(blank)] = blank.Value() })
		}
	}
	if err := schedule.Yield(ctx); err != nil {
		return err
	}
	content := blanklabel.Of(loaded)
	return m.release(loaded, func(blank rdf.Term) string { return cmp.Or(storedLabels[content(blank)], blank.Value()) })
}

// replacedGraphs returns those of the replaced graphs in which loaded blank nodes may have their like.
func (m *blankMatcher) replacedGraphs(data *graph.Snapshot, loaded []rdf.Quad) (ids []graph.ID) {
	seen, hasBlankName := map[rdf.Term]bool{}, false
	for _, q := range loaded {
		if seen[q.G] || !m.asked.ReplaceLoaded && !slices.Contains(m.asked.Replace, q.G) {
			continue
		}
		seen[q.G], hasBlankName = true, hasBlankName || q.G.IsBlank()
		if id, known := commit.LookUpGraph(data, q.G); known {
			ids = append(ids, id)
		}
	}
	if hasBlankName {
		for id := range data.Graphs() {
			if id.Kind() == rdf.KindBlank {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// storedQuads returns the quads of some graphs that have blank nodes, or none if they are too many.
func (m *blankMatcher) storedQuads(ctx context.Context, data *graph.Snapshot, graphs []graph.ID) (quads []rdf.Quad, _ error) {
	const quadsPerYield = 1 << 14
	read := 0
	for _, id := range graphs {
		for q := range data.Match(graph.Quad{G: id}) {
			if read++; read%quadsPerYield == 0 && schedule.Yield(ctx) != nil {
				return nil, ctx.Err()
			}
			if !mayHaveBlank(q.S.Kind(), q.O.Kind(), q.G.Kind()) {
				continue
			}
			if quads = append(quads, data.Decode(q)); !m.fits(quads[len(quads)-1]) {
				return nil, nil
			}
		}
	}
	return quads, nil
}

// withoutRepeats also sorts the quads. New labels sort as those of their earlier load did, so nodes that look alike are
// paired as they were written.
func withoutRepeats(quads []rdf.Quad) []rdf.Quad {
	slices.SortFunc(quads, func(a, b rdf.Quad) int {
		if a.S != b.S {
			return strings.Compare(a.S.Key(), b.S.Key())
		}
		return cmp.Or(strings.Compare(a.P.Key(), b.P.Key()), strings.Compare(a.O.Key(), b.O.Key()), strings.Compare(a.G.Key(), b.G.Key()))
	})
	return slices.Compact(quads)
}
