package contracts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// maxEffectTriples bounds a change that a person may have to approve.
const maxEffectTriples = 10_000

// An operation is a DELETE/INSERT whose pattern is prepared as a query.
type operation struct {
	*algebra.Modify
	label   string // distinguishes its blank nodes from those of the contract's other operations
	where   *query
	columns []algebra.Var
	slots   []int // by variable: its place in the bindings, or -1
}

func (c *compiler) mainEffects() (err error) {
	c.effects, err = c.operations("effects", c.doc.Effects)
	return err
}

func (c *compiler) resultEffects() (err error) {
	c.onResult, err = c.operations("onResult", c.doc.OnResult)
	return err
}

func (c *compiler) operations(key, text string) (all []operation, err error) {
	update, err := syntax.ParseUpdate(text, c.syntax)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	for i, parsed := range update.Operations {
		modify, ok := parsed.(*algebra.Modify)
		if !ok || modify.Using != nil || !modify.With.IsZero() {
			return nil, fmt.Errorf("%s: only DELETE and INSERT with a WHERE are allowed, without WITH or USING", key)
		}
		o := operation{Modify: modify, label: fmt.Sprint(key, i)}
		if err := c.operation(&o, text, i); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		all = append(all, o)
	}
	return all, nil
}

func (c *compiler) operation(o *operation, text string, place int) (err error) {
	if contains(o.Where, func(algebra.Pattern) bool { return false }, isUnrepeatable) {
		return errors.New("what is approved must be what is done, so use $now and $request in place of clocks and random values")
	}
	for _, q := range slices.Concat(o.Delete, o.Insert) {
		if q.G.Kind != algebra.KindNone || !q.P.IsTerm() {
			return errors.New("a template may have neither GRAPH nor a variable predicate")
		}
		if !slices.ContainsFunc(c.modifies, func(p permission) bool { return p.predicate == q.P.Term }) {
			return fmt.Errorf("it changes %s, which is not listed under modifies", c.schema.ID(q.P.Term))
		}
		o.columns = appendVars(o.columns, q.S, q.O)
		c.changesUseRequest = c.changesUseRequest || mayBeNewBlank(q.S) || mayBeNewBlank(q.O)
	}
	c.changesUseRequest = c.changesUseRequest || c.namesRequest(o.Vars)
	for _, v := range o.Vars {
		o.slots = append(o.slots, slices.Index(c.names, v.Name))
	}
	if err := c.checkWhere(text, o.Vars, o.Where); err != nil {
		return err
	}
	options, columns := c.syntax, o.columns
	o.where, err = c.prepare(whereOf(o.Modify, columns), func() (*algebra.Query, error) {
		update, err := syntax.ParseUpdate(text, options)
		if err != nil {
			return nil, err
		}
		modify, _ := update.Operations[place].(*algebra.Modify) // as it was the first time
		return whereOf(modify, columns), nil
	})
	return err
}

func whereOf(modify *algebra.Modify, columns []algebra.Var) *algebra.Query {
	return &algebra.Query{
		Prologue: algebra.Prologue{Base: modify.Base}, Vars: modify.Vars, Projection: columns,
		Pattern: &algebra.Project{Input: modify.Where, Vars: columns},
	}
}

// mayBeNewBlank reports whether a template's node may hold a blank node, which is named after the request.
func mayBeNewBlank(node algebra.Node) bool {
	return node.Kind == algebra.KindTriple || node.IsTerm() && node.Term.IsBlank()
}

func isUnrepeatable(e algebra.Expr) bool {
	call, ok := e.(*algebra.Call)
	return ok && (call.Func.IsVolatile() || call.Func == algebra.FuncNow)
}

// ApplyEffects makes the contract's changes to the graphs that are not protected. After an error the
// transaction must be dropped.
func (c *Contract) ApplyEffects(ctx context.Context, txn *graph.Txn, b Bindings, protected func(rdf.Term) bool) error {
	matched, err := c.apply(ctx, c.effects, newEditor(txn, protected), b)
	if err == nil && !matched && len(c.effects) > 0 {
		err = &noMatch{}
	}
	return asPrecondition(err, "effects", "the facts that "+c.Name+" would change are not there")
}

// RecordsResult reports whether the contract has changes for [Contract.ApplyResult] to make.
func (c *Contract) RecordsResult() bool { return len(c.onResult) > 0 }

// ApplyResult is [Contract.ApplyEffects] for the changes that record the result of the calls.
func (c *Contract) ApplyResult(ctx context.Context, txn *graph.Txn, b Bindings, protected func(rdf.Term) bool) error {
	_, err := c.apply(ctx, c.onResult, newEditor(txn, protected), b)
	return asPrecondition(err, "onResult", "the facts that "+c.Name+" would record its result on are not there")
}

