package actions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A requestReader decides what an actor may see of requests and events.
type requestReader struct {
	*txn
	actor *policy.Actor
	view  *policy.View // nil if it shows everything
	data  *graph.Snapshot
}

func (t *txn) reader() (_ *requestReader, err error) {
	if t.cachedReader == nil {
		t.cachedReader, err = t.readerFor(t.actor)
	}
	return t.cachedReader, err
}

func (t *txn) readerFor(actor *policy.Actor) (*requestReader, error) {
	view, err := t.Visible(actor)
	if err != nil {
		return nil, err
	}
	return &requestReader{t, actor, view, view.Apply(t.Snapshot())}, nil
}

func (v *requestReader) seesNode(node rdf.Term) bool { return v.view == nil || describes(v.data, node) }

// describes reports whether some data says anything about a node.
func describes(data *graph.Snapshot, node rdf.Term) bool {
	id, known := data.Lookup(node)
	return known && data.Has(graph.Quad{S: id, G: graph.UnionGraph})
}

// sees reports whether the actor made a request or can see its target.
func (v *requestReader) sees(r *record) bool {
	return r.Actor == v.actor.ID || v.seesNode(r.target()) && !v.isReplaced(r)
}

// isReplaced reports whether a restricted reader must take a request's target for gone, because what
// has its ID now is another object.
func (v *requestReader) isReplaced(r *record) bool {
	if v.view == nil {
		return false
	}
	incarnation, err := v.Incarnation(r.target())
	return err != nil || incarnation != r.Incarnation
}

func (t *txn) visibleRecord(id string) (*record, error) {
	v, err := t.reader()
	if err != nil {
		return nil, err
	}
	r, err := t.record(id)
	if err == nil && !v.sees(r) {
		return nil, errNoRequest(id)
	}
	return r, err
}

func (t *txn) present(r *record) (*Request, error) {
	v, err := t.reader()
	if err != nil {
		return nil, err
	}
	return v.show(r), nil
}

// show returns a request without what the actor's view hides.
func (v *requestReader) show(r *record) *Request {
	request := r.Request
	if v.isOverdue(r) {
		request.State = Expired
	}
	past := v.pastViewOf(r)
	restricted := v.view != nil || past != nil
	for _, name := range r.Shown {
		if value, ok := r.Context[name]; ok && (!restricted || v.isEvidence(r.Action, name)) {
			request.Evidence = put(request.Evidence, name, value)
		}
	}
	removed, added, state := v.visibleChange(r)
	removed, added = past.shown(state, removed), past.shown(state, added)
	request.Diff = diff(objects.View{Schema: v.Types, Data: state}, removed, added)
	request.Quads.Removed, request.Quads.Added = removed, added
	// That a request changes an object besides its target is told only by a change that the reader sees.
	mayName := func(id string) bool {
		return !restricted || id == v.Types.ID(r.target()) || slices.ContainsFunc(request.Diff, func(c Change) bool { return c.Object == id })
	}
	for _, object := range r.Objects {
		if id := v.Types.ID(rdf.Term(object.Node)); object.After > 0 && mayName(id) {
			request.Versions = put(request.Versions, id, object.After)
		}
	}
	request.Warnings = append(slices.Clip(request.Warnings), v.progressOf(r)...)
	if request.State == NeedsApproval {
		request.Warnings = append(request.Warnings, v.changedObjects(r, mayName)...)
	}
	if r.Actor != v.actor.ID && restricted {
		v.redact(&request, r, len(removed)+len(added) == len(r.Removed)+len(r.Added), past, state)
	}
	request.Explanations = v.explain(r, &request, restricted)
	return &request
}

// changedObjects returns a warning for each object of a waiting request that has left the version which an approval
// needs. It compares versions only: to tell whether the context or the diff has changed would take their queries.
func (v *requestReader) changedObjects(r *record, mayName func(id string) bool) (warnings []string) {
	for _, object := range r.Objects {
		node := rdf.Term(object.Node)
		id := v.Types.ID(node)
		version, err := v.ObjectVersion(node)
		if err != nil || version == object.Before || !v.seesNode(node) || !mayName(id) {
			continue
		}
		change := fmt.Sprintf("has gone from version %d to %d", object.Before, version)
		if version == 0 {
			change = "has been deleted"
		} else if object.Before == 0 {
			change = "has been created"
		}
		warnings = append(warnings, id+" "+change+" since the request was made, so an approval would be refused; reject it and propose again")
	}
	return warnings
}

// redact is for another actor's request, whose params and comments may hold values that this one must not see.
// whole says that the actor sees all of its change, which leads to state.
func (v *requestReader) redact(request *Request, r *record, whole bool, past *pastView, state *graph.Snapshot) {
	// Only those who may judge a request are told that there is more to it.
	request.HiddenChanges = !whole && (r.State == NeedsApproval || r.State == Shadow) && v.isReviewer(r)
	if len(r.Removed)+len(r.Added) == 0 {
		whole = v.seesAllOf(r.target()) && past.showsAllOf(state, r.target())
	}
	if r.Error != nil {
		request.Error = publicPart(r.Error)
	}
	if !whole || !v.seesReferences(r.Action, r.ActionVersion, r.Params) {
		v.withholdArguments(request)
	}
}

// isEvidence reports whether the installed contract still shows a context column to every reader.
func (v *requestReader) isEvidence(action, column string) bool {
	contract, err := v.Contracts.Get(action)
	return err == nil && slices.Contains(contract.Evidence, column)
}

