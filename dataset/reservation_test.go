package dataset

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// toggle adds a triple that is absent, and removes one that is there.
func toggle(txn *graph.Txn, q rdf.Quad) {
	if !txn.DeleteTerms(q) {
		txn.InsertTerms(q)
	}
}

// A move reserves a change for a holder, makes it at once, or ends a holder's reservation.
type move struct {
	kind, holder string
	change       rdf.Quad
	more         []rdf.Quad // toggled too
}

func (m move) toggle(txn *graph.Txn) {
	toggle(txn, m.change)
	for _, q := range m.more {
		toggle(txn, q)
	}
}

func (m move) make(tx *Tx) error {
	intent := Intent{Target: m.change.S, Make: func(txn *graph.Txn) error {
		m.toggle(txn)
		return nil
	}}
	switch m.kind {
	case "release":
		return tx.Release(m.holder)
	case "keep":
		intent.Holder, intent.Make = m.holder, nil
	}
	draft, err := tx.Draft(intent)
	if err != nil {
		return err
	} else if m.kind == "reserve" {
		return tx.Reserve(m.holder, draft)
	}
	if _, _, err := tx.Adopt(draft); err != nil || m.kind == "write" {
		return err
	}
	return tx.Release(m.holder)
}

// With a rule, even one that infers nothing, every write is checked against the reservations the long way.
func TestPromisesAreKeptAndTheShortCheckAgreesWithTheLong(t *testing.T) {
	t.Parallel()
	const shapes = `:S sh:targetSubjectsOf :p ; sh:property [ sh:path ( :p :q ) ; sh:maxCount 1 ] .
		:T sh:targetObjectsOf :q ; sh:property [ sh:path [ sh:inversePath :q ] ; sh:maxCount 2 ] .`
	const idleRule = `:R sh:targetClass :None ; sh:rule [ a sh:TripleRule ; sh:subject sh:this ; sh:predicate :r ; sh:object 1 ] .`
	short, long := newDataset(t), newDataset(t)
	apply(t, short, shapes)
	_, err := long.Apply(t.Context(), Apply{Write: tester, Package: pack(t, "rules: true", shapes+idleRule)})
	must(t, err)
	// While an actor has one slow write, all its others start outside the writer.
	outside := newDataset(t)
	_, err = outside.Apply(t.Context(), Apply{Write: tester, Package: pack(t, "rules: true", shapes+idleRule)})
	must(t, err)
	startSlowly(t, outside, "", `INSERT DATA { :never :committed true }`)

	random, outcomes := rand.New(rand.NewPCG(8, 1)), map[string]int{}
	node := func() rdf.Term { return iri(fmt.Sprint("n", random.IntN(9))) }
	var held []move
	for n := range 600 {
		m := move{kind: []string{"reserve", "write"}[random.IntN(2)], holder: fmt.Sprint(n)}
		m.change = rdf.Quad{S: node(), P: iri([]string{"p", "q"}[random.IntN(2)]), O: node()}
		if i := random.IntN(12); i < len(held) {
			m = held[i]
			held = slices.Delete(held, i, i+1)
			m.kind = []string{"keep", "release"}[random.IntN(2)]
		}
		got, want := short.Control(t.Context(), "", m.make), long.Control(t.Context(), "", m.make)
		if fmt.Sprint(got) != fmt.Sprint(want) || got != nil && (m.kind == "keep" || m.kind == "release") {
			t.Fatalf("move %d, %v: got %v, and the long way %v", n, m, got, want)
		}
		if slowly := outside.Control(t.Context(), "", m.make); fmt.Sprint(slowly) != fmt.Sprint(want) {
			t.Fatalf("move %d, %v: got %v outside the writer, and %v in it", n, m, slowly, want)
		}
		if got == nil && m.kind == "reserve" {
			held = append(held, m)
		}
		if got == nil {
			outcomes[m.kind]++
		} else if fault.Is(got, fault.Unavailable) {
			outcomes[m.kind+" held back"]++
		}
	}
	for _, outcome := range []string{"keep", "write", "write held back", "reserve held back"} {
		if outcomes[outcome] < 10 {
			t.Errorf("too few moves ended as %q: %v", outcome, outcomes)
		}
	}
}

