package shapes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/internal/imports"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Compile checks a shapes graph and returns its model. Graph names are ignored. An ill-formed
// shape that would run, a feature that is not implemented or a misspelt SHACL term gives a
// fault.InvalidArguments that names the shape, and lists all such faults. What compiles but cannot be checked is in
// Model.Unchecked.
func Compile(quads []rdf.Quad, options Options) (*Model, error) {
	prefixes := new(rdf.Prefixes)
	prefixes.Merge(options.Prefixes)
	prefixes.Merge(vocab.Prefixes())
	options.Prefixes = prefixes
	c := &compiler{
		shapesGraph: newShapesGraph(quads),
		model:       &Model{Options: options, Superclasses: map[rdf.Term][]rdf.Term{}, Functions: map[rdf.Term]*Function{}},
		shapes:      map[rdf.Term]*Shape{},
		referrers:   map[rdf.Term][]rdf.Quad{},
		components:  map[rdf.Term][]*component{},
		declared:    map[rdf.Term]bool{},
		reported:    map[string]bool{},
		misspelt:    map[rdf.Term]bool{},
		parameters:  coreParameters(),
	}
	c.indexDeclarations()
	c.addDASH()
	c.record(c.checkEntailment())
	c.compileShapes()
	c.checkVocabulary()
	c.record(c.findCycles())
	c.record(c.checkExpressionCycles())
	c.compileOtherFunctions()
	c.record(c.addConsistency())
	if err := c.failure(); err != nil {
		return nil, err
	}
	for _, missing := range c.missingImports {
		c.warn("%s", imports.Warning(missing))
	}
	return c.model, nil
}

type compiler struct {
	*shapesGraph
	model      *Model
	shapes     map[rdf.Term]*Shape
	referrers  map[rdf.Term][]rdf.Quad   // the triples that lead to a blank node or a property shape
	components map[rdf.Term][]*component // by the predicate of their first mandatory parameter
	declared   map[rdf.Term]bool         // the predicates of all the components' parameters
	parameters map[rdf.Term]parameter
	reported   map[string]bool // the errors, the model's warnings and what it leaves unchecked
	errors     []error
	misspelt   map[rdf.Term]bool // the terms that an error has named

	missingImports []rdf.Term
}

// indexDeclarations gathers what is declared for the graph as a whole.
func (c *compiler) indexDeclarations() {
	c.missingImports = imports.Missing(c.triples)
	for _, t := range c.triples {
		if t.O.IsBlank() || t.P == vocab.SHProperty {
			c.referrers[t.O] = append(c.referrers[t.O], t)
		}
		if isAxiom(t) {
			c.model.Axioms = append(c.model.Axioms, t)
		}
		if t.P == vocab.RDFSSubClassOf && t.S.IsIRI() && t.O.IsIRI() {
			c.model.Superclasses[t.S] = append(c.model.Superclasses[t.S], t.O)
		}
	}
	for _, node := range c.subjects {
		if c.has(node, vocab.SHParameter) && !isSHACL(node) && c.isInstance(node, vocab.SHConstraintComponent) {
			c.declareComponent(node)
		}
	}
}

func (c *compiler) compileShapes() {
	for _, node := range c.subjects {
		if c.hasTarget(node) {
			c.shape(node, nil)
		}
	}
	for i := 0; i < len(c.model.Shapes); i++ { //nolint:intrange // Filling a shape appends those that it refers to.
		c.fill(c.model.Shapes[i])
	}
}

// shape returns the shape for a node. It may not be filled yet.
func (c *compiler) shape(node rdf.Term, referrer *Shape) *Shape {
	if known := c.shapes[node]; known != nil {
		return known
	}
	shape := &Shape{Index: len(c.model.Shapes), Node: node, Severity: vocab.SHViolation}
	if node.IsIRI() {
		shape.Owner = node
	} else if referrer != nil {
		shape.Owner = referrer.Owner
	}
	c.shapes[node] = shape
	c.model.Shapes = append(c.model.Shapes, shape)
	return shape
}

func (c *compiler) fill(shape *Shape) {
	if deactivated, err := c.flag(shape.Node, vocab.SHDeactivated); err != nil || deactivated {
		c.refuse(shape.Node, err)
		return
	}
	if err := c.fillPath(shape); err != nil {
		c.refuse(shape.Node, err)
		shape.Path = &Path{IRI: vocab.SHPath.Value()} // Any path will do to find the other errors, and no false ones.
	}
	for _, step := range []func(*Shape) error{
		c.checkTerms, c.checkDefined, c.checkExtensions, c.fillReporting, c.fillTargets, c.fillConstraints, c.fillRules,
		c.addExpressions, c.checkValuesRun,
	} {
		c.refuse(shape.Node, step(shape))
	}
}

