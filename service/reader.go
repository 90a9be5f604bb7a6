package service

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/graph/traverse"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/ontology/outline"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// A Reader sees one commit of a dataset, as the read policy shows it to a caller.
type Reader struct {
	caller  *Caller
	actor   *policy.Actor
	dataset *dataset.Dataset
	whole   *dataset.Reader
	filteredReader
}

// filteredReader lists the methods of [dataset.Reader] that stay within its actor's view.
type filteredReader interface {
	Close()
	Commit() wire.Commit
	Context(url string) (string, error)
	Explain(context.Context, rdf.Quad) (*report.Explanation, error)
	Functions() *sparql.Functions
	Infers() bool
	Objects() (objects.View, error)
	Options() wire.DatasetOptions
	Outline() (outline.Ontology, error)
	Prefixes() (*rdf.Prefixes, error)
	Snapshot() *graph.Snapshot
	Validate(context.Context, *shapes.Model) (*report.Report, error)
	Why(ctx context.Context, subject, predicate, object string) (*report.Explanation, error)
}

// IsProtected reports whether a graph is one that the server maintains.
func IsProtected(name rdf.Term) bool { return dataset.Protected(name) }

// ShowsClass reports whether the caller can see objects of a class.
func (r Reader) ShowsClass(class rdf.Term) bool { return r.whole.View().ShowsClass(class) }

// Installed returns the version and the action contracts of the installed ontology.
func (r Reader) Installed() (wire.OntologyVersion, *contracts.Set, error) {
	installed, err := r.whole.Governance()
	return installed.Version, installed.Contracts, err
}

// Toolsets returns the toolsets that the policy grants the caller. If it says nothing of toolsets, or
// the caller is an administrator, they include the defaults.
func (r Reader) Toolsets(ctx context.Context, defaults ...string) ([]string, error) {
	installed, err := r.whole.Governance()
	if err != nil {
		return nil, err
	}
	granted, defined, err := installed.Policy.Toolsets(ctx, r.actor)
	if !defined || r.actor.HasRole(wire.RoleAdmin) {
		granted = append(slices.Clip(granted), defaults...)
	}
	return granted, err
}

// MayTake reports whether the policy could ever let the caller take an action.
func (r Reader) MayTake(ctx context.Context, contract *contracts.Contract) bool {
	installed, err := r.whole.Governance()
	return err == nil && installed.Policy.MayAllow(ctx, r.actor, contract)
}

// TraversalOptions returns the options that hold a traversal to the caller's share of memory.
func (r Reader) TraversalOptions(base string) (traverse.Options, error) {
	prefixes, err := r.Prefixes()
	budget := r.caller.queryBudget()
	budget.Limit = min(budget.Limit, traverse.DefaultMemoryBudget)
	return traverse.Options{Prefixes: prefixes, Base: base, Memory: budget}, err
}

// RequestType is the name of the object type that action requests have.
const RequestType = actions.RequestType

// RequestClass is the IRI of that type.
const RequestClass = actions.RequestClass

// DescribeRequests describes the type of action requests.
func DescribeRequests() wire.TypeDescription { return actions.DescribeRequestType() }

// Wanted names objects of a type: the one with an ID, or with none those that meet a filter.
type Wanted struct {
	Type, ID string
	Filter   json.RawMessage
}

// SchemaOf wants only a type's description, which says whether it has any object.
func SchemaOf(typeName string) Wanted { return Wanted{Type: typeName, ID: actions.AnyRequest} }

// ViewOf returns a view that holds at least the wanted objects, and whose queries keep to the caller's
// share of memory. Requests are kept apart from the graph, so they have a view of their own.
func (r Reader) ViewOf(ctx context.Context, wanted Wanted) (objects.View, error) {
	node := r.caller.node
	view, err := r.Objects()
	isWanted := func(t *objects.Type) bool { return t.Name == wanted.Type }
	if err == nil && wanted.Type == RequestType && !slices.ContainsFunc(view.Schema.Types(), isWanted) {
		view, err = node.actions.As(r.dataset, r.actor).RequestObjects(ctx, wanted.ID, wanted.Filter)
	}
	view.Memory = r.caller.queryBudget()
	return view, err
}

// Annotations returns those of an object that the caller can see. It needs [wire.ToRead].
func (r Reader) Annotations(target wire.AnnotationTarget) (wire.Annotations, error) {
	if err := r.caller.Require(wire.ToRead, r.dataset.Name()); err != nil {
		return wire.Annotations{}, err
	}
	return r.caller.node.enclave.Annotations(r.whole, target)
}

// Annotate edits the annotations of an object that the caller can see. It needs [wire.ToAct].
func (r Reader) Annotate(target wire.AnnotationTarget, edit wire.Annotate) (wire.Annotations, error) {
	if err := r.caller.Require(wire.ToAct, r.dataset.Name()); err != nil {
		return wire.Annotations{}, err
	}
	return r.caller.node.enclave.Annotate(r.whole, r.actor.ID, target, edit)
}
