package contracts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/validation"
)

type conditionDocument struct {
	Name    string   `yaml:"name"`
	Message string   `yaml:"message"`
	Known   []string `yaml:"known"`
	Ask     string   `yaml:"ask"`
	Shape   string   `yaml:"shape"`
}

// A condition is a named test of the target, before the effects or after them.
type condition struct {
	name, message string
	known         []knownPath
	// test fails with a [noMatch] if the condition does not hold.
	test        func(context.Context, *graph.Snapshot, Bindings) error
	needsResult bool
	// It has either the query that test runs, or the steps of its shape's paths.
	ask        *query
	shapeSteps []step
}

// A knownPath is one on which every node needs a value.
type knownPath struct {
	start int         // the slot of the target, or of a param
	lists []*variable // has that param if it is a list
	steps []step
}

type step struct {
	predicate rdf.Term
	inverse   bool
}

// from yields the values that the step leads to from a node.
func (s step) from(data *graph.Snapshot, node graph.ID) iter.Seq[graph.ID] {
	return func(yield func(graph.ID) bool) {
		predicate, used := data.Lookup(s.predicate)
		if !used {
			return
		}
		pattern := graph.Quad{S: node, P: predicate, G: graph.UnionGraph}
		if s.inverse {
			pattern.S, pattern.O = graph.None, node
		}
		for q := range data.Match(pattern) {
			if s.inverse {
				q.O = q.S
			}
			if !yield(q.O) {
				return
			}
		}
	}
}

func (c *compiler) checksBefore() (err error) {
	c.preconditions, err = c.conditions("preconditions", c.doc.Preconditions)
	return err
}

func (c *compiler) checksAfter() (err error) {
	c.postconditions, err = c.conditions("verify", c.doc.Verify)
	return err
}

func (c *compiler) conditions(key string, documents []conditionDocument) (all []condition, err error) {
	for _, d := range documents {
		if !namePattern.MatchString(d.Name) || slices.ContainsFunc(all, func(k condition) bool { return k.name == d.Name }) {
			return nil, fmt.Errorf("%s: %q must be a name of its own, of up to 64 letters, digits and underscores", key, d.Name)
		}
		k := condition{name: d.Name, message: cmp.Or(d.Message, "the condition "+d.Name+" does not hold")}
		if err := c.condition(&k, d); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", key, d.Name, err)
		}
		all = append(all, k)
	}
	return all, nil
}

var errAbsence = errors.New("it can hold merely because a fact is missing: " +
	`list under "known" the paths that must have values, or write "known: []" if absence is what you mean`)

func (c *compiler) condition(k *condition, d conditionDocument) error {
	for _, text := range d.Known {
		path, err := c.knownPath(text)
		if err != nil {
			return fmt.Errorf("known: %w", err)
		}
		k.known = append(k.known, path)
	}
	switch {
	case (d.Ask == "") == (d.Shape == ""):
		return errors.New(`give either "ask" or "shape"`)
	case d.Shape != "" && d.Known == nil:
		return errAbsence
	case d.Shape != "":
		return c.shapeCondition(k, d.Shape)
	}
	parsed, ask, err := c.query(d.Ask, algebra.Ask, "an ASK")
	if err != nil {
		return err
	}
	if d.Known == nil && isNonMonotonic(parsed.Pattern) {
		return errAbsence
	}
	k.needsResult = slices.ContainsFunc(parsed.Vars, func(v algebra.VarInfo) bool {
		return strings.HasPrefix(v.Name, resultPrefix) && slices.Contains(c.names, v.Name)
	})
	k.ask = ask
	k.test = func(ctx context.Context, data *graph.Snapshot, b Bindings) error {
		return ask.run(ctx, data, b, func(answer *sparql.Answer, _ Bindings) (bool, error) { return answer.Boolean() })
	}
	return nil
}

func (c *compiler) query(text string, form algebra.Form, formName string) (*algebra.Query, *query, error) {
	options := c.syntax
	parse := func() (*algebra.Query, error) { return syntax.ParseQuery(text, options) }
	parsed, err := parse()
	if err != nil {
		return nil, nil, err
	}
	if parsed.Form != form || parsed.Dataset != nil {
		return nil, nil, fmt.Errorf("the query must be %s without FROM", formName)
	}
	c.checksUseRequest = c.checksUseRequest || c.namesRequest(parsed.Vars)
	if err := c.checkWhere(text, parsed.Vars, parsed.Pattern); err != nil {
		return nil, nil, err
	}
	prepared, err := c.prepare(parsed, parse)
	return parsed, prepared, err
}

