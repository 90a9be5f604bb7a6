package contracts

import (
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// TypeField stands for rdf:type among the fields that an action changes.
const TypeField = "type"

// A permission lets effects change one predicate of the objects of one type.
type permission struct {
	owner     *objects.Type
	predicate rdf.Term
}

func (c *compiler) modifySet() error {
	for typeName, fields := range c.doc.Modifies {
		t, err := c.schema.Type(typeName)
		if err != nil {
			return fmt.Errorf("modifies: %w", err)
		}
		for _, name := range fields {
			switch f, err := t.Field(name); {
			case err != nil && name == TypeField:
				c.modifies = append(c.modifies, permission{t, vocab.RDFType})
			case err != nil:
				return fmt.Errorf("modifies: %w", err)
			case f.Inverse:
				return fmt.Errorf("modifies: %s of %s is an inverse link: list the field at its other end", name, typeName)
			default:
				c.modifies = append(c.modifies, permission{t, f.Predicate})
			}
		}
	}
	return nil
}

// checkModified enforces the modify set. Only a new object is judged by the type that it has
// afterwards, so effects cannot gain a permission by retyping something.
func (c *Contract) checkModified(before, after *graph.Snapshot, triples []rdf.Quad) error {
	for _, q := range triples {
		permits := func(p permission) bool {
			return p.predicate == q.P && (q.P != vocab.RDFType || slices.Contains(p.owner.Classes(), q.O)) &&
				(hasType(before, q.S, p.owner) || !hasType(before, q.S, nil) && hasType(after, q.S, p.owner))
		}
		if !slices.ContainsFunc(c.modifies, permits) {
			return fault.New(fault.Forbidden, "%s would change %s of an object whose type its contract does not list under modifies",
				c.Name, c.schema.ID(q.P))
		}
	}
	return nil
}

// hasType reports whether a node is an object of a type, or has any type if t is nil.
func hasType(data *graph.Snapshot, node rdf.Term, t *objects.Type) bool {
	subject, known := data.Lookup(node)
	isA, used := data.Lookup(vocab.RDFType)
	if !known || !used {
		return false
	}
	for q := range data.Match(graph.Quad{S: subject, P: isA, G: graph.UnionGraph}) {
		if t == nil || slices.Contains(t.Classes(), data.Term(q.O)) {
			return true
		}
	}
	return false
}
