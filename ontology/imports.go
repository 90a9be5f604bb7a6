package ontology

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
)

// addImportable reads the files and folders that a manifest lists under imports.
func (r *reader) addImportable(f folder, listed []string) error {
	if f.path == "" && len(listed) > 0 {
		return fmt.Errorf("%s: a package that is not on disk must keep its imports in %s/", r.manifestName, importsFolder)
	}
	for i, path := range listed {
		if !filepath.IsAbs(path) {
			listed[i] = f.display(path)
		}
	}
	listing, err := rdfio.List(listed)
	r.passedOver = append(r.passedOver, listing.PassedOver...)
	for i := 0; err == nil && i < len(listing.Files); i++ {
		err = r.addFile(listing.Files[i], &r.importable)
	}
	if err != nil {
		return fmt.Errorf("%s: imports: %w", r.manifestName, err)
	}
	return nil
}

// withImports returns the quads of the sources and of all that they import, directly or not, and
// makes those imports sources. The shapes compiler names the imports that are still missing.
func (r *reader) withImports() (quads []rdf.Quad, err error) {
	tried := map[rdf.Term]bool{}
	for merged := 0; merged < len(r.sources); {
		for ; merged < len(r.sources); merged++ {
			quads = append(quads, r.sources[merged].quads...)
		}
		for _, name := range shapes.MissingImports(quads) {
			if tried[name] {
				continue
			}
			tried[name] = true
			if err := r.resolve(name); err != nil {
				return nil, err
			}
			if slices.ContainsFunc(r.sources, func(d *document) bool { return d.base == name.Value() }) {
				// A document imported by its location need not declare itself.
				quads = append(quads, rdf.Quad{S: name, P: vocab.RDFType, O: vocab.OWLOntology})
			}
		}
	}
	return quads, nil
}

// resolve adds to the sources the document that an import names, if there is one.
func (r *reader) resolve(name rdf.Term) error {
	if i := slices.IndexFunc(r.importable, func(d *document) bool { return d.provides(name) }); i >= 0 {
		r.sources = append(r.sources, r.importable[i])
		r.importable = slices.Delete(r.importable, i, i+1)
		return nil
	}
	if len(r.seen) == 0 {
		return nil // a package that is not on disk reads nothing from it
	}
	if path, found := r.finder.Find(name, nil, r.plainFiles); found {
		return r.addPlainFile(path)
	}
	return nil
}

func (d *document) provides(name rdf.Term) bool {
	wanted := shapes.OntologyName(name)
	return d.base == name.Value() || slices.ContainsFunc(d.quads, func(q rdf.Quad) bool { return shapes.ProvidedOntology(q) == wanted })
}
