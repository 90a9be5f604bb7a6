package objects

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// AnyVersion is the version of an edit that asks only that the object exist.
const AnyVersion uint64 = math.MaxUint64

// Edited is the outcome of an edit.
type Edited struct {
	Node    rdf.Term
	Type    *Type // the object's own, which may be a subtype of the edit's
	Existed bool
}

// An editor changes one node. Its reader sees the state before the edit.
type editor struct {
	*reader
	txn       *graph.Txn
	protected func(rdf.Term) bool
	node      graph.ID
}

// Apply makes an edit's changes. New triples go to the default graph, and old ones leave every graph
// that is not protected. After an error the transaction must be dropped.
func (s *Schema) Apply(txn *graph.Txn, edit Edit, protected func(graph rdf.Term) bool) (Edited, error) {
	t, err := s.Type(edit.Type)
	if err != nil {
		return Edited{}, err
	}
	e := editor{reader: View{Schema: s, Data: txn.Snapshot()}.newReader(), txn: txn, protected: protected}
	defer e.close()
	found, err := e.find(t, edit.ID)
	edited := Edited{Node: found.term, Existed: err == nil}
	replaces := edit.Op == Put || edit.Op == ""
	switch {
	case !replaces && edit.Op != Patch && edit.Op != Delete:
		return edited, invalid("the op must be put, patch or delete, not %s", quote(string(edit.Op)))
	case edit.Op == Delete && len(edit.Properties)+len(edit.Links) > 0:
		return edited, invalid("a delete takes no properties or links")
	case replaces && fault.Is(err, fault.NotFound) && found.term.IsIRI():
		found.t, found.id = t, txn.Intern(found.term)
		txn.InsertTerms(rdf.Quad{S: found.term, P: vocab.RDFType, O: t.Class})
	case err != nil:
		return edited, err
	}
	e.node, edited.Type = found.id, found.t
	if edit.Op == Delete {
		return edited, e.delete(edit.ID)
	}
	given, err := found.t.givenFields(edit)
	if err != nil {
		return edited, err
	}
	if replaces && edited.Existed {
		for _, declared := range t.Fields() {
			if f := found.t.fields().byEdge[edge{predicate: declared.Predicate}]; f != nil && !declared.Inverse && given[f] == nil {
				given[f] = json.RawMessage("null")
			}
		}
	}
	for _, f := range slices.SortedFunc(maps.Keys(given), func(a, b *Field) int { return a.rank - b.rank }) {
		if !slices.Contains(edit.Truncated, f.Name) {
			if err := e.set(f, given[f]); err != nil {
				return edited, err
			}
		}
	}
	return edited, nil
}

func (t *Type) givenFields(edit Edit) (map[*Field]json.RawMessage, error) {
	given := map[*Field]json.RawMessage{}
	for _, members := range [...]map[string]json.RawMessage{edit.Properties, edit.Links} {
		for _, name := range slices.Sorted(maps.Keys(members)) {
			f, err := t.Field(name)
			if err != nil {
				return nil, err
			}
			if _, repeated := given[f]; repeated {
				return nil, invalid("%s is given twice", f.Name)
			}
			given[f] = members[name]
		}
	}
	return given, nil
}

// quads returns the matches of a pattern in the graphs that can be written.
func (e *editor) quads(pattern graph.Quad) []graph.Quad {
	return matches(e.Data, pattern, e.isWritable)
}

func (e *editor) isWritable(q graph.Quad) bool {
	return q.G == graph.DefaultGraph || e.protected == nil || !e.protected(e.borrow(q.G))
}

// matches returns the quads of any graph that match a triple pattern and pass a test.
func matches(data *graph.Snapshot, pattern graph.Quad, test func(graph.Quad) bool) (quads []graph.Quad) {
	for _, pattern.G = range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		for q := range data.Match(pattern) {
			if test(q) {
				quads = append(quads, q)
			}
		}
	}
	return quads
}

// set gives a field its values. A stored value that reads the same as a given one stays as it is, with
// its datatype, its lexical form and its graph.
func (e *editor) set(f *Field, value json.RawMessage) error {
	wanted := map[string]rdf.Term{}
	if kindOf(value) != 'n' {
		for _, element := range f.split(value) {
			t, err := e.term(f, element)
			if err != nil {
				return err
			}
			wanted[f.identity(t)] = t
		}
	}
	predicate, stale := e.txn.Intern(f.Predicate), map[graph.ID]bool{}
	missing := maps.Clone(wanted)
	for q := range e.Data.Match(f.quad(e.node, predicate, graph.None)) {
		identity := f.identity(e.borrow(f.valueOf(q)))
		delete(missing, identity)
		_, kept := wanted[identity]
		stale[f.valueOf(q)] = !kept
	}
	if f.Inverse {
		// The triples are the other objects', whose versions a write to this one does not check.
		if len(missing) > 0 || len(wanted) == 0 && len(stale) > 0 {
			return invalid("%s is an inverse link: set it on the other object, in the same batch", f.Name)
		}
		return nil
	}
	for _, q := range e.quads(graph.Quad{S: e.node, P: predicate}) {
		if stale[q.O] {
			e.txn.Delete(q)
		}
	}
	for _, identity := range slices.Sorted(maps.Keys(missing)) {
		e.txn.Insert(graph.Quad{S: e.node, P: predicate, O: e.txn.Intern(missing[identity])})
	}
	return nil
}

// term is Term, with a link's bare ID read as it is for the object itself.
func (e *editor) term(f *Field, value json.RawMessage) (rdf.Term, error) {
	t, err := f.Term(value)
	if err != nil || !f.Link || len(f.Targets) != 1 {
		return t, err
	}
	if found, _ := e.find(f.Targets[0], e.Schema.ID(t)); found.t != nil {
		return found.term, nil
	}
	return t, nil
}

// identity is the same for the terms that a client cannot tell apart: JSON parsers read 340.00 as 340.
func (f *Field) identity(t rdf.Term) string {
	if !t.IsLiteral() {
		return t.Key()
	}
	text, _ := f.appendLiteral(nil, t, math.MaxInt)
	if number, _, err := apd.NewFromString(string(text)); err == nil {
		number.Reduce(number)
		return "#" + number.String()
	}
	return string(text)
}

func (e *editor) delete(id string) error {
	if len(e.quads(graph.Quad{S: e.node})) == 0 {
		return fault.New(fault.Forbidden, "%s cannot be deleted: it follows from the installed ontology", quote(id))
	}
	DeleteLinksTo(e.txn, e.node, e.isWritable)
	DeleteDescription(e.txn, e.node, e.isWritable)
	return nil
}

// DeleteLinksTo removes those of the quads that lead to a node which pass a test.
func DeleteLinksTo(txn *graph.Txn, node graph.ID, removable func(graph.Quad) bool) {
	for _, q := range matches(txn.Snapshot(), graph.Quad{O: node}, removable) {
		txn.Delete(q)
	}
}

// DeleteDescription removes those of the quads about a node that pass a test. It does the same for
// the blank nodes that only these led to, as nothing could reach them any more.
func DeleteDescription(txn *graph.Txn, node graph.ID, removable func(graph.Quad) bool) {
	data := txn.Snapshot()
	for pending := []graph.ID{node}; len(pending) > 0; pending = pending[1:] {
		for _, q := range matches(data, graph.Quad{S: pending[0]}, removable) {
			if txn.Delete(q) && q.O.Kind() == rdf.KindBlank && !txn.Snapshot().Has(graph.Quad{O: q.O, G: graph.UnionGraph}) {
				pending = append(pending, q.O)
			}
		}
	}
}
