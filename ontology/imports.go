package ontology

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/onticdb/ontic/internal/imports"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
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
func (r *reader) withImports() ([]rdf.Quad, error) {
	merged, tried := 0, map[rdf.Term]bool{}
	unread := func() (quads []rdf.Quad, _ error) {
		for ; merged < len(r.sources); merged++ {
			quads = append(quads, r.sources[merged].quads...)
		}
		return quads, nil
	}
	return imports.Resolve(unread, func(name rdf.Term) (bool, error) {
		if tried[name] {
			return false, nil
		}
		tried[name] = true
		err := r.resolve(name)
		// A document imported by its location need not declare itself.
		return slices.ContainsFunc(r.sources, func(d *document) bool { return d.base == name.Value() }), err
	})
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
	wanted := imports.Name(name)
	return d.base == name.Value() || slices.ContainsFunc(d.quads, func(q rdf.Quad) bool { return imports.Provided(q) == wanted })
}
