package shapes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/imports"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// CheckComplete gives a fault.InvalidArguments if the shapes ask for something that cannot be
// checked. Compile does not, because a dataset must still open with the shapes that it has.
func (m *Model) CheckComplete() error { return incomplete(m.Unchecked) }

// CheckComplete is Model.CheckComplete for one shape and those that its constraints lead to.
func (s *Shape) CheckComplete() error {
	var reasons []string
	for _, reached := range reachable([]*Shape{s}, (*Shape).references) {
		reasons = append(reasons, reached.unchecked...)
	}
	return incomplete(reasons)
}

func incomplete(reasons []string) error {
	if len(reasons) == 0 {
		return nil
	}
	return fault.New(fault.InvalidArguments, "the shapes cannot be checked in full:%s", listOfReasons(reasons))
}

// cannotCheck records a part of a shape that will not do what its author asked for.
func (c *compiler) cannotCheck(shape *Shape, format string, args ...any) {
	reason := fmt.Sprintf("shape %s: %s", c.locate(shape.Node), fmt.Sprintf(format, args...))
	shape.unchecked = append(shape.unchecked, reason)
	if !c.reported[reason] {
		c.reported[reason] = true
		c.model.Unchecked = append(c.model.Unchecked, reason)
	}
}

// checkDefined finds a shape that is only named. SHACL lets every node conform to it, but the cause
// is a missing file, a misspelling, or a class where a shape was meant.
func (c *compiler) checkDefined(shape *Shape) error {
	if !shape.Node.IsIRI() || c.isDefined(shape.Node) {
		return nil
	}
	remedy := "add the file that defines it, or declare it a sh:NodeShape if it is meant to be empty"
	if len(c.missingImports) > 0 {
		remedy = "add the file that defines it, which may be the missing import " + c.likeliestImport(shape.Node).String()
	}
	c.cannotCheck(shape, "it is used but not defined; %s", remedy)
	return nil
}

func (c *compiler) isDefined(node rdf.Term) bool {
	return c.isInstance(node, vocab.SHNodeShape, vocab.SHPropertyShape) ||
		slices.ContainsFunc(c.predicates[node], func(predicate rdf.Term) bool {
			return isSHACL(predicate) || c.declared[predicate] || isExtensionParameter(predicate)
		})
}

// likeliestImport guesses which missing import defines a term. There must be at least one.
func (c *compiler) likeliestImport(term rdf.Term) rdf.Term {
	if missing, found := c.missingImportOf(term); found {
		return missing
	}
	return c.missingImports[0]
}

// missingImportOf returns the missing import whose IRI is the namespace of a term.
func (c *compiler) missingImportOf(term rdf.Term) (rdf.Term, bool) {
	namespace := imports.Name(rdf.IRI(namespaceOf(term)))
	i := slices.IndexFunc(c.missingImports, func(missing rdf.Term) bool { return imports.Name(missing) == namespace })
	if i < 0 {
		return rdf.Term{}, false
	}
	return c.missingImports[i], true
}

func namespaceOf(iri rdf.Term) string {
	return iri.Value()[:strings.LastIndexAny(iri.Value(), "#/")+1]
}
