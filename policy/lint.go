package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// lint refuses what compiles in a package's policy but can have no effect. In Rego a misspelt rule or
// input is merely undefined, so the denial that it was meant to be would never happen. The modules are
// as they were parsed.
func lint(pkg *ontology.Package, types *objects.Schema, modules map[string]*ast.Module, compiler *ast.Compiler) error {
	inEffect := rulesInEffect(compiler)
	ofInput, err := impossibleInputs(pkg, types, modules, compiler)
	if err != nil {
		return err
	}
	return slices.Concat(unreadFiles(pkg), ineffectiveRules(compiler, inEffect), undefinedData(compiler, inEffect), ofInput).err()
}

// problems are the faults of a policy, each with its place.
type problems []rdf.SyntaxError

func (p *problems) add(at *ast.Location, format string, args ...any) {
	*p = append(*p, rdf.SyntaxError{File: at.File, Line: at.Row, Column: at.Col, Reason: fmt.Sprintf(format, args...)})
}

// err has a line for each problem, and the place of the first as its details.
func (p problems) err() error {
	if len(p) == 0 {
		return nil
	}
	slices.SortFunc(p, func(a, b rdf.SyntaxError) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Column, b.Column))
	})
	p = slices.CompactFunc(p, func(a, b rdf.SyntaxError) bool { return a.File == b.File && a.Line == b.Line && a.Reason == b.Reason })
	lines := make([]error, len(p))
	for i := range p {
		lines[i] = &p[i]
	}
	failure := fault.New(fault.SyntaxError, "%w", errors.Join(lines...))
	failure.Details = p[0].Fault().Details
	return failure
}

func unreadFiles(pkg *ontology.Package) (found problems) {
	for name := range pkg.Files() {
		if strings.HasPrefix(name, "policies/") && !isRego(name) && !strings.EqualFold(path.Ext(name), ".md") {
			found.add(&ast.Location{File: name}, "the file is no part of the policy: name it .rego to have it read, .md if it is a note, or move it out of policies/")
		}
	}
	return found
}

// ineffectiveRules finds the rules that seem meant to decide something and do not. It passes over tests, what
// tests use, and a library's spare helpers.
func ineffectiveRules(compiler *ast.Compiler, inEffect reachedRules) (found problems) {
	var decisions []string
	for _, rules := range entryPoints() {
		decisions = append(decisions, rules...)
	}
	for _, module := range compiler.Modules {
		declared := module.Package.Path
		last := strings.ToLower(strings.Trim(declared[len(declared)-1].String(), `"`))
		asked, isAsked := entryPoints()[last], declared.Equal(packageRef(last))
		for _, rule := range module.Rules {
			switch name := ruleName(rule); {
			case isAsked && slices.Contains(asked, name):
				checkRuleForm(&found, last, rule)
			case inEffect[rule] || isTest(rule):
			case slices.Contains(asked, name): // A test of its own does not make up for a misspelt package.
				found.add(rule.Location, `the rule %s has no effect in %v: write "package %s.%s"`, name, module.Package, rootPackage, last)
			// A test may have data and functions of its own, but a set that only tests read is more likely
			// a misspelt rule with a test of the same mistake.
			case len(compiler.Graph.Dependents(rule)) > 0 && (!isAsked || rule.Head.Key == nil):
			case isAsked && asked != nil:
				found.add(rule.Location, "the rule %s has no effect: no rule uses it, and %v is asked only for %s; correct its name, use it or remove it",
					name, module.Package, strings.Join(asked, ", "))
			case slices.Contains(decisions, name):
				found.add(rule.Location, "the rule %s has no effect: no rule uses it, and %v is not asked; correct the package, or use, rename or remove the rule",
					name, module.Package)
			}
		}
	}
	return found
}

// checkRuleForm finds a condition where a set is asked for, and the reverse.
func checkRuleForm(found *problems, packageName string, rule *ast.Rule) {
	name, value := ruleName(rule), rule.Head.Value
	isCondition := value != nil && (value.Equal(ast.BooleanTerm(true)) || value.Equal(ast.BooleanTerm(false)))
	switch wantsSet := name != allowRule && name != allowHiddenRule || packageName == readPackage; {
	case wantsSet && isCondition:
		found.add(rule.Location, `%s must be a set, or the policy fails: write "%[1]s contains ..."`, name)
	case !wantsSet && value == nil:
		found.add(rule.Location, `%s must be true or false, or it allows nothing: write "%[1]s if ..."`, name)
	}
}

// undefinedData finds the references to data that name no rule. A policy has no other data.
func undefinedData(compiler *ast.Compiler, inEffect reachedRules) (found problems) {
	var supplied []ast.Ref
	for rule := range inEffect {
		ast.WalkWiths(rule, func(with *ast.With) bool {
			if target, ok := with.Target.Value.(ast.Ref); ok {
				supplied = append(supplied, target)
			}
			return false
		})
	}
	for rule := range inEffect {
		ast.WalkTerms(rule, func(term *ast.Term) bool {
			ref, _ := term.Value.(ast.Ref)
			overlaps := func(target ast.Ref) bool { return ref.HasPrefix(target) || target.HasPrefix(ref.GroundPrefix()) }
			if ref.HasPrefix(ast.DefaultRootRef) && len(rulesAt(compiler, ref)) == 0 && !slices.ContainsFunc(supplied, overlaps) {
				found.add(cmp.Or(term.Location, rule.Location), "%v is never defined: no rule of the policy has that name", ref.GroundPrefix())
			}
			return false
		})
	}
	return found
}
