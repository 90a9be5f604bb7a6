package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
)

// maxTypos is the edit distance up to which an unknown name is taken for a misspelling, not a retired name.
const maxTypos = 2

// An inputChecker follows the input from the rules that are asked for, through variables, other rules
// and the arguments of functions. A helper may serve several packages and callers, so a use of the input
// is a problem only if it can hold in none of them.
type inputChecker struct {
	compiler *ast.Compiler
	input    *inputShape
	results  map[string]*inputShape // of the rules that were followed, by rule and arguments
	// findings has what is wrong with each use, or nothing once it has been found possible.
	findings map[inputUse]string
	lines    map[sourceLine]bool // of the expressions that were followed
}

// An inputUse is a reference or a constant within an expression.
type inputUse struct {
	expr *ast.Expr
	text string
}

type sourceLine struct {
	file string
	row  int
}

// variables hold the parts of the input that a rule's variables stand for.
type variables map[ast.Var]*inputShape

// impossibleInputs finds the uses of the input that can never hold.
func impossibleInputs(pkg *ontology.Package, types *objects.Schema, modules map[string]*ast.Module, compiler *ast.Compiler) (found problems, _ error) {
	set, err := contractsOf(pkg)
	if err != nil {
		return nil, err
	}
	c := &inputChecker{compiler: compiler, findings: map[inputUse]string{}, lines: map[sourceLine]bool{}}
	everything := record(shapesByName{})
	for _, name := range slices.Sorted(maps.Keys(entryPoints())) {
		c.input, c.results = shapeOfInput(name, types, set.All()), map[string]*inputShape{}
		maps.Copy(everything.members, c.input.members)
		for _, rule := range entryRules(compiler, name) {
			c.rule(rule, nil)
		}
	}
	for use, problem := range c.findings {
		if at := use.expr.Location; problem != "" && at != nil {
			found.add(at, "%s", problem)
			delete(c.lines, sourceLine{at.File, at.Row})
		}
	}
	// OPA knows the types that built-ins and comparisons take.
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, everything.jsonSchema())
	typed := ast.NewCompiler().WithCapabilities(allowedCapabilities()).WithSchemas(schemas).SetErrorLimit(0)
	typed.Compile(modules)
	for _, e := range typed.Errors {
		_, isReference := e.Details.(*ast.RefErrInvalidDetail)
		if at := e.Location; at != nil && !isReference && c.lines[sourceLine{at.File, at.Row}] {
			found.add(at, "%s can never hold: the input has another type there", at.Text)
		}
	}
	return found, nil
}

// contractsOf spares a package without contracts another compilation of its shapes.
func contractsOf(pkg *ontology.Package) (*contracts.Set, error) {
	for name := range pkg.Files() {
		if strings.HasPrefix(name, "actions/") {
			return contracts.Compile(pkg)
		}
	}
	return nil, nil
}

// rule follows one rule, and returns the part of the input that is its value, if there is just one.
func (c *inputChecker) rule(rule *ast.Rule, arguments []*inputShape) (value *inputShape) {
	key := fmt.Sprintf("%p %v", rule, arguments)
	if known, followed := c.results[key]; followed {
		return known
	}
	for branch := rule; branch != nil; branch = branch.Else {
		bound := variables{}
		for i, parameter := range branch.Head.Args[:min(len(arguments), len(branch.Head.Args))] {
			bound.set(parameter, arguments[i])
		}
		for _, expr := range branch.Body {
			c.expr(expr, bound)
		}
		if head := branch.Head; head.Value != nil && rule.Else == nil {
			if name, isVariable := head.Value.Value.(ast.Var); isVariable {
				value = bound[name]
			}
		}
	}
	c.results[key] = value
	return value
}

// rules is rule for all the definitions of a name.
func (c *inputChecker) rules(rules []*ast.Rule, arguments []*inputShape) (value *inputShape) {
	first := true
	for _, rule := range rules {
		switch result := c.rule(rule, arguments); {
		case rule.Default:
		case first:
			value, first = result, false
		case result != value:
			value = nil
		}
	}
	return value
}

func (v variables) set(term *ast.Term, part *inputShape) {
	if name, isVariable := term.Value.(ast.Var); isVariable && part != nil {
		v[name] = part
	}
}

