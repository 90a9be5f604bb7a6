package shacl

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/shapes"
)

// A Checker evaluates shapes on nodes, for one goroutine at a time.
type Checker struct {
	reader
	// verdicts holds whether nodes conform to costly and to recursive shapes.
	verdicts   map[pair]bool
	tests      testCache
	selections map[*selection][]graph.ID
	// explanations spare a node that many others refer to from being explained for each.
	explanations map[causeKey]explanation
	// failures is a stack: explaining one failure collects its causes above it.
	failures []failure
	// deferred are the recursive property shapes whose failures are still to be collected.
	deferred *orderedSet[pair]
	// narrowed says that the next check is that of a narrowed target, or of one of its own property shapes.
	narrowed bool
}

// A pair is a focus node with a shape.
type pair struct {
	shape *Shape
	node  graph.ID
}

// A shapeCheck is the check of one focus node against one shape, while it is in progress.
type shapeCheck struct {
	pair
	values []graph.ID // sorted
	// collect asks for every failure. Without it the first one ends the check and is not recorded.
	collect bool
	// ofTarget is the checker's narrowed as the check began.
	ofTarget bool
}

// A failure is a validation result before it is put into terms and words.
type failure struct {
	pair
	constraint *constraint
	value      graph.ID
	other      graph.ID   // the predicate that sh:closed forbids, or the node that value is compared with
	counted    []graph.ID // the values that a count was taken of
	solution   []shapes.Argument
}

func newChecker(p *Program) *Checker {
	return &Checker{reader: reader{Program: p, ids: make([]graph.ID, len(p.constants))}}
}

func (c *Checker) open(r *Evaluation) {
	c.reader.open(r)
	c.tests.invalidate()
	c.verdicts, c.selections, c.failures = emptied(c.verdicts), emptied(c.selections), c.failures[:0]
	c.explanations = emptied(c.explanations)
}

func (c *Checker) checkJob(j Job) []*Finding {
	var findings []*Finding
	for _, node := range j.Nodes {
		if j.Shape.wide {
			c.fetch(node)
		}
		root := pair{j.Shape, node}
		c.narrowed = c.Eval.narrowing != nil && c.Eval.narrowing.targets[root]
		failures := c.collect(root)
		if !c.Alive() {
			break
		}
		if len(failures) > 0 {
			c.Eval.results.Add(int64(len(failures)))
			findings = append(findings, c.findings(root, failures)...)
			c.failures = c.failures[:0]
		}
	}
	return findings
}

// collect pushes the failures of a node against a shape and returns them.
func (c *Checker) collect(p pair) []failure {
	mark := len(c.failures)
	c.deferred = nil
	c.check(p, true)
	for i := 0; c.deferred != nil && i < len(c.deferred.members); i++ {
		if next := c.deferred.members[i]; next != p {
			c.check(next, true)
		}
	}
	return c.failures[mark:]
}

// conforms reports whether a node conforms to a shape (SHACL 3.5).
func (c *Checker) conforms(s *Shape, node graph.ID) bool {
	p := pair{s, node}
	if !s.costly {
		return c.check(p, false)
	}
	if verdict, known := c.verdicts[p]; known {
		return verdict
	}
	if s.Cycle != 0 {
		c.solve(p)
	} else {
		c.verdicts[p] = c.check(p, false)
	}
	return c.verdicts[p]
}

func (c *Checker) check(p pair, collect bool) bool {
	ofTarget := c.narrowed
	c.narrowed = false
	if !c.Alive() {
		return false
	}
	mark, conforms := c.Mark(), true
	at := shapeCheck{pair: p, values: c.valueNodes(p), collect: collect, ofTarget: ofTarget}
	for _, k := range p.shape.constraints {
		if !conforms && !collect {
			break
		}
		conforms = c.satisfies(&at, k) && conforms
	}
	c.Release(mark)
	return conforms
}

func (c *Checker) valueNodes(p pair) []graph.ID {
	if p.shape.path != nil {
		return c.follow(p.shape.path, p.node)
	}
	c.stack = append(c.stack, p.node)
	return c.stack[len(c.stack)-1:]
}

// fail records a failure if the shapeCheck collects them, and returns false.
func (c *Checker) fail(at *shapeCheck, k *constraint, f failure) bool {
	if at.collect {
		f.pair, f.constraint = at.pair, k
		f.counted = append([]graph.ID(nil), f.counted...)
		c.failures = append(c.failures, f)
		c.Eval.limitResults(len(c.failures))
	}
	return false
}

func (c *Checker) satisfies(at *shapeCheck, k *constraint) bool {
	switch k.Kind {
	case shapes.MinCount:
		return len(at.values) >= k.Count || c.fail(at, k, failure{counted: at.values})
	case shapes.MaxCount:
		return len(at.values) <= k.Count || c.fail(at, k, failure{counted: at.values})
	case shapes.HasValue:
		return contains(at.values, c.ID(k.parameter)) || c.fail(at, k, failure{})
	case shapes.Property:
		return c.satisfiesProperty(at, k.shapes[0])
	case shapes.UniqueLang:
		return len(at.values) < 2 || c.hasUniqueLanguages(at, k)
	case shapes.Equals, shapes.Disjoint:
		return c.satisfiesOverlap(at, k)
	case shapes.LessThan, shapes.LessThanOrEquals:
		return c.satisfiesOrder(at, k)
	case shapes.QualifiedMinCount, shapes.QualifiedMaxCount:
		return c.satisfiesQualified(at, k)
	case shapes.Closed:
		return c.isClosed(at, k)
	case shapes.SPARQL:
		return c.satisfiesQuery(*at, k)
	case shapes.Undefined:
		return len(at.values) == 0 || c.cannotJudge(at, k)
	default:
		return c.admitsAll(at, k)
	}
}

// cannotJudge ends the evaluation, since a node has reached a property shape that is not defined.
func (c *Checker) cannotJudge(at *shapeCheck, k *constraint) bool {
	remedy := "add the file that gives its sh:path"
	if len(k.Terms) > 0 {
		remedy += ", which may be the missing import " + k.Terms[0].String()
	}
	c.Eval.fail(fault.New(fault.InvalidArguments, "%s cannot be judged: the value of sh:property in %s, %s, is not defined; %s",
		c.Name(c.Eval.Term(at.node)), c.shapeName(at.shape), c.Name(k.Parameter), remedy))
	return false
}

func (c *Checker) admitsAll(at *shapeCheck, k *constraint) bool {
	all := true
	for _, value := range c.valuesToAdmit(at) {
		if !c.admits(k, value) {
			all = c.fail(at, k, failure{value: value})
			if !at.collect {
				break
			}
		}
	}
	return all
}

// satisfiesProperty passes on the failures of a property shape as they are. Those of a recursive
// one are deferred, since they can lie as deep as the data is long.
func (c *Checker) satisfiesProperty(at *shapeCheck, property *Shape) bool {
	all := true
	for _, value := range at.values {
		switch {
		case !at.collect:
			if !c.conforms(property, value) {
				return false
			}
		case property.Cycle != 0:
			if !c.conforms(property, value) {
				all = false
				c.deferCheck(pair{property, value})
			}
		case at.shape.path == nil || !property.costly || !c.conforms(property, value):
			// Below another property shape many routes can meet: the verdict spares a conforming
			// node from being checked once for each.
			c.narrowed = at.ofTarget && at.shape.path == nil
			all = c.check(pair{property, value}, true) && all
		}
	}
	return all
}

func (c *Checker) deferCheck(p pair) {
	if c.deferred == nil {
		c.deferred = new(orderedSet[pair])
	}
	c.deferred.add(p)
}
