package api

import (
	"bufio"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"unsafe"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// PackageType is the media type of an encoded [ontology.Package].
const PackageType = "application/vnd.ontic.package"

// Ontology is the JSON answer to GET /ontology: one version, and the list of them all.
type Ontology struct {
	dataset.OntologyVersion
	Versions []dataset.OntologyVersion `json:"versions"`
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

func (c *call) readOntologyBody() (b ontologyBody, err error) {
	err = c.withUpload(c.server.limits.RequestSize, c.datasetURL("/ontology"), func(u *upload) error {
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
	if mediaType != PackageType && mediaType != UpdateType {
		b.documents++
		return u.parse(p, "f"+strconv.Itoa(b.documents), func(r *rdfio.Reader) error {
			// Prefixes let a short document hold long terms, so it is the terms that count.
			return r.Each(func(q rdf.Quad) error {
				b.quads, u.unparsed = append(b.quads, q.Clone()), 0
				return c.charge(len(q.S.Key()) + len(q.P.Key()) + len(q.O.Key()) + len(q.G.Key()) + int(unsafe.Sizeof(q)))
			})
		})
	}
	content, err := io.ReadAll(c.hold(p.content))
	switch {
	case err != nil:
		return err
	case mediaType == UpdateType && b.migration == "":
		b.migration = string(content)
		return nil
	case mediaType == PackageType && b.pkg == nil:
		b.pkg, err = ontology.Unmarshal(content)
		return err
	default:
		return fault.New(fault.InvalidArguments, "the body may have only one part of type %s", mediaType)
	}
}

// apply reads what installing and rolling back have in common.
func (c *call) apply() (a dataset.Apply, sent ontologyBody, err error) {
	if a.AcceptExisting, err = c.params.flag("accept-existing"); err != nil {
		return a, sent, err
	}
	if a.RemovePolicy, err = c.params.flag("remove-policy"); err != nil {
		return a, sent, err
	}
	if a.Write, err = c.write(nil); err != nil {
		return a, sent, err
	}
	sent, err = c.readOntologyBody()
	a.Package, a.Migration = sent.pkg, sent.migration
	return a, sent, err
}

func (s *Server) putOntology(c *call) error {
	a, sent, err := c.apply()
	if err != nil {
		return err
	}
	if (sent.documents > 0) == (sent.pkg != nil) {
		return fault.New(fault.InvalidArguments, "the body must hold either RDF documents or one package")
	}
	if a.Package == nil {
		a.Package = ontology.FromQuads(sent.quads, sent.prefixes)
	}
	return c.sendApplied(s.catalog.Apply(c.ctx(), c.name, a))
}

func (s *Server) rollBackOntology(c *call) error {
	number, err := c.requiredVersion("version")
	if err != nil {
		return err
	}
	d, err := c.dataset()
	if err != nil {
		return err
	}
	a, sent, err := c.apply()
	if err != nil {
		return err
	}
	if sent.documents > 0 || sent.pkg != nil {
		return badRequest(http.StatusUnsupportedMediaType, "the body of a rollback can only be a migration, as %s", UpdateType)
	}
	return c.sendApplied(d.RollBack(c.ctx(), number, a))
}

func (c *call) sendApplied(applied dataset.Applied, err error) error {
	if err != nil {
		return asPrecondition(err)
	}
	c.tagCommit(applied.Commit.ID)
	return sendJSON(c, createdStatus(applied.Created), applied)
}

func (c *call) requiredVersion(name string) (int, error) {
	if !c.params.has(name) {
		return 0, fault.New(fault.InvalidArguments, "the parameter %s must give an ontology version's number", name)
	}
	return c.params.number(name, 0, math.MaxInt32)
}

// ontologyVersion returns the version that a parameter names, or else the installed one.
func (c *call) ontologyVersion(d *dataset.Dataset, name string) (*ontology.Package, dataset.OntologyVersion, error) {
	number, err := c.params.number(name, 0, math.MaxInt32)
	if err != nil {
		return nil, dataset.OntologyVersion{}, err
	}
	return d.Ontology(c.ctx(), number)
}

func (s *Server) getOntology(c *call) error {
	chosen, err := c.negotiate(ontologyOffers)
	if err != nil {
		return err
	}
	d, err := c.dataset()
	if err != nil {
		return err
	}
	pkg, version, err := c.ontologyVersion(d, "version")
	if err != nil {
		return err
	}
	if chosen.format != jsonOffer.format {
		return send(c, http.StatusOK, chosen, func(w *reply) error {
			return rdfio.WriteAll(w, rdfio.Format(chosen.format), pkg.Quads(), pkg.Prefixes())
		})
	}
	versions, err := d.OntologyVersions(c.ctx())
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, Ontology{version, versions})
}

func (s *Server) diffOntology(c *call) error {
	if _, err := c.requiredVersion("from"); err != nil {
		return err
	}
	d, err := c.dataset()
	if err != nil {
		return err
	}
	from, _, err := c.ontologyVersion(d, "from")
	if err != nil {
		return err
	}
	to, _, err := c.ontologyVersion(d, "to")
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, ontology.Compare(from, to))
}
