package api

import (
	"cmp"
	"crypto/rand"
	"iter"
	"net/http"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func dataRoutes() []route {
	upload := options{conditions: allConditions, stream: true, guard: true, takes: rdfUploads()}
	table := []route{bind(routes.Load, loadData, upload)}
	for _, r := range []route{
		bind(routes.GetData, getData, options{conditions: allConditions, stream: true, gives: graphOffers}),
		bind(routes.PutData, writeData, upload),
		bind(routes.PostData, writeData, upload),
		bind(routes.DeleteData, deleteData, options{conditions: allConditions, guard: true}),
	} {
		direct := r // It names the graph by the rest of the path (section 4.1).
		direct.Path += "/*"
		table = append(table, r, direct)
	}
	return table
}

// A target is what a Graph Store request names (SPARQL 1.1 Graph Store HTTP Protocol, section 4).
type target struct {
	whole bool     // the dataset, not one graph
	name  rdf.Term // zero: the default graph
}

func targetOf(c *call) (target, error) {
	var names []string
	if c.Param("*") != "" {
		names = append(names, c.origin()+c.Request().URL.EscapedPath())
	}
	if c.params.has("graph") {
		names = append(names, c.params.get("graph"))
	}
	isDefault, err := c.params.flag("default")
	switch {
	case err != nil:
		return target{}, err
	case len(names) == 0:
		return target{whole: !isDefault}, nil
	case len(names) > 1 || isDefault:
		return target{}, fault.New(fault.InvalidArguments, "name one graph: by its path, with ?graph=IRI or with ?default")
	default:
		return target{name: rdf.IRI(names[0])}, checkIRI("graph", names[0])
	}
}

// find returns a single graph's ID. A named graph exists while it has a triple.
func (t target) find(s *graph.Snapshot) (graph.ID, bool) {
	if t.name.IsZero() {
		return graph.DefaultGraph, true
	}
	id, ok := s.Lookup(t.name)
	return id, ok && s.Has(graph.Quad{G: id})
}

func (t target) exists(s *graph.Snapshot) bool {
	_, ok := t.find(s)
	return ok
}

// namedGraphs yields those that an export holds. It leaves out the graphs that the server
// maintains, so that it can be loaded again.
func (t target) namedGraphs(s *graph.Snapshot) iter.Seq2[graph.ID, rdf.Term] {
	return func(yield func(graph.ID, rdf.Term) bool) {
		if !t.whole {
			return
		}
		for id := range s.Graphs() {
			if name := s.Term(id); !service.IsProtected(name) && !yield(id, name) {
				return
			}
		}
	}
}

// offers are the formats that can hold the target.
func (t target) offers(s *graph.Snapshot) []offer {
	for range t.namedGraphs(s) {
		return quadOffers
	}
	return graphOffers
}

func (t target) notFound() error { return fault.New(fault.NotFound, "there is no graph %s", t.name) }

// place puts a document's triples in a single target graph.
func (t target) place(q rdf.Quad) (rdf.Quad, error) {
	if !q.G.IsZero() && q.G != t.name {
		return q, fault.New(fault.InvalidArguments, "the request names one graph, but its body has quads in the graph %s", q.G)
	}
	q.G = t.name
	return q, nil
}

// writeData is PUT, which replaces a graph, and POST, which adds to it.
func writeData(c *call) error {
	t, err := targetOf(c)
	if err != nil {
		return err
	}
	var load service.Load
	if c.Request().Method == http.MethodPut {
		if t.whole {
			return fault.New(fault.InvalidArguments, "PUT replaces one graph: name it with ?graph=IRI or ?default")
		}
		load.Replace = []rdf.Term{t.name}
	}
	if load.Write, err = conditionalWrite(c, t.exists); err != nil {
		return err
	}
	writer, err := c.writer()
	if err != nil {
		return err
	}
	status, err := readLatest(c, func(reader service.Reader) (int, error) { return createdStatus(!t.exists(reader.Snapshot())), nil })
	if err != nil {
		return err
	}
	return withUpload(c, c.server.limits.UploadSize, cmp.Or(t.name.Value(), c.datasetURL("/data")), func(u *upload) error {
		if !t.whole {
			u.place = t.place
		} else if u.newGraph, err = nameNewGraph(c); err != nil {
			return err
		}
		load.Documents, load.Prefixes = u.documents, &u.prefixes
		result, err := writer.Load(c.ctx(), load)
		switch {
		case !result.Changed:
			status = http.StatusOK
		case t.whole && u.newGraph.used:
			status = http.StatusCreated
			c.Response().Header().Set("Location", u.newGraph.name.Value())
		}
		return sendResult(c, status, result, err)
	})
}

// nameNewGraph names the graph for triples that are posted to the store itself (section 5.5).
func nameNewGraph(c *call) (*newGraph, error) {
	name := c.datasetURL("/data/" + strings.ToLower(rand.Text()))
	base, err := c.base(name)
	return &newGraph{target: target{name: rdf.IRI(name)}, base: base}, err
}

func deleteData(c *call) error {
	t, err := targetOf(c)
	if err != nil {
		return err
	}
	if t.whole {
		return fault.New(fault.InvalidArguments, "DELETE removes one graph: name it with ?graph=IRI or ?default")
	}
	writer, write, err := beginWrite(c, t.exists)
	if err != nil {
		return err
	}
	// As a load of nothing, removing a large graph keeps no other writer waiting.
	result, err := writer.Load(c.ctx(), service.Load{Write: write, Replace: []rdf.Term{t.name}})
	if err == nil && !result.Changed && result.Removed == 0 && !t.name.IsZero() {
		return t.notFound()
	}
	return sendResult(c, http.StatusOK, result, err)
}

// loadData adds documents of any format in one commit. Triples go to the default graph or the one
// named, and an administrator's load creates the dataset.
func loadData(c *call) error {
	t, err := targetOf(c)
	if err != nil {
		return err
	}
	var load service.Load
	if load.ReplaceLoaded, err = c.params.flag("replace"); err != nil {
		return err
	}
	if load.Write, err = conditionalWrite(c, nil); err != nil {
		return err
	}
	maxErrors, err := c.params.number("max-errors", rdfio.DefaultMaxErrors, wire.MostListedErrors)
	if err != nil {
		return err
	}
	loader, err := c.caller.Loader(c.op.Dataset)
	if err != nil {
		return err
	}
	return withUpload(c, c.server.limits.UploadSize, c.datasetURL("/data"), func(u *upload) error {
		u.errors.Max, u.replacing = maxErrors, load.ReplaceLoaded
		if !t.whole {
			u.place = func(q rdf.Quad) (rdf.Quad, error) {
				q.G = cmp.Or(q.G, t.name)
				return q, nil
			}
		}
		interim := newInterimAnswers(c)
		load.Documents, load.Prefixes, load.Progress = u.documents, &u.prefixes, interim.report
		result, err := loader.Load(c.ctx(), load)
		interim.end()
		return sendResult(c, createdStatus(result.Created), result, err)
	})
}

func createdStatus(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}
