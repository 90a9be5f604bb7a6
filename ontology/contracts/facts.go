package contracts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
)

// The facts of a request are the fields under "reads" of the objects that its contract involves: the target,
// the objects that params refer to, and whatever its queries, shapes and known paths reach from those. They are
// defined by the solutions of the queries and not by what the engine happened to scan, so that a change to another
// order with the same predicates is not one of them.

const (
	// maxFactRows bounds the solutions of one query that are followed, and the nodes that one path reaches. Of a
	// query with more, only the result counts.
	maxFactRows = 10_000
	// maxFactValues bounds the values of one field that are compared. Of a field with more, their number and those
	// that a query matches count.
	maxFactValues = 1000
)

// A Fact is a field of an object.
type Fact struct {
	Node, Predicate rdf.Term
	Inverse         bool
}

// Digest returns a number that differs between two states if the facts of a request do.
func (c *Contract) Digest(ctx context.Context, data *graph.Snapshot, b Bindings) (uint64, error) {
	found, err := c.involve(ctx, data, b)
	for _, fact := range c.factsOf(found.nodes, b) {
		found.digest += fact.digest(data)
	}
	return found.digest, err
}

// ChangedFacts returns the facts of a request that differ between two states, in order.
func (c *Contract) ChangedFacts(ctx context.Context, then, now *graph.Snapshot, b Bindings) ([]Fact, error) {
	earlier, errThen := c.involve(ctx, then, b)
	later, errNow := c.involve(ctx, now, b)
	maps.Copy(later.nodes, earlier.nodes)
	changed := slices.DeleteFunc(c.factsOf(later.nodes, b), func(f Fact) bool { return f.digest(then) == f.digest(now) })
	slices.SortFunc(changed, func(x, y Fact) int {
		return cmp.Or(cmp.Compare(x.Node.Key(), y.Node.Key()), cmp.Compare(x.Predicate.Key(), y.Predicate.Key()))
	})
	return changed, cmp.Or(errThen, errNow)
}

func (c *Contract) factsOf(nodes map[rdf.Term]bool, b Bindings) (facts []Fact) {
	for node := range nodes {
		facts = append(facts, Fact{Node: node, Predicate: vocab.RDFType})
		for predicate := range c.reads {
			facts = append(facts, Fact{Node: node, Predicate: predicate})
		}
	}
	for _, t := range c.Types { // The policy is given these too.
		for _, f := range t.Fields() {
			if f.Inverse && c.reads[f.Predicate] {
				facts = append(facts, Fact{b[thisSlot], f.Predicate, true})
			}
		}
	}
	return facts
}

// digest is zero for a field without values. Digests are added, so that order does not count.
func (f Fact) digest(data *graph.Snapshot) (sum uint64) {
	node, known := data.Lookup(f.Node)
	if !known {
		return 0
	}
	count, s := 0, step{f.Predicate, f.Inverse}
	for value := range s.from(data, node) {
		if count++; count <= maxFactValues {
			sum += digestOf(f.Node, f.Predicate, data.Term(value))
		}
	}
	if count > maxFactValues {
		return digestOf(f.Node, f.Predicate) * uint64(count)
	}
	return sum
}

func digestOf(terms ...rdf.Term) uint64 {
	text := make([]byte, 0, 256)
	for _, term := range terms {
		text = sized.Append(text, term.Key())
	}
	return xxhash.Sum64(text)
}

// An involvement is the nodes that a contract involves in one state, with a digest of how it came to them.
type involvement struct {
	nodes  map[rdf.Term]bool
	digest uint64
}

