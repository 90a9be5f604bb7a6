package objects

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/ordered"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A View reads the objects of one snapshot. Its answers are compact JSON of bounded size.
type View struct {
	Schema *Schema
	Data   *graph.Snapshot
	// Version, unless nil, gives the version of an object, or 0 if that is not known.
	Version func(node rdf.Term) (uint64, error)
	// Policy, unless nil, makes the types and fields that Data can never show unknown.
	Policy Policy
	// Embedder, unless nil, serves searches by meaning.
	Embedder Embedder
	// Memory is the budget of each query.
	Memory memory.Budget
}

// Locate is Find for the name of a type, as a request gives it.
func (v View) Locate(typeName, id string) (node rdf.Term, err error) {
	defer v.redact(&err)
	t, err := v.Schema.Type(typeName)
	if err != nil {
		return node, err
	}
	return v.Find(t, id)
}

// Find returns the object of a type that has an ID.
func (v View) Find(t *Type, id string) (rdf.Term, error) {
	r := v.newReader()
	defer r.close()
	found, err := r.find(t, id)
	return found.term, err
}

// TypeOf returns a node's most specific type, or nil if it is not an object.
func (v View) TypeOf(node rdf.Term) *Type {
	r := v.newReader()
	defer r.close()
	return r.typeOf(lookUp(v.Data, node), nil)
}

// Get answers with an [Object], and returns its version too.
func (v View) Get(request GetRequest) (answer json.RawMessage, version uint64, err error) {
	defer v.redact(&err)
	t, err := v.Schema.Type(request.Type)
	if err != nil {
		return nil, 0, err
	}
	r := v.newReader()
	defer r.close()
	found, err := r.find(t, request.ID)
	if err != nil {
		return nil, 0, err
	}
	w := writer{reader: r, inverses: true, maxText: maxText, maxValues: maxValues}
	if w.chosen, err = v.choose(found.t, request.Fields); err != nil {
		return nil, 0, err
	}
	if version, err = w.object(found); err != nil {
		return nil, 0, err
	}
	return slices.Clone(r.out), version, nil
}

// Search answers with a [Page].
func (v View) Search(ctx context.Context, request SearchRequest) (_ json.RawMessage, err error) {
	defer v.redact(&err)
	t, err := v.ShownType(request.Type)
	if err != nil {
		return nil, err
	}
	filter, err := v.parseFilter(t, request.Filter)
	if err != nil {
		return nil, err
	}
	if request.IsRanked() {
		return v.candidates(t, filter).hintedRankedPage(ctx, request)
	} else if len(request.SearchFields) > 0 {
		return nil, invalid("search_fields goes with text, vector or meaning; fields chooses what is returned")
	}
	return v.hintedPage(ctx, t, request, filter, v.objectsOf(t))
}

// A lister gives the listing of those among some objects that meet a filter.
type lister func(*Filter) listing

func (v View) objectsOf(t *Type) lister {
	return func(filter *Filter) listing {
		q := v.newQuery()
		return listing{q, q.objects(t, filter), t.membership(), filter}
	}
}

func (v View) hintedPage(ctx context.Context, t *Type, request SearchRequest, filter *Filter, list lister) (json.RawMessage, error) {
	page, err := v.page(ctx, t, request, list(filter))
	if err != nil || request.Cursor != "" || string(page) != emptyPage {
		return page, err
	}
	return v.withCaseHint(ctx, page, filter, list)
}

