package ontology

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

//go:embed starter
var starter embed.FS

const manifestDefaults = `version: 0.1.0

# enforce refuses a commit that adds a violation; report admits and tracks it.
mode: enforce

# Inference from sh:rule, from the RDFS class and property hierarchies, and by OWL 2 RL.
rules: false
rdfs: false
owl: false
`

const draftHeading = `# Drafted from data, which conforms to these shapes. They say what was seen, not what is meant:
# review every count, and change the shape: namespace to your own.

`

// Scaffold holds the files of a new package by slash-separated path.
type Scaffold map[string][]byte

// NewScaffold returns a package that has only its manifest.
func NewScaffold(name string) (Scaffold, error) {
	if err := (&Manifest{Name: name, Mode: Enforce}).check(); err != nil {
		return nil, err
	}
	line, err := yaml.Marshal(map[string]string{"name": name})
	return Scaffold{ManifestFile: append(line, manifestDefaults...)}, err
}

// Starter returns a small package that passes Check, with sample data and one question.
func Starter(name string) (Scaffold, error) {
	s, err := NewScaffold(name)
	if err != nil {
		return nil, err
	}
	return s, fs.WalkDir(starter, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s[strings.TrimPrefix(path, "starter/")], err = starter.ReadFile(path)
		}
		return err
	})
}

// Draft returns a package with a shape for each class in data, to which the data conforms. The
// prefixes, which may be nil, shorten the names in it.
func Draft(name string, data *graph.Snapshot, prefixes *rdf.Prefixes) (Scaffold, error) {
	s, err := NewScaffold(name)
	if err != nil {
		return nil, err
	}
	namespace := "https://example.org/" + url.PathEscape(name) + "/shapes#"
	triples := draft(data, namespace)
	if len(triples) == 0 {
		return nil, fault.New(fault.InvalidArguments, "there is nothing to draft shapes from: no node has an rdf:type outside RDF, RDFS, OWL and SHACL")
	}
	known := vocab.Prefixes()
	known.Set("shape", namespace)
	known.Merge(prefixes)
	text := bytes.NewBufferString(draftHeading)
	err = rdfio.WriteAll(text, rdfio.Turtle, triples, usedPrefixes(known, triples))
	s["shapes.ttl"] = text.Bytes()
	return s, err
}

func usedPrefixes(known *rdf.Prefixes, triples []rdf.Quad) *rdf.Prefixes {
	used := new(rdf.Prefixes)
	for _, t := range triples {
		for _, term := range []rdf.Term{t.S, t.P, t.O} {
			if name, _, ok := known.Shorten(term.Value()); ok && term.IsIRI() {
				namespace, _ := known.Namespace(name)
				used.Set(name, namespace)
			}
		}
	}
	return used
}

// Write creates the files under a folder and returns their paths. If any exists, it writes none.
func (s Scaffold) Write(folder string) (paths []string, err error) {
	names := slices.Sorted(maps.Keys(s))
	for _, name := range names {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s already exists, so nothing was written", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		paths = append(paths, path)
	}
	for i, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, s[names[i]], 0o644); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