// expr follows the input through one compiled expression, in which no call is nested and variables are
// bound before they are used.
func (c *inputChecker) expr(expr *ast.Expr, bound variables) {
	if len(expr.With) > 0 { // The rules that it uses get another input, or other data.
		return
	}
	if at := expr.Location; at != nil {
		c.lines[sourceLine{at.File, at.Row}] = true
	}
	if every, isEvery := expr.Terms.(*ast.Every); isEvery {
		if domain := c.term(expr, every.Domain, bound); domain != nil {
			bound.set(every.Value, domain.items)
		}
	}
	if !expr.IsCall() {
		c.within(expr, expr, bound)
		return
	}
	operands := expr.Operands()
	parts := make([]*inputShape, len(operands))
	for i, operand := range operands {
		parts[i] = c.term(expr, operand, bound)
	}
	switch operator := expr.Operator(); operator.String() {
	case ast.Equality.Name, ast.Equal.Name, ast.NotEqual.Name:
		c.compare(expr, parts[0], operands[1])
		c.compare(expr, parts[1], operands[0])
		if expr.IsEquality() && !expr.Negated {
			bound.set(operands[0], parts[1])
			bound.set(operands[1], parts[0])
		}
	case ast.Member.Name:
		ast.WalkTerms(operands[1], func(member *ast.Term) bool {
			c.compare(expr, parts[0], member)
			_, isSet := member.Value.(ast.Set)
			_, isArray := member.Value.(*ast.Array)
			return member != operands[1] || !isSet && !isArray
		})
	case ast.ObjectGet.Name:
		steps := []*ast.Term{operands[1]}
		if path, isPath := operands[1].Value.(*ast.Array); isPath {
			steps = nil
			path.Foreach(func(step *ast.Term) { steps = append(steps, step) })
		}
		if part := c.follow(expr, operands[1].String(), parts[0], steps); len(operands) > 3 && part != nil && part.members != nil {
			bound.set(operands[3], part)
		}
	default:
		if !operator.HasPrefix(ast.DefaultRootRef) {
			return
		}
		rules := rulesAt(c.compiler, operator)
		if result := c.rules(rules, parts); len(rules) > 0 && len(operands) > len(rules[0].Head.Args) {
			bound.set(operands[len(operands)-1], result)
		}
	}
}

// term returns the part of the input that a term stands for, if it is one.
func (c *inputChecker) term(expr *ast.Expr, term *ast.Term, bound variables) *inputShape {
	switch value := term.Value.(type) {
	case ast.Var:
		return bound[value]
	case ast.Ref:
		for _, step := range value[1:] {
			c.term(expr, step, bound)
		}
		if value.HasPrefix(ast.InputRootRef) {
			return c.follow(expr, value.String(), c.input, value[1:])
		} else if !value.HasPrefix(ast.DefaultRootRef) {
			return c.follow(expr, value.String(), c.term(expr, value[0], bound), value[1:])
		}
		rules := rulesAt(c.compiler, value)
		if part := c.rules(rules, nil); part != nil && value.HasPrefix(rules[0].Ref()) {
			return c.follow(expr, value.String(), part, value[len(rules[0].Ref()):])
		}
	default:
		c.within(expr, term, bound)
	}
	return nil
}

// within follows the terms and the nested expressions of a node of an expression.
func (c *inputChecker) within(expr *ast.Expr, node ast.Node, bound variables) {
	ast.NewGenericVisitor(func(visited any) bool {
		switch inner := visited.(type) {
		case *ast.Expr:
			if ast.Node(inner) != node {
				c.expr(inner, bound)
				return true
			}
		case *ast.Term:
			if _, isReference := inner.Value.(ast.Ref); isReference {
				c.term(expr, inner, bound)
				return true
			}
		}
		return false
	}).Walk(node)
}

// follow returns what some steps lead to from a part of the input, and records whether they exist.
func (c *inputChecker) follow(expr *ast.Expr, text string, part *inputShape, steps []*ast.Term) *inputShape {
	for _, step := range steps {
		name, constant := step.Value.(ast.String)
		if part != nil && !constant && part.items != nil {
			part = part.items
			continue
		} else if part == nil || !constant {
			part = nil
			break
		}
		member, has := part.members[string(name)]
		if !has {
			c.record(inputUse{expr, text}, fmt.Sprintf("%s.%s is never defined here: %[1]s %[3]s", part.path, string(name), part.contents()))
			return nil
		}
		part = member
	}
	c.record(inputUse{expr, text}, "")
	return part
}

// compare records whether a part of the input can equal the string that it is compared with.
func (c *inputChecker) compare(expr *ast.Expr, part *inputShape, other *ast.Term) {
	text, constant := other.Value.(ast.String)
	if !constant {
		return
	}
	problem := ""
	if part != nil && !slices.Contains(part.values, string(text)) {
		meant := slices.DeleteFunc(slices.Clone(part.values), func(value string) bool {
			return part.retired && levenshtein.ComputeDistance(strings.ToLower(value), strings.ToLower(string(text))) > maxTypos
		})
		if len(meant) > 0 {
			problem = fmt.Sprintf("%s is never %v: choose from %s", part.path, text, strings.Join(meant, ", "))
		}
	}
	c.record(inputUse{expr, text.String()}, problem)
}

// record notes the finding on a use of the input. A use that is possible in any context has no
// problem.
func (c *inputChecker) record(use inputUse, problem string) {
	if earlier, seen := c.findings[use]; !seen || earlier != "" && problem == "" {
		c.findings[use] = problem
	}
}
