package api

import (
	"bufio"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"
	"unsafe"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/outline"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func ontologyRoutes() []route {
	installing := func(takes ...string) options {
		return options{conditions: allConditions, stream: true, guard: true, takes: takes}
	}
	return []route{
		bind(routes.Validate, negotiating(validate), options{runs: service.OnReplica, guard: true, takes: rdfUploads(), gives: reportOffers}),
		bind(routes.Violations, negotiating(violations), options{stream: true, guard: true, gives: reportOffers}),
		bind(routes.Why, explainTriple, options{guard: true}),
		bind(routes.GetOntology, negotiating(getOntology), options{gives: ontologyOffers}),
		bind(routes.PutOntology, using((*call).installer, putOntology), installing(append(rdfUploads(), wire.PackageType)...)),
		bind(routes.RollBack, using((*call).installer, rollBackOntology), installing(wire.UpdateType)),
		answering(routes.DiffOntology, diffOntology),
		bind(routes.Prefixes, getPrefixes, options{}),
		answering(routes.Context, getContext),
		bind(routes.Outline, getOutline, options{output: either(jsonshape.Refer[outline.Overview], jsonshape.Refer[outline.Detail])}),
	}
}

var ontologyOffers = append([]offer{jsonOffer}, graphOffers...)

// An ontologyBody is what a request sends: RDF documents or a package, and perhaps a migration.
type ontologyBody struct {
	documents int
	quads     []rdf.Quad
	prefixes  *rdf.Prefixes
	pkg       *ontology.Package
	migration string
}

func readOntologyBody(c *call) (b ontologyBody, err error) {
	err = withUpload(c, c.server.limits.RequestSize, c.datasetURL("/ontology"), func(u *upload) error {
		content := bufio.NewReader(u.content)
		if _, err := content.Peek(1); errors.Is(err, io.EOF) { // some clients send no body as an empty chunked one
			return nil
		} else if err != nil {
			return c.body.explain(err)
		}
		u.content, b.prefixes = content, &u.prefixes
		for p, err := range u.parts() {
			if err == nil {
				err = c.body.explain(b.add(c, u, p))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return b, err
}

func (b *ontologyBody) add(c *call, u *upload, p part) error {
	mediaType, err := mediaTypeOf(p.contentType)
	if err != nil {
		return err
	}
	if mediaType != wire.PackageType && mediaType != wire.UpdateType {
		b.documents++
		return u.parse(p, "f"+strconv.Itoa(b.documents), func(r *rdfio.Reader) error {
			// Prefixes let a short document hold long terms, so it is the terms that count.
			return r.Each(func(q rdf.Quad) error {
				b.quads, u.unparsed = append(b.quads, q.Clone()), 0
				return c.caller.Hold(len(q.S.Key()) + len(q.P.Key()) + len(q.O.Key()) + len(q.G.Key()) + int(unsafe.Sizeof(q)))
			})
		})
	}
	content, err := io.ReadAll(c.hold(p.content))
	switch {
	case err != nil:
		return err
	case mediaType == wire.UpdateType && b.migration == "":
		b.migration = string(content)
		return nil
	case mediaType == wire.PackageType && b.pkg == nil:
		b.pkg, err = ontology.Unmarshal(content)
		return err
	default:
		return fault.New(fault.InvalidArguments, "the body may have only one part of type %s", mediaType)
	}
}

// readApply reads what installing and rolling back have in common.
func readApply(c *call) (a service.Apply, sent ontologyBody, err error) {
	if a.AcceptExisting, err = c.params.flag("accept-existing"); err != nil {
		return a, sent, err
	}
	if a.RemovePolicy, err = c.params.flag("remove-policy"); err != nil {
		return a, sent, err
	}
	const longestWait = 3600
	seconds, err := c.params.number("wait", 0, longestWait)
	if a.Wait = time.Duration(seconds) * time.Second; err != nil {
		return a, sent, err
	}
	if a.Write, err = conditionalWrite(c, nil); err != nil {
		return a, sent, err
	}
	sent, err = readOntologyBody(c)
	a.Package, a.Migration = sent.pkg, sent.migration
	return a, sent, err
}

func putOntology(c *call, installer service.Installer) error {
	a, sent, err := readApply(c)
	if err != nil {
		return err
	}
	if (sent.documents > 0) == (sent.pkg != nil) {
		return fault.New(fault.InvalidArguments, "the body must hold either RDF documents or one package")
	}
	if a.Package == nil {
		a.Package = ontology.FromQuads(sent.quads, sent.prefixes)
	}
	if owl, err := c.params.flag("owl"); err != nil {
		return err
	} else if owl {
		a.Package = a.Package.WithOWL()
	}
	applied, err := installer.Apply(c.ctx(), a)
	return sendApplied(c, applied, err)
}

func rollBackOntology(c *call, installer service.Installer) error {
	number, err := requiredVersion(c, "version")
	if err != nil {
		return err
	}
	if _, err := c.dataset(); err != nil {
		return err
	}
	a, sent, err := readApply(c)
	if err != nil {
		return err
	}
	if sent.documents > 0 || sent.pkg != nil {
		return badRequest(http.StatusUnsupportedMediaType, "the body of a rollback can only be a migration, as %s", wire.UpdateType)
	}
	applied, err := installer.RollBack(c.ctx(), number, a)
	return sendApplied(c, applied, err)
}

func sendApplied(c *call, applied wire.Applied, err error) error {
	if err != nil {
		return asPrecondition(err)
	}
	tagCommit(c, applied.Commit.ID)
	return sendJSON(c, createdStatus(applied.Created), applied)
}

func requiredVersion(c *call, name string) (int, error) {
	if !c.params.has(name) {
		return 0, fault.New(fault.InvalidArguments, "the parameter %s must give an ontology version's number", name)
	}
	return c.params.number(name, 0, math.MaxInt32)
}

// ontologyVersion returns the version that a parameter names, or else the installed one.
func ontologyVersion(c *call, history service.History, name string) (*ontology.Package, wire.OntologyVersion, error) {
	number, err := c.params.number(name, 0, math.MaxInt32)
	if err != nil {
		return nil, wire.OntologyVersion{}, err
	}
	return history.Ontology(c.ctx(), number)
}

func getOntology(c *call, chosen *offer) error {
	history, err := c.history()
	if err != nil {
		return err
	}
	pkg, version, err := ontologyVersion(c, history, "version")
	if err != nil {
		return err
	}
	if chosen.format != jsonOffer.format {
		return send(c, http.StatusOK, chosen, func(w *reply) error {
			return rdfio.WriteAll(w, rdfio.Format(chosen.format), pkg.Quads(), pkg.Prefixes())
		})
	}
	versions, err := history.OntologyVersions(c.ctx())
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, wire.Ontology{OntologyVersion: version, Versions: versions})
}

func diffOntology(c *call) (diff wire.OntologyDiff, _ error) {
	if _, err := requiredVersion(c, "from"); err != nil {
		return diff, err
	}
	history, err := c.history()
	if err != nil {
		return diff, err
	}
	from, _, err := ontologyVersion(c, history, "from")
	if err != nil {
		return diff, err
	}
	to, _, err := ontologyVersion(c, history, "to")
	if err != nil {
		return diff, err
	}
	return *ontology.Compare(from, to), nil
}
