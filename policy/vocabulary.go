package policy

import (
	"slices"

	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A vocabulary is what the names in read rules mean. Views take the hierarchies from here as well as
// from the data, since they also govern past states, which lack the installed ontology.
type vocabulary struct {
	*objects.Schema
	subproperties map[rdf.Term][]rdf.Term // direct ones
}

func newVocabulary(pkg *ontology.Package) (*vocabulary, error) {
	model, err := pkg.Compile()
	if err != nil {
		return nil, err
	}
	v := &vocabulary{objects.NewSchema(model, pkg.Quads()), map[rdf.Term][]rdf.Term{}}
	for _, q := range pkg.Quads() {
		if q.P == vocab.RDFSSubPropertyOf {
			v.subproperties[q.O] = append(v.subproperties[q.O], q.S)
		}
	}
	return v, nil
}

// withSubproperties adds a property, and all that entail it, to a set.
func (v *vocabulary) withSubproperties(set []property, p property) []property {
	if slices.Contains(set, p) {
		return set
	}
	set = append(set, p)
	for _, sub := range v.subproperties[p.predicate] {
		set = v.withSubproperties(set, property{sub, p.inverse})
	}
	return set
}
