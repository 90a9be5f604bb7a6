package ontology

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/blanklabel"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// IsPlain reports whether the package was made of RDF alone, with no manifest, question, contract
// or policy. Such a package says nothing about those, so installing it leaves them as they are.
func (p *Package) IsPlain() bool { return p.plain }

// Whole returns the package as one that replaces all of an installed one, even if it is plain.
func (p *Package) Whole() *Package {
	whole := *p
	whole.plain = false
	return &whole
}

// WithOWL returns the package with OWL inference on.
func (p *Package) WithOWL() *Package {
	with := *p
	with.Manifest.OWL = true
	with.hash = with.computeHash()
	return &with
}

// HasPolicy reports whether the package has any Rego.
func (p *Package) HasPolicy() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.files)), isRego)
}

func isRego(name string) bool { return strings.EqualFold(path.Ext(name), ".rego") }

// WithoutPolicy returns the package without its Rego.
func (p *Package) WithoutPolicy() *Package {
	files := maps.Clone(p.files)
	maps.DeleteFunc(files, func(name, _ string) bool { return isRego(name) || strings.HasPrefix(name, policiesFolder+"/") })
	return newPackage(p.Manifest, p.triples, p.prefixes, files, p.contexts)
}

// WithShapes returns the package with its shapes replaced by those of a plain one, if that has any.
// The manifest and the files stay, and so do the prefixes, and the vocabulary wherever the plain one
// gives a term no value for the same property. A package that is nothing but RDF itself is replaced whole.
func (p *Package) WithShapes(plain *Package) *Package {
	if plain.Manifest.OWL {
		p = p.WithOWL()
	} else if p.Manifest.OWL {
		plain = plain.WithOWL()
	}
	if len(p.files)+len(p.contexts) == 0 && p.Manifest == (Manifest{Mode: Enforce, OWL: p.Manifest.OWL}) {
		return plain.Whole()
	}
	oldShapes, oldVocabulary := splitShapes(p.triples)
	newShapes, newVocabulary := splitShapes(plain.triples)
	redefined := map[[2]rdf.Term]bool{}
	for _, t := range newVocabulary {
		redefined[[2]rdf.Term{t.S, t.P}] = t.S.IsIRI()
	}
	kept := slices.DeleteFunc(oldVocabulary, func(t rdf.Quad) bool { return redefined[[2]rdf.Term{t.S, t.P}] })
	if len(newShapes) == 0 {
		kept = append(kept, oldShapes...)
	}
	prefixes := new(rdf.Prefixes)
	for _, source := range []*rdf.Prefixes{p.prefixes, plain.prefixes} {
		for name, namespace := range source.All() {
			prefixes.Set(name, namespace)
		}
	}
	triples := slices.Concat(plain.triples, withOwnBlanks(withBlanks(kept, p.triples)))
	return newPackage(p.Manifest, relabel(triples), prefixes, p.files, p.contexts)
}

// splitShapes divides what is said about IRIs, and about blank nodes that nothing leads to, into
// SHACL and the rest. Of a class or property that is also a shape, only the SHACL is the shape.
func splitShapes(triples []rdf.Quad) (shapes, vocabulary []rdf.Quad) {
	inSHACL := func(t rdf.Quad) bool { return isSHACL(t.P) || t.P == vocab.RDFType && isSHACL(t.O) }
	isShape, isTerm, isNested := map[rdf.Term]bool{}, map[rdf.Term]bool{}, map[rdf.Term]bool{}
	for _, t := range triples {
		// An ontology's prefix declarations are in SHACL, but make it no shape.
		isShape[t.S] = isShape[t.S] || inSHACL(t) && t.P != vocab.SHDeclare
		isTerm[t.S] = isTerm[t.S] || !inSHACL(t) && (t.P == vocab.RDFType || t.P == vocab.RDFSSubClassOf)
		blanklabel.Each(t.O, func(blank rdf.Term) { isNested[blank] = true })
	}
	for _, t := range triples {
		switch {
		case isNested[t.S]:
		case isShape[t.S] && (inSHACL(t) || !isTerm[t.S]):
			shapes = append(shapes, t)
		default:
			vocabulary = append(vocabulary, t)
		}
	}
	return shapes, vocabulary
}

func isSHACL(t rdf.Term) bool { return t.IsIRI() && strings.HasPrefix(t.Value(), vocab.SH) }

// withBlanks adds to some triples those of a graph about the blank nodes that they lead to.
func withBlanks(triples, graph []rdf.Quad) []rdf.Quad {
	about := map[rdf.Term][]rdf.Quad{}
	for _, t := range graph {
		if t.S.IsBlank() {
			about[t.S] = append(about[t.S], t)
		}
	}
	for i := 0; i < len(triples); i++ {
		blanklabel.Each(triples[i].O, func(blank rdf.Term) {
			triples = append(triples, about[blank]...)
			delete(about, blank)
		})
	}
	return triples
}

// withOwnBlanks gives blank nodes labels that no other package has.
func withOwnBlanks(triples []rdf.Quad) []rdf.Quad {
	label := func(blank rdf.Term) string { return "kept-" + blank.Value() }
	for i, t := range triples {
		triples[i] = blanklabel.RenameIn(t, label)
	}
	return triples
}