const boxShapes = `:Box sh:targetClass :Box ; sh:property [ sh:path ( :holds :colour ) ; sh:maxCount 1 ] .
	:Item sh:targetClass :Item ; sh:property [ sh:path :colour ; sh:class :Colour ] .`

// boxesWithPromises returns a dataset in which items 0 to 3 are promised a colour each.
func boxesWithPromises(t *testing.T, settings string) *Dataset {
	t.Helper()
	d := newDataset(t)
	_, err := d.Apply(t.Context(), Apply{Write: tester, Package: pack(t, settings, boxShapes+":colour rdfs:domain :Item .")})
	must(t, err)
	for n := range 5 {
		update(t, d, fmt.Sprintf("INSERT DATA { :item%d a :Item . :colour%[1]d a :Colour }", n))
	}
	for n := range 4 {
		must(t, d.Control(t.Context(), "", paint("reserve", n).make))
	}
	return d
}

func paint(kind string, n int) move {
	return move{kind: kind, holder: fmt.Sprint(n), change: rdf.Quad{S: iri(fmt.Sprint("item", n)), P: iri("colour"), O: iri(fmt.Sprint("colour", n))}}
}

// wantPromisesToHold tries writes that bear on the promises for items 0 and 1.
func wantPromisesToHold(t *testing.T, d *Dataset) {
	t.Helper()
	for _, text := range []string{
		"INSERT DATA { :item0 :weight 1 }", "DELETE DATA { :colour1 a :Colour }", "INSERT DATA { :box a :Box ; :holds :item0 , :item1 }",
	} {
		_, err := tryUpdate(d, text)
		wantCode(t, err, fault.Unavailable)
	}
	update(t, d, "INSERT DATA { :box a :Box ; :holds :item0 . :colour1 :name 'red' }")
}

// spoilPromises fails whatever reads the promises for items 2 and 3.
func spoilPromises(tx *Tx) error {
	tx.e.Put("reservation/2", []byte("?"))
	tx.e.Put("reservation/3", []byte("?"))
	return nil
}

func TestOnlyTheReservationsThatAChangeTouchesAreRead(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", "rdfs: true"} {
		d := boxesWithPromises(t, settings)
		must(t, d.Control(t.Context(), "", spoilPromises))
		wantPromisesToHold(t, d)
		for _, m := range []move{paint("reserve", 4), paint("keep", 4), paint("keep", 0), paint("release", 1)} {
			must(t, d.Control(t.Context(), "", m.make))
		}
	}
}

func TestReservationsOfFormat1Hold(t *testing.T) {
	t.Parallel()
	d := boxesWithPromises(t, "rdfs: true")
	must(t, d.Control(t.Context(), "", func(tx *Tx) error {
		tx.e.Put("reservations", []byte(`{"nonce":7,"holders":["0","1","2","3"]}`))
		return tx.e.Records.Scan("reserv", func(record raftstore.Record) error {
			var promise struct {
				Holder string `json:"holder"`
				Target []byte `json:"target"`
				Patch  []byte `json:"patch"`
			}
			switch {
			case strings.HasPrefix(record.Key, "reserved/"):
				tx.e.Delete(record.Key)
			case strings.HasPrefix(record.Key, "reservation/"):
				must(t, json.Unmarshal(record.Value, &promise))
				return tx.e.PutJSON(record.Key, promise)
			}
			return nil
		})
	}))
	must(t, d.Control(t.Context(), "", paint("reserve", 4).make))
	wantPromisesToHold(t, d)
	must(t, d.Control(t.Context(), "", (*Tx).TidyReservations))
	must(t, d.Control(t.Context(), "", spoilPromises))
	wantPromisesToHold(t, d)
}

func TestALargeLoadIsCheckedAgainstAllReservations(t *testing.T) {
	t.Parallel()
	d := boxesWithPromises(t, "")
	_, err := d.Load(t.Context(), loadOf(filler("filler", bulk), trig(":box a :Box ; :holds :item0 , :item1 .")))
	wantCode(t, err, fault.Unavailable)
}
