package imports

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// maxSearchedBytes bounds a file that is read only to see whether it is an import.
const maxSearchedBytes = 16 << 20

// Finder finds on disk what owl:imports names, reading each file at most once. The zero
// Finder is ready for use.
type Finder struct {
	provided map[string][]string // by path: the ontologies that a file declares
}

// Find returns the file that a file: IRI names. For another IRI it returns the first that declares
// that ontology, among the candidates and then the files beside the importers.
func (f *Finder) Find(name rdf.Term, candidates, importers []string) (path string, found bool) {
	if path, local := rdfio.FilePath(name.Value()); local {
		info, err := os.Stat(path)
		return path, err == nil && info.Mode().IsRegular()
	}
	for _, path := range slices.Concat(candidates, neighbours(importers)) {
		if slices.Contains(f.ontologiesIn(path), Name(name)) {
			return path, true
		}
	}
	return "", false
}

func neighbours(paths []string) (found []string) {
	searched := map[string]bool{}
	for _, path := range paths {
		folder := filepath.Dir(path)
		if searched[folder] {
			continue
		}
		searched[folder] = true
		entries, _ := os.ReadDir(folder) // an import that cannot be found is reported as missing
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			_, unknown := rdfio.FormatOfFile(path)
			info, err := os.Stat(path) // It follows a link, as entry.Info does not.
			if unknown == nil && err == nil && info.Mode().IsRegular() && info.Size() <= maxSearchedBytes && !strings.HasPrefix(entry.Name(), ".") {
				found = append(found, path)
			}
		}
	}
	return found
}

// ontologiesIn returns the ontologies that a file declares before any error in it. The error is
// reported if the file is then imported.
func (f *Finder) ontologiesIn(path string) []string {
	names, searched := f.provided[path]
	if searched {
		return names
	}
	if parser, err := rdfio.Open(path, rdfio.Options{Reuse: true, LocalContexts: true, MaxBytes: maxSearchedBytes}); err == nil {
		defer parser.Close()
		_ = parser.Each(func(q rdf.Quad) error {
			if name := Provided(q); name != "" {
				names = append(names, strings.Clone(name))
			}
			return nil
		})
	}
	if f.provided == nil {
		f.provided = map[string][]string{}
	}
	f.provided[path] = names
	return names
}
