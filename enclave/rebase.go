package enclave

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// A rebase puts an enclave's data and log on a new bundle. With a snapshot, the data becomes the
// snapshot plus the changes that await the core. Without one, refused changes are taken back.
type rebase struct {
	bundle *bundle.Folder
	source *snapshotSource // nil without a snapshot
	fates  map[string]*Fate
	answer Installed
}

func newRebase(f *bundle.Folder) (*rebase, error) {
	r := &rebase{bundle: f, fates: map[string]*Fate{}}
	err := readLines(f, sourcePart, func(from *snapshotSource) error {
		r.source = from
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r, readLines(f, fatesPart, func(fate *Fate) error {
		r.fates[fate.ID] = fate
		return nil
	})
}

func (r *rebase) rewrite(tx *dataset.Tx, data *graph.Txn) error {
	f := r.bundle
	next := installation{Bundle: Bundle{Serial: f.Serial, Created: f.Created, Digest: f.Digest, Key: f.Key, Ontology: f.Ontology, Policy: f.Policy}}
	r.answer = Installed{Bundle: next.Bundle}
	current, err := load[installation](tx.Get, installationKey)
	if err != nil {
		return err
	}
	if err := current.checkSuccessor(f.Verified); err != nil {
		return err
	}
	if current != nil {
		next.Source, r.answer.Repeated = current.Source, current.Digest == f.Digest
	}
	if r.source != nil {
		next.Source = *r.source
	}
	if !r.answer.Repeated {
		if err := r.rebaseLog(tx, data); err != nil {
			return err
		}
	}
	return store(tx, installationKey, next)
}

func (r *rebase) rebaseLog(tx *dataset.Tx, data *graph.Txn) error {
	governance, err := tx.Governance()
	if err != nil {
		return err
	}
	log, err := loadAll[logEntry](tx, logKeys)
	if err != nil {
		return err
	}
	for _, e := range log {
		tx.Put(e.key(), nil)
		for id := range e.Follows {
			tx.Put(headKey(id), nil)
		}
	}
	log, dropped := r.applyFates(log)
	if r.source == nil {
		err = undo(data, governance.Types, dropped)
	} else {
		err = r.redo(tx, data, governance.Types, log)
	}
	if err != nil {
		return err
	}
	return writeLog(tx, log)
}

// applyFates gives the log's entries their fates. It returns what stays in it, and the entries whose changes must go:
// the refused, and those that follow one, which the core will refuse when it hears of them.
func (r *rebase) applyFates(log []*logEntry) (remaining, dropped []*logEntry) {
	undone := map[string]bool{}
	for _, e := range log {
		if e.is(Refused) { // it stayed only to be shown
			continue
		}
		known := e.is(Accepted)
		if fate := r.fates[e.ID]; fate != nil {
			e.Fate = fate
		}
		mustUndo := e.is(Refused)
		for _, previous := range e.Follows {
			mustUndo = mustUndo || undone[previous]
		}
		switch {
		case e.Undone:
		case mustUndo:
			e.Undone, dropped = true, append(dropped, e)
		case !e.is(Accepted):
			r.answer.Kept++
		case !known:
			r.answer.Accepted++
		}
		undone[e.ID] = e.Undone
		if inSnapshot := e.is(Accepted) && r.source != nil; !inSnapshot {
			remaining = append(remaining, e)
		}
	}
	r.answer.Dropped = len(dropped)
	return remaining, dropped
}

func writeLog(tx *dataset.Tx, log []*logEntry) error {
	for _, e := range log {
		if err := store(tx, e.key(), e); err != nil {
			return err
		}
		for id := range e.Follows {
			if !e.Undone {
				tx.Put(headKey(id), []byte(e.ID))
			}
		}
	}
	return nil
}

// undo takes changes back, latest first. No change that stays rests on them.
func undo(data *graph.Txn, types *objects.Schema, dropped []*logEntry) error {
	for _, e := range slices.Backward(dropped) {
		if _, err := cmp.Or(e.Redone, &e.Change).inverse().apply(data, types); err != nil {
			return err
		}
	}
	return nil
}

func (r *rebase) redo(tx *dataset.Tx, data *graph.Txn, types *objects.Schema, log []*logEntry) error {
	if err := r.loadSnapshot(tx, data); err != nil {
		return err
	}
	if err := adoptIncarnations(tx, r.bundle); err != nil {
		return err
	}
	for _, e := range log {
		e.Redone = new(change)
		target, err := types.Node(e.Object)
		if e.Undone || err != nil || (objects.View{Schema: types, Data: data.Snapshot()}).TypeOf(target) == nil {
			continue // An object that the core withdrew must not come back in part.
		}
		if *e.Redone, err = e.Change.apply(data, types); err != nil {
			return err
		}
	}
	return nil
}

// loadSnapshot replaces the data by changing only what differs. Blank nodes keep the core's labels, so
// an object that did not change keeps its version.
func (r *rebase) loadSnapshot(tx *dataset.Tx, data *graph.Txn) error {
	snapshot, err := rdfio.OpenAs(r.bundle.Part(dataPart), rdfio.NQuads, rdfio.Options{Name: dataPart})
	if err != nil {
		return err
	}
	defer snapshot.Close()
	old := data.Snapshot()
	missing := make(map[graph.Quad]struct{}, old.Len())
	for _, id := range writableGraphs(old) {
		for q := range old.Match(graph.Quad{G: id}) {
			missing[q] = struct{}{}
		}
	}
	err = snapshot.Each(func(terms rdf.Quad) error {
		if dataset.Protected(terms.G) {
			return nil
		}
		q := graph.Quad{S: data.Intern(terms.S), P: data.Intern(terms.P), O: data.Intern(terms.O), G: data.Intern(terms.G)}
		if _, held := missing[q]; held {
			delete(missing, q)
		} else {
			data.Insert(q)
		}
		return tx.Context().Err()
	})
	if err != nil {
		return err
	}
	for q := range missing {
		data.Delete(q)
	}
	return nil
}

// writableGraphs returns the graphs that do not follow from the ontology.
func writableGraphs(data *graph.Snapshot) []graph.ID {
	graphs := []graph.ID{graph.DefaultGraph}
	for id := range data.Graphs() {
		if !dataset.Protected(data.Term(id)) {
			graphs = append(graphs, id)
		}
	}
	return graphs
}