func (c *Contract) involve(ctx context.Context, data *graph.Snapshot, b Bindings) (involvement, error) {
	b = slices.Clone(b)
	in := involvement{nodes: map[rdf.Term]bool{}}
	in.add(b)
	for _, k := range c.preconditions {
		for _, path := range k.known {
			starts := []rdf.Term{b[path.start]}
			if path.lists != nil {
				starts = c.members(b, path.lists[0])
			}
			in.walk(data, starts, path.steps)
		}
		in.reach(data, b[thisSlot], k.shapeSteps)
		whole, err := in.solve(ctx, data, b, k.ask)
		if err == nil && !whole {
			err = in.addFailure(c.check(ctx, &k, data, b))
		}
		if err != nil {
			return in, err
		}
	}
	if c.context != nil {
		whole, err := in.solve(ctx, data, b, c.context.query)
		if err != nil {
			return in, err
		}
		values, err := c.BindContext(ctx, data, b)
		if err != nil { // The effects cannot be matched without the columns.
			return in, in.addFailure(err)
		}
		if text, err := json.Marshal(values); err == nil && !whole && !c.context.unrepeatable {
			in.digest += xxhash.Sum64(text)
		}
	}
	for _, o := range c.effects {
		if _, err := in.solve(ctx, data, b, o.where); err != nil {
			return in, err
		}
	}
	return in, nil
}

func (in *involvement) add(terms []rdf.Term) {
	for _, term := range terms {
		if (term.IsIRI() || term.IsBlank()) && !in.nodes[term] {
			in.nodes[term.Clone()] = true
		}
	}
}

// addFailure counts the failure of a precondition as a result, and returns any other error.
func (in *involvement) addFailure(err error) error {
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Code.Family() == fault.PreconditionFailed {
		in.digest += xxhash.Sum64String(string(failure.Code))
		return nil
	}
	return err
}

// solve adds what a query's patterns match, unless there is no query or too much.
func (in *involvement) solve(ctx context.Context, data *graph.Snapshot, b Bindings, q *query) (whole bool, _ error) {
	if q == nil {
		return false, nil
	}
	matched, rows := involvement{nodes: map[rdf.Term]bool{}}, 0
	err := q.relaxed.run(ctx, data, b, func(answer *sparql.Answer, _ Bindings) (bool, error) {
		for row, err := range answer.Rows() {
			if rows++; err != nil || rows > maxFactRows {
				return false, err
			}
			matched.add(row)
			matched.digest += digestOf(row...)
		}
		return true, nil
	})
	if _, stopped := errors.AsType[*noMatch](err); stopped || fault.Is(err, fault.LimitExceeded) {
		return false, nil
	}
	maps.Copy(in.nodes, matched.nodes)
	in.digest += matched.digest
	return true, err
}

// walk adds the nodes on a path, before its last step.
func (in *involvement) walk(data *graph.Snapshot, nodes []rdf.Term, path []step) {
	for i, s := range path {
		if i == len(path)-1 && !s.inverse {
			return
		}
		nodes = neighbours(data, nodes, s)
		in.add(nodes)
	}
}

// reach adds the nodes that some steps lead to, in any order.
func (in *involvement) reach(data *graph.Snapshot, start rdf.Term, steps []step) {
	seen := map[rdf.Term]bool{start: true}
	for nodes := []rdf.Term{start}; len(nodes) > 0 && len(seen) <= maxFactRows; {
		var next []rdf.Term
		for _, s := range steps {
			for _, node := range neighbours(data, nodes, s) {
				if !seen[node] {
					seen[node], next = true, append(next, node)
				}
			}
		}
		in.add(next)
		nodes = next
	}
}

// neighbours returns the nodes one step from some others, or none if they are too many.
func neighbours(data *graph.Snapshot, nodes []rdf.Term, s step) (next []rdf.Term) {
	seen := map[graph.ID]bool{}
	for _, term := range nodes {
		node, known := data.Lookup(term)
		if !known {
			continue
		}
		for value := range s.from(data, node) {
			if !seen[value] {
				seen[value], next = true, append(next, data.Term(value))
			}
			if len(next) > maxFactRows {
				return nil
			}
		}
	}
	return next
}