// isNonMonotonic reports whether taking facts away could give a pattern a solution.
func isNonMonotonic(pattern algebra.Pattern) bool {
	return contains(pattern, func(p algebra.Pattern) bool {
		switch p.(type) {
		case *algebra.Minus, *algebra.LeftJoin, *algebra.Group, *algebra.Slice:
			return true
		}
		return false
	}, func(e algebra.Expr) bool {
		_, exists := e.(*algebra.Exists)
		return exists
	})
}

func (c *compiler) shapeCondition(k *condition, name string) error {
	node, err := c.expand(name)
	if err != nil {
		return err
	}
	// Only shapes with a target are compiled, so this one gets a target that is never used.
	quads := append(slices.Clone(c.pkg.Quads()), rdf.Quad{S: node, P: vocab.SHTargetNode, O: node})
	model, err := shapes.Compile(quads, shapes.Options{Prefixes: c.prefixes, IgnoreUnknownTerms: c.pkg.Manifest.IgnoreUnknownTerms})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(model.Shapes, func(s *shapes.Shape) bool { return s.Node == node && len(s.Constraints) > 0 })
	if i < 0 {
		return fmt.Errorf("the package has no shape %s with constraints", name)
	}
	c.incomplete = cmp.Or(c.incomplete, model.Shapes[i].CheckComplete())
	validator := validation.New(model)
	k.test = func(ctx context.Context, data *graph.Snapshot, b Bindings) error {
		if target, found := data.Lookup(b[thisSlot]); found {
			if conforms, err := validator.Conforms(ctx, data, model.Shapes[i], target); conforms || err != nil {
				return err
			}
		}
		return &noMatch{}
	}
	return c.checkShape(k, model.Shapes[i], map[*shapes.Shape]bool{})
}

var pathStep = regexp.MustCompile(`\^?(<[^>]*>|[^/\s]+)`)

// knownPath reads a path from the target, or one that begins with a param that refers to objects.
func (c *compiler) knownPath(text string) (path knownPath, err error) {
	if first, rest, _ := strings.Cut(text, "/"); strings.HasPrefix(first, "$") {
		switch m := c.param(first[1:]); {
		case first == "$this":
		case m == nil || m.refers == nil:
			return path, fmt.Errorf("a path starts at the target, or at a param that is listed under references, and %s is not", first)
		case m.list != nil:
			path.start, path.lists = m.slot, []*variable{m}
		default:
			path.start = m.slot
		}
		text = rest
	}
	path.steps, err = c.path(text)
	return path, err
}

func (c *compiler) path(text string) (steps []step, err error) {
	for _, match := range pathStep.FindAllStringSubmatch(text, -1) {
		predicate, err := c.expand(match[1])
		if err = cmp.Or(err, c.checkRead(predicate)); err != nil {
			return nil, err
		}
		steps = append(steps, step{predicate, match[0] != match[1]})
	}
	if len(steps) == 0 {
		return nil, errors.New("a path is empty")
	}
	return steps, nil
}

// isKnown reports whether every node on the way from start has a value for the next step.
func isKnown(data *graph.Snapshot, start rdf.Term, path []step) bool {
	node, found := data.Lookup(start)
	if !found {
		return false
	}
	nodes := []graph.ID{node}
	for _, s := range path {
		var next []graph.ID
		for _, node := range nodes {
			reached := len(next)
			if next = slices.AppendSeq(next, s.from(data, node)); len(next) == reached {
				return false
			}
		}
		slices.Sort(next)
		nodes = slices.Compact(next)
	}
	return true
}

// check takes a failure's message from the contract alone, as the data may be hidden from the caller.
func (c *Contract) check(ctx context.Context, k *condition, data *graph.Snapshot, b Bindings) error {
	for _, path := range k.known {
		test := func(b Bindings) (bool, error) { return isKnown(data, b[path.start], path.steps), nil }
		if err := c.forMembers(path.lists, b, test); err != nil {
			return asPrecondition(err, k.name, k.message)
		}
	}
	return asPrecondition(k.test(ctx, data, b), k.name, k.message)
}

// CheckPreconditions returns the failure of the first precondition that does not hold.
func (c *Contract) CheckPreconditions(ctx context.Context, data *graph.Snapshot, b Bindings) error {
	return c.checkAll(ctx, c.preconditions, data, b, false)
}

// Verify checks the state after the effects. Without hasResult it skips what depends on the result.
func (c *Contract) Verify(ctx context.Context, data *graph.Snapshot, b Bindings, hasResult bool) error {
	return c.checkAll(ctx, c.postconditions, data, b, hasResult)
}

func (c *Contract) checkAll(ctx context.Context, conditions []condition, data *graph.Snapshot, b Bindings, hasResult bool) error {
	for _, k := range conditions {
		if k.needsResult && !hasResult {
			continue
		}
		if err := c.check(ctx, &k, data, b); err != nil {
			return err
		}
	}
	return nil
}
