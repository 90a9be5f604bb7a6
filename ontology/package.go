// Package ontology reads, encodes, compares and checks ontology packages: the shapes and
// vocabulary that govern a dataset, with the files that are versioned beside them.
//
// [Read] makes a [Package] from folders and RDF files, with its [Manifest] and local imports. Equal
// content has an equal hash, however it was written. [Package.Compile] gives the model of its shapes,
// and [Package.Check] tries it on sample data. [Starter] and [Draft] make the files of a new one.
package ontology

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/blanklabel"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
)

// Package is one version of an ontology. It is self-contained, and not changed once made.
type Package struct {
	Manifest Manifest

	triples  []rdf.Quad // sorted, without repeats
	prefixes *rdf.Prefixes
	files    map[string]string // questions, action contracts, Rego and mappings, by slash-separated path
	contexts map[string]string // JSON-LD, by URL
	hash     string
	plain    bool // see IsPlain; it is no part of the content

	passedOver []string // no part of the content, so neither hashed nor encoded
}

// FromQuads returns the package of a plain shapes graph. Graph names are dropped, and prefixes may
// be nil.
func FromQuads(quads []rdf.Quad, prefixes *rdf.Prefixes) *Package {
	p := newPackage(Manifest{Mode: Enforce}, relabel(quads), prefixes, nil, nil)
	p.plain = true
	return p
}

// newPackage takes ownership of its arguments. Their order does not affect the result.
func newPackage(manifest Manifest, triples []rdf.Quad, prefixes *rdf.Prefixes, files, contexts map[string]string) *Package {
	p := &Package{Manifest: manifest, triples: sortedSet(triples), prefixes: new(rdf.Prefixes), files: files, contexts: contexts}
	namespaces := maps.Collect(prefixes.All())
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		p.prefixes.Set(name, namespaces[name])
	}
	p.hash = p.computeHash()
	return p
}

// relabel returns the distinct triples of quads, with labels that do not depend on how the source
// named or ordered its blank nodes.
func relabel(quads []rdf.Quad) []rdf.Quad {
	triples := slices.Clone(quads)
	for i := range triples {
		triples[i].G = rdf.Term{}
	}
	triples = sortedSet(triples)
	label := blanklabel.Of(triples)
	for i, t := range triples {
		triples[i] = blanklabel.RenameIn(t, label)
	}
	return triples
}

func sortedSet(triples []rdf.Quad) []rdf.Quad {
	slices.SortFunc(triples, func(a, b rdf.Quad) int {
		switch {
		case a.S != b.S:
			return strings.Compare(a.S.Key(), b.S.Key())
		case a.P != b.P:
			return strings.Compare(a.P.Key(), b.P.Key())
		default:
			return strings.Compare(a.O.Key(), b.O.Key())
		}
	})
	return slices.Compact(triples)
}

// Quads returns the shapes and vocabulary in the default graph. A blank node's label follows from
// what is said about it, so an unchanged shape has the same labels in every version. The caller
// must not change the slice.
func (p *Package) Quads() []rdf.Quad { return p.triples }

// Prefixes returns the prefixes of the source files, which the caller must not change.
func (p *Package) Prefixes() *rdf.Prefixes { return p.prefixes }

// Files returns the paths and texts of the questions, action contracts, Rego and mappings, in order of path.
func (p *Package) Files() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range slices.Sorted(maps.Keys(p.files)) {
			if !yield(name, p.files[name]) {
				return
			}
		}
	}
}

// PassedOver returns a sentence for each file of the package's folders that was not read, outside
// the folders of sample data and cases. A package that was decoded has none.
func (p *Package) PassedOver() []string { return p.passedOver }

// Hash identifies the package's content, as "sha256:" and hexadecimal digits.
func (p *Package) Hash() string { return p.hash }

// Compile returns the model of the package's shapes under its manifest's options.
func (p *Package) Compile() (*shapes.Model, error) {
	m := p.Manifest
	return shapes.Compile(p.triples, shapes.Options{Prefixes: p.prefixes, Rules: m.Rules, RDFS: m.RDFS, OWL: m.OWL, IgnoreUnknownTerms: m.IgnoreUnknownTerms})
}

// settings returns the manifest's values and the prefixes, by the names that people see. Those
// that are unset are left out, so that a new setting does not change existing hashes.
func (p *Package) settings() map[string]string {
	m := p.Manifest
	settings := map[string]string{"name": m.Name, "version": m.Version, "description": m.Description, "mode": string(m.Mode)}
	for name, on := range map[string]bool{"rules": m.Rules, "rdfs": m.RDFS, "owl": m.OWL, "ignoreUnknownTerms": m.IgnoreUnknownTerms} {
		if on {
			settings[name] = "true"
		}
	}
	for name, namespace := range p.prefixes.All() {
		settings["prefix "+name+":"] = namespace
	}
	for url, document := range p.contexts {
		settings["context "+url] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(document)))
	}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	return settings
}

func (p *Package) computeHash() string {
	var content []byte
	for _, section := range []map[string]string{p.settings(), p.files} {
		content = fmt.Appendf(content, "%d\n", len(section))
		for _, name := range slices.Sorted(maps.Keys(section)) {
			content = fmt.Appendf(content, "%d:%s%d:%s", len(name), name, len(section[name]), section[name])
		}
	}
	sum := sha256.Sum256(p.appendTriples(content))
	return "sha256:" + hex.EncodeToString(sum[:])
}

func (p *Package) appendTriples(dst []byte) []byte {
	for _, t := range p.triples {
		dst = append(t.Append(dst), '\n')
	}
	return dst
}
