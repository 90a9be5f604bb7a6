package shapes

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// DASH and TOSH are published libraries of constraint components. Shapes often use them without
// their definitions, as the editors that write such shapes have them built in.
const (
	dash = "http://datashapes.org/dash#"
	tosh = "http://topbraid.org/tosh#"

	// These are the parameters that declare a constraint. Of DASH's, dash.ttl defines all but reifiableBy and
	// scriptConstraint. The other terms are annotations.
	dashParameters = " closedByTypes coExistsWith hasValueIn hasValueWithClass nonRecursive reifiableBy rootClass" +
		" scriptConstraint singleLine stem subSetOf symmetric uniqueValueForClass uriStart "
	toshParameters = " memberShape shapeInGraph useDeclaredDatatype "
)

// These vocabularies are known to define no constraint beyond those above.
const describingNamespaces = " " + dash + " " + tosh +
	" http://purl.org/dc/terms/ http://purl.org/dc/elements/1.1/ http://www.w3.org/2004/02/skos/core#" +
	" http://www.w3.org/2008/05/skos-xl# http://www.w3.org/ns/prov# http://www.w3.org/ns/dcat# http://www.w3.org/ns/adms#" +
	" http://xmlns.com/foaf/0.1/ http://schema.org/ https://schema.org/ http://purl.org/vocab/vann/" +
	" http://www.w3.org/2003/06/sw-vocab-status/ns# http://qudt.org/schema/qudt/ http://datashapes.org/graphql# "

func isExtensionParameter(predicate rdf.Term) bool {
	if name, found := strings.CutPrefix(predicate.Value(), dash); found {
		return listed(dashParameters, name)
	}
	name, found := strings.CutPrefix(predicate.Value(), tosh)
	return found && listed(toshParameters, name)
}

// constrainsNothing reports whether a shape's use of a predicate is known to need no check: it is an
// annotation, or a parameter such as dash:singleLine that is switched off.
func (c *compiler) constrainsNothing(shape *Shape, predicate rdf.Term) bool {
	if !isExtensionParameter(predicate) {
		return listed(describingNamespaces, namespaceOf(predicate))
	}
	return !slices.ContainsFunc(c.values(shape.Node, predicate), func(value rdf.Term) bool {
		return !aBoolean.admits(value) || value.Value() != "false"
	})
}

// checkExtensions finds the constraints of a shape whose components the shapes graph does not define.
func (c *compiler) checkExtensions(shape *Shape) error {
	for _, predicate := range c.predicates[shape.Node] {
		if isSHACL(predicate) || c.declared[predicate] || c.constrainsNothing(shape, predicate) {
			continue
		}
		if isExtensionParameter(predicate) {
			c.cannotCheck(shape, "%s is a constraint whose component is not defined; "+
				"add that sh:ConstraintComponent to the shapes, or say the same in SHACL's own terms", c.name(predicate))
			continue
		}
		// A shape that is also a class carries the annotations of whatever its ontology imports.
		missing, found := c.missingImportOf(predicate)
		if found && !c.has(predicate, vocab.RDFType) && !c.targetsItself(shape.Node) {
			c.cannotCheck(shape, "%s may be a constraint that the missing import %s defines; add that file, or declare it an owl:AnnotationProperty",
				c.name(predicate), missing)
		}
	}
	return nil
}