// withholdArguments drops a request's params, and all that can repeat them.
func (v *requestReader) withholdArguments(request *Request) {
	request.Params, request.Result, request.Origin = nil, nil, withoutResult(request.Origin)
	request.Review, request.Settlement = v.withoutComment(request.Review), v.withoutComment(request.Settlement)
	request.Approvals = slices.Clone(request.Approvals)
	for i := range request.Approvals {
		request.Approvals[i] = *v.withoutComment(&request.Approvals[i])
	}
	if e := request.Error; e != nil && slices.Contains([]fault.Code{fault.ExecutionFailed, fault.OutcomeUnknown, fault.InvalidArguments}, e.Code) {
		request.Error = fault.New(e.Code, "the message is withheld with the params")
	}
}

func (v *requestReader) withoutComment(review *Review) *Review {
	if review == nil || review.Actor == v.actor.ID {
		return review
	}
	return &Review{Verb: review.Verb, Actor: review.Actor, Time: review.Time}
}

func put[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// seesAllOf reports whether the view hides no property of an object's type.
func (v *requestReader) seesAllOf(node rdf.Term) bool {
	t := objects.View{Schema: v.Types, Data: v.data}.TypeOf(node)
	return v.view == nil || t != nil && !hidesSomeProperty(v.view, t)
}

func hidesSomeProperty(view *policy.View, t *objects.Type) bool {
	return slices.ContainsFunc(t.Fields(), func(f *objects.Field) bool { return view.HidesProperty(t.Class, f.Predicate) })
}

// seesReferences reports whether the actor can see every object that some params refer to. Only the
// version of the contract that they were sent to can tell which those are.
func (v *requestReader) seesReferences(action string, version int, text json.RawMessage) bool {
	contract, err := v.Contracts.Get(action)
	if err != nil || contract.Version != version {
		return false
	}
	params, err := contracts.DecodeParams(text)
	if err == nil {
		_, err = contract.Bind(contracts.Invocation{Params: params}, objects.View{Schema: v.Types, Data: v.data})
	}
	return err == nil
}

// publicPart drops from an error what was worded from its requester's view of the data.
func publicPart(e *fault.Error) *fault.Error {
	switch e.Code {
	case fault.ShapeViolation:
		return fault.New(e.Code, "the change would break a shape")
	case fault.NotFound, fault.TypeMismatch:
		return fault.New(e.Code, "an object that the request names was not found, or has another type")
	default:
		return e
	}
}

// visibleChange returns the triples of a request that the actor may see, and the state that they
// lead to. The data never holds both sides of a change, so each is judged where it holds.
func (v *requestReader) visibleChange(r *record) (removed, added []rdf.Quad, after *graph.Snapshot) {
	removed, added = loadQuads(r.Removed), loadQuads(r.Added)
	if after = r.drafted; after == nil {
		after = withChange(v.Snapshot(), removed, added)
	}
	if v.view == nil {
		return removed, added, after
	}
	before := v.data
	if r.drafted == nil {
		before = v.view.Apply(withChange(v.Snapshot(), added, removed))
	}
	after = v.view.Apply(after)
	return quadsIn(before, removed), quadsIn(after, added), after
}

func withChange(data *graph.Snapshot, removed, added []rdf.Quad) *graph.Snapshot {
	txn := data.Begin()
	for _, q := range removed {
		txn.DeleteTerms(q)
	}
	for _, q := range added {
		txn.InsertTerms(q)
	}
	return txn.Snapshot()
}

// quadsIn returns the quads that some data has.
func quadsIn(data *graph.Snapshot, quads []rdf.Quad) []rdf.Quad {
	return slices.DeleteFunc(quads, func(q rdf.Quad) bool {
		ids := [4]graph.ID{3: graph.DefaultGraph}
		for i, term := range [...]rdf.Term{q.S, q.P, q.O, q.G} {
			if term.IsZero() {
				continue
			}
			var known bool
			if ids[i], known = data.Lookup(term); !known {
				return true
			}
		}
		return !data.Has(graph.Quad{S: ids[0], P: ids[1], O: ids[2], G: ids[3]})
	})
}

func diff(view objects.View, removed, added []rdf.Quad) (changes []Change) {
	places := map[[2]rdf.Term]int{}
	for i, q := range slices.Concat(removed, added) {
		place, seen := places[[2]rdf.Term{q.S, q.P}]
		if !seen {
			place, places[[2]rdf.Term{q.S, q.P}] = len(changes), len(changes)
			changes = append(changes, Change{Object: view.Schema.ID(q.S), Field: fieldName(view, contracts.Fact{Node: q.S, Predicate: q.P})})
		}
		change, value := &changes[place], json.RawMessage(view.Schema.AppendValue(nil, q.O))
		if i < len(removed) {
			change.Removed = append(change.Removed, value)
		} else {
			change.Added = append(change.Added, value)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Field, b.Field)) })
	return changes
}

func fieldName(view objects.View, fact contracts.Fact) string {
	if fact.Predicate == vocab.RDFType {
		return contracts.TypeField
	}
	if t := view.TypeOf(fact.Node); t != nil {
		for _, f := range t.Fields() {
			if f.Predicate == fact.Predicate && f.Inverse == fact.Inverse {
				return f.Name
			}
		}
	}
	return view.Schema.ID(fact.Predicate)
}
