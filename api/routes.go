package api

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// A route is a declared operation with its handler. The table of them drives the router, the check of
// rights and of parameters, and the OpenAPI document.
type route struct {
	routes.Operation
	options
	handle func(*call) error
	// jsonIn and jsonOut are the schemas of the declared types, or nil for [routes.None].
	jsonIn, jsonOut schema
}

// options say how a route is served, where that does not follow from its declaration.
type options struct {
	// runs is by default a replica for a dataset's GET, its leader for other methods, and otherwise
	// the member that was asked.
	runs service.Placement
	// lenient admits the unknown and repeated parameters that SPARQL clients send, unless they protect.
	lenient bool
	// conditions are the conditional headers that the handler honours. Any other is refused.
	conditions conditions
	// stream counts the request among those without a time limit. guard runs it under [service.Caller.Guard].
	stream, guard bool
	// takes and gives are the media types of the body and the answer, if there are others than JSON.
	takes []string
	gives []offer

	// These are only for the OpenAPI document: a name and a longer text for the operation, and schemas
	// in place of those of the declared types.
	id, details   string
	input, output schema
}

func allRoutes(withDemo bool) []route {
	table := slices.Concat(
		serverRoutes(), tokenRoutes(), sessionRoutes(), providerRoutes(), datasetRoutes(),
		queryRoutes(), dataRoutes(), historyRoutes(), ontologyRoutes(), objectRoutes(),
		toolRoutes(), requestRoutes(), auditRoutes(), eventRoutes(), enclaveRoutes(), sourceRoutes(),
	)
	if withDemo {
		table = append(table, answering(routes.SignInDemo, signInDemo))
	}
	for i := range table {
		table[i].complete()
	}
	return table
}

// bind gives a declaration a handler that reads the body and writes the answer itself.
func bind[In, Out any](declared routes.Route[In, Out], handle func(*call) error, o options) route {
	r := route{Operation: declared.Operation, options: o, handle: handle}
	if !isNone[In]() {
		r.jsonIn = inline(jsonshape.OfInput[In])
	}
	if !isNone[Out]() {
		r.jsonOut = jsonshape.Refer[Out]
	}
	return r
}

func isNone[T any]() bool { return reflect.TypeFor[T]() == reflect.TypeFor[routes.None]() }

// answering binds a handler that returns the declared answer.
func answering[In, Out any](declared routes.Route[In, Out], run func(*call) (Out, error)) route {
	return bind(declared, func(c *call) error {
		answer, err := run(c)
		if err != nil {
			return err
		}
		return sendJSON(c, c.status, answer)
	}, options{})
}

// giving is answering for a handler that works on a handle, which open obtains.
func giving[In, Out, Handle any](declared routes.Route[In, Out], open func(*call) (Handle, error), run func(*call, Handle) (Out, error)) route {
	return answering(declared, func(c *call) (answer Out, _ error) {
		handle, err := open(c)
		if err != nil {
			return answer, err
		}
		return run(c, handle)
	})
}

// taking is giving for a handler that also takes the declared body.
func taking[In, Out, Handle any](declared routes.Route[In, Out], open func(*call) (Handle, error), run func(*call, Handle, In) (Out, error)) route {
	return giving(declared, open, func(c *call, handle Handle) (answer Out, _ error) {
		var in In
		if err := decodeJSON(c, &in); err != nil {
			return answer, err
		}
		return run(c, handle, in)
	})
}

// using obtains the handle for a handler that writes its own answer.
func using[Handle any](open func(*call) (Handle, error), run func(*call, Handle) error) func(*call) error {
	return func(c *call) error {
		handle, err := open(c)
		if err != nil {
			return err
		}
		return run(c, handle)
	}
}

// negotiating gives a handler the one of its route's offers that the request likes best.
func negotiating(run func(*call, *offer) error) func(*call) error {
	return using(func(c *call) (*offer, error) { return c.negotiate(c.route.gives) }, run)
}

func (r route) with(o options) route {
	r.options = o
	return r
}

// complete fills in the defaults, and wraps the handler as the options ask.
func (r *route) complete() {
	onDataset := strings.HasPrefix(r.Path, routes.DatasetPath)
	switch {
	case r.runs != 0:
	case !onDataset:
		r.runs = service.OnMember
	case r.Method == http.MethodGet:
		r.runs = service.OnReplica
	default:
		r.runs = service.OnLeader
	}
	if onDataset && r.Right < wire.ToWrite {
		r.Params = slices.Concat(r.Params, routes.Consistency)
	}
	if r.takes == nil && r.jsonIn != nil {
		r.takes = []string{jsonOffer.mediaType}
	}
	if r.gives == nil && r.jsonOut != nil {
		r.gives = []offer{jsonOffer}
	}
	if r.guard {
		r.handle = guarded(r.handle)
	}
	if r.stream {
		r.handle = asStream(r.handle)
	}
	if r.takes == nil && r.Method != http.MethodGet && r.Right != wire.NoToken {
		r.handle = withoutBody(r.handle)
	}
}

func guarded(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		request := c.Request()
		defer c.SetRequest(request)
		return c.caller.Guard(request.Context(), func(ctx context.Context) error {
			c.SetRequest(request.WithContext(ctx))
			return handle(c)
		})
	}
}

func asStream(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		return c.caller.Stream(func() error { return handle(c) })
	}
}
