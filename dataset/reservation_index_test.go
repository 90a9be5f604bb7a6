package dataset

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation"
)

// withoutIndex has a transaction take the reservations for those of format 1, and so check against all.
func withoutIndex(run func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		revision := tx.e.Records.Revise()
		revision.Set(raftstore.Record{Key: "reservations", Value: []byte(`{"nonce":1,"holders":["some"]}`)})
		tx.e.Records = revision.Records
		return run(tx)
	}
}

// A reservationModel makes random moves under random shapes and rules.
type reservationModel struct {
	*testing.T
	shacltest.Generator
	dataset  *Dataset
	infers   bool
	held     []move
	log      strings.Builder
	outcomes map[string]int
}

func (m *reservationModel) expand(template string) string {
	return "PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> PREFIX owl: <http://www.w3.org/2002/07/owl#> " + m.Expand(template)
}

func (m *reservationModel) quads(template string) (quads []rdf.Quad) {
	must(m, trig(m.expand(template))(func(q rdf.Quad) error {
		quads = append(quads, q.Clone())
		return nil
	}))
	return quads
}

// reset installs a new ontology on new data, and reports whether it can be evaluated.
func (m *reservationModel) reset() bool {
	for _, r := range m.held {
		must(m, m.dataset.Control(m.Context(), "", move{kind: "release", holder: r.holder}.make))
	}
	must(m, m.dataset.Control(m.Context(), "", (*Tx).TidyReservations))
	m.held = nil
	m.log.Reset()
	manifest, source := "", m.Expand(":S3 <target> ; <target> ; sh:path ( <path> <p> ) ; sh:maxCount <n> .")
	if m.IntN(3) > 0 || m.Advanced {
		source += m.Shapes()
	}
	if kind := m.IntN(4); kind > 0 {
		manifest = fmt.Sprintf("rules: true\nrdfs: %t", kind > 1)
		source += m.Expand(strings.Repeat("<rule>\n", (3-kind)*m.IntN(2)+m.IntN(2)) + strings.Repeat("<default>\n", m.IntN(3)/2))
	}
	m.infers = manifest != ""
	data := m.Expand(strings.Repeat("<quad> ", 10) + strings.Repeat("<schema> ", m.IntN(4)))
	if m.Advanced && m.infers {
		manifest, data = manifest+"\nowl: true", data+m.Expand("<axiom> <axiom>")
	}
	fmt.Fprintln(&m.log, manifest, source, data)
	apply(m.T, m.dataset, "")
	update(m, m.dataset, "CLEAR DEFAULT; CLEAR SILENT GRAPH :g")
	_, err := m.dataset.Load(m.Context(), loadOf(trig(m.expand("")+data)))
	must(m, err)
	_, err = m.dataset.Apply(m.Context(), Apply{Write: tester, Package: pack(m.T, manifest, m.expand("")+source), AcceptExisting: true})
	return err == nil
}

// propose returns a move that adds a quad or removes one of the present. Few are on reserved objects.
func (m *reservationModel) propose(kind string, present []rdf.Quad) move {
	for {
		next := move{kind: kind, holder: fmt.Sprint(m.Uint32())}
		next.change = m.quads([]string{"<quad>", "<quad>", "<node> <p> <node> .", "<schema>", "<node> <written> <node> ."}[m.IntN(5)])[0]
		if m.IntN(3) == 0 && len(present) > 0 {
			next.change = present[m.IntN(len(present))]
		}
		if m.IntN(4) == 0 {
			next.more = m.quads("<quad>")
		}
		if m.IntN(10) == 0 || !slices.ContainsFunc(m.held, func(r move) bool { return r.change.S == next.change.S }) {
			return next
		}
	}
}