// Links answers with a [Page].
func (v View) Links(ctx context.Context, request LinksRequest) (_ json.RawMessage, err error) {
	defer v.redact(&err)
	t, err := v.Schema.Type(request.Type)
	if err != nil {
		return nil, err
	}
	r := v.newReader()
	from, err := r.find(t, request.ID)
	r.close()
	if err != nil {
		return nil, err
	}
	if v.lookUp(t, request.Link) == nil || v.lookUp(from.t, request.Link) != nil {
		t = from.t
	}
	link, err := v.link(t, request.Link)
	if err != nil {
		return nil, err
	}
	filter, err := v.parseFilter(link.target(), request.Filter)
	if err != nil {
		return nil, err
	}
	linked := some(&Field{Predicate: link.Predicate, Inverse: !link.Inverse}, &condition{kind: oneOf, terms: []rdf.Term{from.term}})
	return v.hintedPage(ctx, link.target(), request.Search(), filter, func(filter *Filter) listing {
		q, g := v.newQuery(), &group{filters: []algebra.Expr{call(algebra.FuncOr, call(algebra.FuncIsIRI, self), call(algebra.FuncIsBlank, self))}}
		g.add(algebra.TermNode(from.term), link, algebra.VarNode(self))
		q.require(g, filter.root, self)
		return listing{q, g.pattern(), linked, filter}
	})
}

func checkLimit(limit int) (int, error) {
	if limit < 0 || limit > MaxLimit {
		return 0, invalid("the limit must be from 1 to %d", MaxLimit)
	}
	return cmp.Or(limit, DefaultLimit), nil
}

// page orders and writes the objects of a listing.
func (v View) page(ctx context.Context, t *Type, request SearchRequest, l listing) (json.RawMessage, error) {
	limit, err := checkLimit(request.Limit)
	if err != nil {
		return nil, err
	}
	chosen, err := v.choose(t, request.Fields)
	if err != nil {
		return nil, err
	}
	order, err := v.ordering(t, request.OrderBy)
	if err != nil {
		return nil, err
	}
	after, err := order.resume(request.Cursor)
	if err != nil {
		return nil, err
	}
	positions, err := order.first(ctx, v, l, after, limit+1)
	if err != nil {
		return nil, err
	}
	w := v.newPageWriter(chosen)
	defer w.close()
	object := func(i int) error {
		_, err := w.object(w.locate(positions[i].object(), t))
		return err
	}
	return w.page(len(positions), limit, object, func(written int) string { return order.cursor(positions[written-1]) })
}

func (v View) newPageWriter(chosen *selection) *writer {
	return &writer{reader: v.newReader(), chosen: chosen, maxText: maxListedText, maxValues: maxListedValues}
}

// page writes as many of the objects that were found as fit, and a cursor if any are left.
func (w *writer) page(found, limit int, object func(i int) error, cursor func(written int) string) (json.RawMessage, error) {
	w.out = append(w.out, `{"objects":[`...)
	written := 0
	for ; written < min(limit, found) && len(w.out) < pageBytes(limit); written++ {
		w.separate()
		if err := object(written); err != nil {
			return nil, err
		}
	}
	w.out = append(w.out, ']')
	if written < found {
		w.out = rdf.AppendQuoted(append(w.out, `,"next_cursor":`...), cursor(written))
	}
	w.out = append(w.out, '}')
	return slices.Clone(w.out), nil
}

// find reads an ID. A bare one that names no object stands for the one object of the type, if there
// is just one, that has it as its local name under any of the ontology's prefixes.
func (r *reader) find(t *Type, id string) (locatedNode, error) {
	node, err := r.Schema.Node(id)
	if err != nil {
		return locatedNode{}, err
	}
	found := r.locate(node, t)
	if found.t == nil && isBare(id) {
		var others []locatedNode
		for _, namespace := range r.Schema.prefixes.All() {
			if other := r.locate(rdf.IRI(namespace+id), t); other.t != nil && other.t.IsA(t) {
				others = ordered.Union(others, []locatedNode{other})
			}
		}
		if len(others) > 1 {
			return found, invalid("%s is ambiguous: it could be %s or %s", quote(id), r.Schema.ID(others[0].term), r.Schema.ID(others[1].term))
		} else if len(others) == 1 {
			found = others[0]
		}
	}
	switch {
	case found.t == nil:
		return found, fault.New(fault.NotFound, "there is no %s %s", t.Name, quote(id))
	case !found.t.IsA(t):
		return found, fault.New(fault.TypeMismatch, "%s is of type %s, not %s", quote(id), found.t.Name, t.Name)
	default:
		return found, nil
	}
}
