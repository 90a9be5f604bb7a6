package shapes

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/onticdb/ontic/internal/spelling"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// The local names of SHACL and its Advanced Features, each between spaces.
const (
	knownProperties = " targetClass targetNode targetObjectsOf targetSubjectsOf target deactivated message severity" +
		" path inversePath alternativePath zeroOrMorePath oneOrMorePath zeroOrOnePath class datatype nodeKind" +
		" minCount maxCount minExclusive minInclusive maxExclusive maxInclusive minLength maxLength pattern flags" +
		" languageIn uniqueLang equals disjoint lessThan lessThanOrEquals not and or xone node property" +
		" qualifiedValueShape qualifiedValueShapesDisjoint qualifiedMinCount qualifiedMaxCount closed" +
		" ignoredProperties hasValue in name description order group defaultValue sparql select ask construct update" +
		" prefixes declare prefix namespace parameter optional labelTemplate validator nodeValidator" +
		" propertyValidator returnType rule condition subject predicate object filterShape nodes intersection union" +
		" entailment shapesGraph suggestedShapesGraph shapesGraphWellFormed conforms result focusNode resultPath" +
		" resultMessage resultSeverity value sourceShape sourceConstraint sourceConstraintComponent detail" +
		" annotationProperty annotationValue annotationVarName resultAnnotation expression values minus exists if then else" +
		" distinct count min max sum groupConcat separator orderBy desc limit offset "
	severities   = " Info Warning Violation "
	knownClasses = " Shape NodeShape PropertyShape PropertyGroup NodeKind Severity" +
		" ConstraintComponent Parameter Parameterizable Validator PrefixDeclaration Target TargetType Function Rule" +
		" TripleRule ResultAnnotation AbstractResult ValidationReport ValidationResult SPARQLConstraint SPARQLTarget" +
		" SPARQLTargetType SPARQLRule SPARQLFunction SPARQLAskValidator SPARQLSelectValidator SPARQLExecutable" +
		" SPARQLAskExecutable SPARQLSelectExecutable SPARQLConstructExecutable SPARQLUpdateExecutable "
	// unimplemented holds terms of SHACL-JS and SHACL 1.2.
	unimplemented = " js jsFunctionName jsLibrary jsLibraryURL JSConstraint" +
		" JSValidator JSRule JSTarget JSTargetType JSFunction JSLibrary JSExecutable ShapeClass targetWhere" +
		" singleLine memberShape minListLength maxListLength uniqueMembers uniqueValuesFor nodeByExpression" +
		" reifierShape reificationRequired someValue subsetOf rootClass "
)

// draftTerms are from drafts of SHACL. Each has the term that took its place.
var draftTerms = map[string]string{"shape": "node", "nodeType": "nodeKind"}

// publishedSlips are not in SHACL, but the shapes of cube-link, science-on-schema.org, and DCAT-AP and its profiles have
// them, and were tested with validators that ignore them. Each has the term that it stands for.
var publishedSlips = map[string]string{"dataType": "datatype", "dateTime": "datatype", "Class": "class", "none": "not"}

func isSHACL(t rdf.Term) bool { return t.IsIRI() && strings.HasPrefix(t.Value(), vocab.SH) }

func localName(t rdf.Term) string { return strings.TrimPrefix(t.Value(), vocab.SH) }

func listed(list, name string) bool { return strings.Contains(list, " "+name+" ") }

// describing holds the properties whose misspelling leaves nothing unchecked. Without its sh:severity a result is a violation.
const describing = " name description message order group labelTemplate severity "

func (c *compiler) checkTerms(shape *Shape) error {
	for _, predicate := range c.predicates[shape.Node] {
		c.refuse(shape.Node, c.checkProperty(predicate))
	}
	return nil
}

// checkTermsOf refuses, in a part of a shape that runs, any SHACL property that would be ignored.
func (c *compiler) checkTermsOf(node rdf.Term) error {
	for _, predicate := range c.predicates[node] {
		if err := c.checkProperty(predicate); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) checkProperty(predicate rdf.Term) error {
	switch name := localName(predicate); {
	case !isSHACL(predicate) || listed(knownProperties, name):
		return nil
	case listed(unimplemented, name):
		return fmt.Errorf("sh:%s is not implemented", name)
	default:
		return c.unknownTerm(predicate, knownProperties)
	}
}

// unknownTerm returns the error of a term that SHACL does not have, unless a warning will do.
func (c *compiler) unknownTerm(term rdf.Term, known string) error {
	name := localName(term)
	meant := cmp.Or(draftTerms[name], publishedSlips[name], spelling.Nearest(name, strings.Fields(known)))
	if c.model.IgnoreUnknownTerms || c.model.AsPublished && publishedSlips[name] != "" || draftTerms[name] != "" || listed(describing, meant) {
		c.warn("sh:%s is not a SHACL term and has no effect%s", name, offer(meant))
		return nil
	}
	c.misspelt[term] = true
	return fmt.Errorf("sh:%s is not a SHACL term%s", name, offer(meant))
}

// checkVocabulary looks through the whole graph, because a shape whose target is misspelt, or of a
// kind that is not implemented, would otherwise never run and so never be noticed.
func (c *compiler) checkVocabulary() {
	checked := map[[2]rdf.Term]bool{}
	for _, t := range c.triples {
		use := [2]rdf.Term{t.P}
		term, known := t.P, knownProperties
		if t.P == vocab.RDFType {
			use[1], term, known = t.O, t.O, knownClasses
		}
		if checked[use] || c.misspelt[term] {
			continue
		}
		if deactivated, _ := c.flag(t.S, vocab.SHDeactivated); deactivated {
			continue
		}
		checked[use] = true
		c.refuse(t.S, c.checkTerm(term, known))
	}
}

// nearlySHACL matches an IRI in a mistyped SHACL namespace.
var nearlySHACL = regexp.MustCompile(`^https?://(?:www\.)?w3\.org/ns/(?i:shacl)[#/]*(\w+)$`)

func (c *compiler) checkTerm(term rdf.Term, known string) error {
	if match := nearlySHACL.FindStringSubmatch(term.Value()); match != nil && !isSHACL(term) && listed(known, match[1]) {
		return fmt.Errorf("%s is not a SHACL term; did you mean <%s%s>?", term, vocab.SH, match[1])
	}
	name := localName(term)
	switch {
	case name == "targetWhere" || name == "ShapeClass":
		return fmt.Errorf("sh:%s is not implemented", name)
	case !isSHACL(term) || listed(known, name) || listed(unimplemented, name) || draftTerms[name] != "":
		return nil
	}
	if suggest(name, known) != "" {
		return c.unknownTerm(term, known)
	}
	c.warn("sh:%s is not a SHACL term and has no effect", name)
	return nil
}

// suggest returns the end of a message that offers the nearest known name, or "" if none is near.
func suggest(name, known string) string {
	return offer(spelling.Nearest(name, strings.Fields(known)))
}

func offer(name string) string {
	if name == "" {
		return ""
	}
	return "; did you mean sh:" + name + "?"
}