func (c *Contract) apply(ctx context.Context, operations []operation, e editor, b Bindings) (matched bool, err error) {
	for i := range operations {
		before := e.txn.Snapshot()
		deletions, insertions, err := operations[i].instantiate(ctx, before, b)
		if err != nil {
			return false, err
		}
		for _, q := range deletions {
			e.delete(before, q)
		}
		for _, q := range insertions {
			e.insert(before, q)
		}
		if err := c.checkModified(before, e.txn.Snapshot(), slices.Concat(deletions, insertions)); err != nil {
			return false, err
		}
		matched = matched || len(deletions)+len(insertions) > 0
	}
	return matched, nil
}

// instantiate fills the templates from each solution (SPARQL Update, section 3.1.3). There may be none, but
// each member of a list needs one.
func (o *operation) instantiate(ctx context.Context, data *graph.Snapshot, b Bindings) (deletions, insertions []rdf.Quad, err error) {
	s := solution{operation: o}
	err = o.where.run(ctx, data, b, func(answer *sparql.Answer, b Bindings) (matched bool, _ error) {
		for row, err := range answer.Rows() {
			if err != nil {
				return false, err
			}
			s.bindings, s.row, s.number, matched = b, row, s.number+1, true
			deletions, insertions = s.fill(deletions, o.Delete), s.fill(insertions, o.Insert)
			if len(deletions)+len(insertions) > maxEffectTriples {
				return false, fault.New(fault.LimitExceeded, "an action may change up to %d triples", maxEffectTriples)
			}
		}
		return matched, nil
	})
	if missed, ok := errors.AsType[*noMatch](err); ok && len(missed.places) == 0 {
		err = nil
	}
	return deletions, insertions, err
}

type solution struct {
	*operation
	bindings Bindings
	row      []rdf.Term
	number   int
}

func (s *solution) fill(quads []rdf.Quad, template []algebra.QuadPattern) []rdf.Quad {
	for _, pattern := range template {
		if q, ok := s.triple(pattern.TriplePattern); ok {
			quads = append(quads, q)
		}
	}
	return quads
}

func (s *solution) triple(pattern algebra.TriplePattern) (q rdf.Quad, wellFormed bool) {
	q = rdf.Quad{S: s.term(pattern.S), P: s.term(pattern.P), O: s.term(pattern.O)}
	return q, (q.S.IsIRI() || q.S.IsBlank()) && q.P.IsIRI() && !q.O.IsZero()
}

func (s *solution) term(node algebra.Node) rdf.Term {
	switch {
	case node.IsVar() && s.slots[node.Var] >= 0:
		return s.bindings[s.slots[node.Var]]
	case node.IsVar():
		return s.row[slices.Index(s.columns, node.Var)].Clone()
	case node.Kind == algebra.KindTriple:
		if q, ok := s.triple(*node.Triple); ok {
			return rdf.TripleTerm(q.S, q.P, q.O)
		}
		return rdf.Term{}
	case node.Term.IsBlank():
		return rdf.Blank(fmt.Sprintf("%s-%s-%d-%x", s.bindings[requestSlot].Value(), s.label, s.number, node.Term.Value()))
	default:
		return node.Term
	}
}

// An editor changes the union of the graphs, which is where objects live.
type editor struct {
	txn       *graph.Txn
	protected func(rdf.Term) bool
	// deletedFrom has, by subject and predicate, the graphs from which a value has been deleted.
	deletedFrom map[[2]rdf.Term][]rdf.Term
}

func newEditor(txn *graph.Txn, protected func(rdf.Term) bool) editor {
	return editor{txn, protected, map[[2]rdf.Term][]rdf.Term{}}
}

// writableQuads returns the quads of writable graphs that match a pattern whose terms are all interned.
func (e editor) writableQuads(data *graph.Snapshot, pattern graph.Quad) []graph.Quad {
	pattern.G = graph.DefaultGraph
	quads := slices.Collect(data.Match(pattern))
	pattern.G = graph.AnyNamedGraph
	for q := range data.Match(pattern) {
		if !e.protected(data.Term(q.G)) {
			quads = append(quads, q)
		}
	}
	return quads
}

func (e editor) delete(data *graph.Snapshot, q rdf.Quad) {
	for _, held := range e.writableQuads(data, graph.Quad{S: e.txn.Intern(q.S), P: e.txn.Intern(q.P), O: e.txn.Intern(q.O)}) {
		e.txn.Delete(held)
		field, name := [2]rdf.Term{q.S, q.P}, data.Decode(held).G
		if !slices.Contains(e.deletedFrom[field], name) {
			e.deletedFrom[field] = append(e.deletedFrom[field], name)
		}
	}
}

// insert puts a triple where the value that it replaces lay, or else in the graph that gives its
// subject a type, or else in the default graph.
func (e editor) insert(data *graph.Snapshot, q rdf.Quad) {
	if graphs := e.deletedFrom[[2]rdf.Term{q.S, q.P}]; len(graphs) > 0 {
		for _, q.G = range graphs {
			e.txn.InsertTerms(q)
		}
		return
	}
	if typed := e.writableQuads(data, graph.Quad{S: e.txn.Intern(q.S), P: e.txn.Intern(vocab.RDFType)}); len(typed) > 0 {
		q.G = data.Term(typed[0].G)
	}
	e.txn.InsertTerms(q)
}
