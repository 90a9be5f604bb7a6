package commit

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// maxSampledTextBytes is where a literal in a sample is cut short.
const maxSampledTextBytes = 500

// Summary returns what the evaluation has done to the data so far, as far as its actor may see that.
func (e *Evaluation) Summary() (wire.Preview, error) {
	return Compute(e, "summary", nil, func() (wire.Preview, error) {
		after := e.Data.Snapshot()
		if e.Visible != nil {
			d, err := e.seenChanges()
			return previewOf(after, slices.Values(d.Removed), slices.Values(d.Added), len(d.Removed), len(d.Added)), err
		}
		added, removed := e.Data.Changes().Counts()
		if e.Load == nil {
			return previewOf(after, e.Data.Changes().Removed(), e.Data.Changes().Added(), removed, added), nil
		}
		// The edits may take back part of the load, so each quad is looked up on both sides.
		net := func(side func(*graph.Changes) iter.Seq[graph.Quad], isAdded bool, changes ...*graph.Changes) iter.Seq[graph.Quad] {
			return func(yield func(graph.Quad) bool) {
				for _, c := range changes {
					for q := range side(c) {
						if after.Has(q) == isAdded && e.Before.Has(q) != isAdded && !yield(q) {
							return
						}
					}
				}
			}
		}
		undone := added + removed - count(net((*graph.Changes).Added, true, e.Data.Changes())) - count(net((*graph.Changes).Removed, false, e.Data.Changes()))
		loadAdded, loadRemoved := e.Loaded.Counts()
		return previewOf(after, net((*graph.Changes).Removed, false, e.Changes()...), net((*graph.Changes).Added, true, e.Changes()...),
			loadRemoved+removed-undone, loadAdded+added-undone), nil
	})
}

func count(quads iter.Seq[graph.Quad]) (n int) {
	for range quads {
		n++
	}
	return n
}

func previewOf(terms *graph.Snapshot, removed, added iter.Seq[graph.Quad], removedCount, addedCount int) wire.Preview {
	if addedCount+removedCount == 0 {
		return wire.Preview{}
	}
	sample := &wire.Sample{Removed: sampleOf(terms, removed, false), Added: sampleOf(terms, added, true)}
	return wire.Preview{Added: addedCount, Removed: removedCount, Sample: sample}
}

// sampleOf prefers the quads that were asked for to those of the protected graphs, which only follow from them.
func sampleOf(terms *graph.Snapshot, quads iter.Seq[graph.Quad], added bool) (sample []wire.QuadChange) {
	var asked, following []graph.Quad
	isProtected := protectedIn(terms)
	for q := range quads {
		if !isProtected(q) {
			asked = append(asked, q)
		} else if len(following) < wire.SampleSize {
			following = append(following, q)
		}
		if len(asked) == wire.SampleSize {
			break
		}
	}
	for _, q := range append(asked, following...)[:min(len(asked)+len(following), wire.SampleSize)] {
		decoded := terms.Decode(q)
		if text := decoded.O.Value(); decoded.O.IsLiteral() && len(text) > maxSampledTextBytes {
			decoded.O = rdf.String(strings.ToValidUTF8(text[:maxSampledTextBytes], "") + "…")
		}
		sample = append(sample, wire.NewQuadChange(added, decoded))
	}
	// Changes come in no fixed order. Sorted, the old and the new values of a subject are easy to compare.
	slices.SortFunc(sample, func(a, b wire.QuadChange) int {
		return cmp.Or(cmp.Compare(a.Graph, b.Graph), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Predicate, b.Predicate), cmp.Compare(a.Object, b.Object))
	})
	return sample
}

func protectedIn(terms *graph.Snapshot) func(graph.Quad) bool {
	ontology, _ := terms.Lookup(OntologyGraph)
	inferred, _ := terms.Lookup(InferredGraph)
	return func(q graph.Quad) bool { return q.G != graph.DefaultGraph && (q.G == ontology || q.G == inferred) }
}

// withSummary adds to the refusal of a dry run what the change would have done. By then its confinement has been checked,
// so that shows no more than an accepted one would.
func (e *Evaluation) withSummary(refusal error) error {
	known, ok := errors.AsType[*fault.Error](refusal)
	if !ok || known.Code != fault.ShapeViolation {
		return refusal
	}
	preview, err := e.Summary()
	if err != nil {
		return err
	}
	return WithPreview(known, preview)
}

// WithPreview returns a refusal with "preview" among its details.
func WithPreview(refusal *fault.Error, preview wire.Preview) (err error) {
	details := map[string]json.RawMessage{}
	if len(refusal.Details) > 0 {
		if err := json.Unmarshal(refusal.Details, &details); err != nil {
			return err
		}
	}
	if details["preview"], err = json.Marshal(preview); err != nil {
		return err
	}
	extended := *refusal
	if extended.Details, err = json.Marshal(details); err != nil {
		return err
	}
	return &extended
}
