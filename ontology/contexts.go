package ontology

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// Contexts returns the JSON-LD contexts that the package keeps.
func (p *Package) Contexts() rdfio.Contexts { return rdfio.ContextsOf(p.contexts) }

// ReadContexts returns the JSON-LD contexts that the packages among some paths keep, and reads nothing else of them.
func ReadContexts(paths ...string) (rdfio.Contexts, error) {
	r := newReader()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if _, err := r.addContexts(folder{os.DirFS(path), path}); err != nil {
				return nil, err
			}
		}
	}
	return rdfio.ContextsOf(r.contexts), nil
}

// addContexts reads the copies that a folder's manifest lists, and returns their names. That comes before the
// folder's documents, which may need them.
func (r *reader) addContexts(f folder) (names []string, _ error) {
	entries, _ := fs.ReadDir(f.files, ".") // Walking the folder reports the error.
	i := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return IsManifest(entry.Name()) })
	if i < 0 {
		return nil, nil
	}
	manifest, err := r.readManifest(f, entries[i].Name())
	if err != nil {
		return nil, err
	}
	for _, url := range slices.Sorted(maps.Keys(manifest.Contexts)) {
		name := path.Clean(manifest.Contexts[url])
		if !rdf.IsValidIRI(url) || !fs.ValidPath(name) {
			return nil, fault.New(fault.InvalidArguments, "%s: contexts must map each URL to a file inside the package, not %q to %q", f.display(entries[i].Name()), url, name)
		}
		if r.contexts[url], err = r.readText(f, name); err != nil {
			return nil, err
		}
		if !json.Valid([]byte(r.contexts[url])) {
			return nil, fault.New(fault.InvalidArguments, "%s, the copy of the context %s, is not JSON", f.display(name), url)
		}
		names = append(names, name)
	}
	return names, nil
}