// moves returns some moves to try on the present state.
func (m *reservationModel) moves() (moves []move) {
	if i := m.IntN(12); i < len(m.held) {
		ending := m.held[i]
		m.held, ending.kind = slices.Delete(m.held, i, i+1), []string{"keep", "keep", "release"}[m.IntN(3)]
		return []move{ending}
	}
	present := slices.DeleteFunc(slices.Collect(maps.Keys(contentAt(m, m.dataset, At{}))), func(q rdf.Quad) bool { return Protected(q.G) })
	slices.SortFunc(present, func(a, b rdf.Quad) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	kind := "write"
	if m.IntN(4) >= len(m.held)-1 {
		kind = "reserve"
	}
	for range 10 {
		moves = append(moves, m.propose(kind, present))
	}
	return moves
}

// entailed returns what some moves change on a state, with inference, and the state that they leave.
func (m *reservationModel) entailed(tx *Tx, state *graph.Snapshot, moves ...move) (quadSet, *graph.Snapshot, error) {
	txn, changed := state.Begin(), quadSet{}
	for _, r := range moves {
		r.toggle(txn)
	}
	err := tx.e.Schema.Infer(tx.Context(), txn, state, txn.Changes())
	for q := range validation.Changed(txn.Changes()) {
		changed[txn.Snapshot().Decode(q)] = true
	}
	return changed, txn.Snapshot(), err
}

// inferApart reports whether, after some writes, the promises together infer just what each does alone.
// What is inferred only from several is outside the guarantee.
func (m *reservationModel) inferApart(writes ...move) (apart bool) {
	_ = m.dataset.Inspect(m.Context(), func(tx *Tx) error {
		_, state, err := m.entailed(tx, tx.Snapshot(), writes...)
		if err != nil {
			return err
		}
		sum, size := quadSet{}, 0
		for _, r := range m.held {
			alone, _, err := m.entailed(tx, state, r)
			if err != nil {
				return err
			}
			maps.Copy(sum, alone)
			size += len(alone)
		}
		together, _, err := m.entailed(tx, state, m.held...)
		apart = err == nil && size == len(sum) && maps.Equal(sum, together)
		return nil
	})
	return apart
}

// checkIndex compares what each promise is indexed by with what it would now change.
func (m *reservationModel) checkIndex(tx *Tx) error {
	for _, r := range m.held {
		var stored struct{ Entailed []byte }
		record, err := tx.e.Records.Get("reservation/" + r.holder)
		must(m, err)
		must(m, json.Unmarshal(record, &stored))
		indexed := quadSet{}
		must(m, graph.ReadPatch(stored.Entailed, func(_ bool, q rdf.Quad) error {
			indexed[q] = true
			return nil
		}))
		if want, _, err := m.entailed(tx, tx.Snapshot(), r); err == nil && tx.e.Schema.Infers() && !maps.Equal(indexed, want) {
			m.Fatalf("%v is indexed by %v, and changes %v, after\n%s", r, indexed, want, &m.log)
		}
	}
	return nil
}

var holderInMessage = regexp.MustCompile(` while request.*`)

func verdict(err error) string {
	if err == nil || fault.Is(err, fault.Unavailable) {
		return holderInMessage.ReplaceAllString(fmt.Sprint(err), "")
	}
	return "refused"
}

// accepts reports whether a move is accepted, and fails unless that is so without the index too.
func (m *reservationModel) accepts(next move) bool {
	got, want := m.dataset.Inspect(m.Context(), next.make), m.dataset.Inspect(m.Context(), withoutIndex(next.make))
	switch {
	case verdict(got) != verdict(want) && m.inferApart(next):
		m.Fatalf("%v: got %v, and without the index %v, after\n%s", next, got, want, &m.log)
	case next.kind == "keep" && got != nil:
		m.Fatalf("%v: the promise was broken: %v, after\n%s", next, got, &m.log)
	}
	m.outcomes[fmt.Sprint(m.infers, " ", verdict(got))]++
	return got == nil && want == nil
}

func (m *reservationModel) play() {
	for round := 0; round < 12 && m.inferApart(); round++ {
		accepted := slices.DeleteFunc(m.moves(), func(next move) bool { return !m.accepts(next) })
		if len(accepted) == 0 {
			continue
		}
		next := accepted[0]
		fmt.Fprintln(&m.log, next)
		must(m, m.dataset.Control(m.Context(), "", next.make))
		if next.kind == "reserve" {
			m.held = append(m.held, next)
		}
		must(m, m.dataset.Inspect(m.Context(), m.checkIndex))
	}
}

func TestTheIndexOfReservationsChangesNoVerdict(t *testing.T) {
	if testing.Short() {
		t.Skip("a long comparison with a model")
	}
	t.Parallel()
	m := &reservationModel{T: t, dataset: newDataset(t), outcomes: map[string]int{}}
	basic := *shacltest.Seeds / 16
	for seed := range basic + basic/6 {
		m.Generator = shacltest.Generator{Rand: rand.New(rand.NewPCG(seed, 7)), Advanced: seed >= basic}
		if m.reset() {
			m.play()
		}
	}
	t.Log(m.outcomes)
	const verdicts = 6 // acceptance, refusal, and the four reasons to hold a move back
	if len(m.outcomes) < 2*verdicts {
		t.Errorf("some verdict was not reached both with inference and without: %v", m.outcomes)
	}
}