func (c *compiler) fillPath(shape *Shape) error {
	if !c.has(shape.Node, vocab.SHPath) && !c.isInstance(shape.Node, vocab.SHPropertyShape) {
		return nil
	}
	node, err := c.required(shape.Node, vocab.SHPath)
	if err != nil {
		return err
	}
	shape.Path, err = c.path(node)
	return err
}

func (c *compiler) fillReporting(shape *Shape) (err error) {
	if c.has(shape.Node, vocab.SHSeverity) {
		if shape.Severity, err = c.requiredAs(shape.Node, vocab.SHSeverity, anIRI); err != nil {
			return err
		}
	}
	// Any IRI may be a severity, but one such as sh:Error would let through what its author meant
	// to refuse.
	if name := localName(shape.Severity); isSHACL(shape.Severity) && !listed(severities, name) {
		return fmt.Errorf("sh:%s is not a severity%s", name, cmp.Or(suggest(name, severities), "; use sh:Violation, sh:Warning or sh:Info"))
	}
	shape.Messages, err = c.valuesAs(shape.Node, vocab.SHMessage, aText)
	return err
}

func (c *compiler) requiredAs(subject, predicate rdf.Term, e expectation) (rdf.Term, error) {
	value, err := c.required(subject, predicate)
	if err != nil {
		return value, err
	}
	return value, c.expect(predicate, value, e)
}

func (c *compiler) valuesAs(subject, predicate rdf.Term, e expectation) ([]rdf.Term, error) {
	values := c.values(subject, predicate)
	for _, value := range values {
		if err := c.expect(predicate, value, e); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// checkEntailment fails for a regime that is not in force (SHACL 1.5).
func (c *compiler) checkEntailment() error {
	for _, node := range c.subjects {
		for _, regime := range c.values(node, vocab.SHEntailment) {
			switch iri := regime.Value(); {
			case iri == rulesEntailment && !c.model.Rules:
				return fmt.Errorf("%s asks for sh:entailment sh:Rules: turn rules on", c.locate(node))
			case iri == rdfsEntailment && !c.model.RDFS && !c.model.OWL:
				return fmt.Errorf("%s asks for RDFS entailment: turn RDFS inference on", c.locate(node))
			case iri == owlEntailment && !c.model.OWL:
				return fmt.Errorf("%s asks for OWL entailment: turn OWL inference on", c.locate(node))
			case iri != rulesEntailment && iri != rdfsEntailment && iri != owlEntailment && iri != simpleEntailment:
				return fmt.Errorf("%s asks for sh:entailment %s, which is not implemented", c.locate(node), c.name(regime))
			}
		}
	}
	return nil
}

const (
	rulesEntailment  = vocab.SH + "Rules"
	rdfsEntailment   = "http://www.w3.org/ns/entailment/RDFS"
	owlEntailment    = "http://www.w3.org/ns/entailment/OWL-RDF-Based"
	simpleEntailment = "http://www.w3.org/ns/entailment/Simple"
)

func (c *compiler) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !c.reported[warning] {
		c.reported[warning] = true
		c.model.Warnings = append(c.model.Warnings, warning)
	}
}

func (c *compiler) name(t rdf.Term) string {
	if t.IsBlank() {
		return "a blank node"
	}
	return c.model.Prefixes.Format(t)
}

// locate names a node so that its author can find it: a blank node by its path or its target, and
// by the nearest IRI above it.
func (c *compiler) locate(node rdf.Term) string {
	if !node.IsBlank() {
		return c.name(node)
	}
	description := "[ ]"
	for _, clue := range []rdf.Term{vocab.SHTargetClass, vocab.SHTargetNode, vocab.SHTargetSubjectsOf, vocab.SHTargetObjectsOf, vocab.SHPath} {
		if i := slices.IndexFunc(c.values(node, clue), rdf.Term.IsIRI); i >= 0 {
			description = fmt.Sprintf("[ %s %s ]", c.name(clue), c.name(c.values(node, clue)[i]))
		}
	}
	for seen := (map[rdf.Term]bool{}); node.IsBlank() && !seen[node] && c.referrers[node] != nil; {
		seen[node] = true
		node = c.referrers[node][0].S
	}
	if node.IsIRI() {
		description += " in " + c.name(node)
	}
	return description
}
