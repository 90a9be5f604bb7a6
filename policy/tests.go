package policy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/onticdb/ontic/ontology"
)

// testPackageSuffix is OPA's convention for the package that holds the tests of another.
const testPackageSuffix = "_test"

// A TestOutcome is the result of one Rego rule whose name starts with test_.
type TestOutcome struct {
	// Name is the package and the rule.
	Name   string `json:"name"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Passed bool   `json:"passed"`
	// Skipped is for a rule whose name starts with todo_test_.
	Skipped bool   `json:"skipped,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// Failed reports whether the test was run and did not pass.
func (o TestOutcome) Failed() bool { return !o.Passed && !o.Skipped }

func isTest(rule *ast.Rule) bool {
	name := ruleName(rule)
	return strings.HasPrefix(name, tester.TestPrefix) || strings.HasPrefix(name, tester.SkipTestPrefix)
}

// RunTests runs the tests in a package's Rego as "opa test" does, with the built-ins and the deadline
// of any other evaluation.
func RunTests(ctx context.Context, pkg *ontology.Package) ([]TestOutcome, error) {
	outcomes := []TestOutcome{}
	modules, err := parseModules(pkg)
	if err != nil || len(modules) == 0 {
		return outcomes, err
	}
	capabilities := allowedCapabilities()
	capabilities.Builtins = append(capabilities.Builtins, ast.InternalTestCase) // The runner adds calls of it to tests with cases.
	results, err := tester.NewRunner().SetCompiler(newCompiler(capabilities)).SetModules(modules).
		AddCustomBuiltins(ownBuiltins()).SetTimeout(Deadline).RaiseBuiltinErrors(true).SetParallel(1).RunTests(ctx, nil)
	if err != nil {
		return nil, syntaxFault(err)
	}
	for result := range results {
		outcome := TestOutcome{
			Name: strings.TrimPrefix(result.Package, "data.") + "." + result.Name, File: result.Location.File, Line: result.Location.Row,
			Passed: result.Pass(), Skipped: result.Skip,
		}
		if outcome.Failed() {
			outcome.Problem = testProblem(result)
		}
		outcomes = append(outcomes, outcome)
	}
	slices.SortFunc(outcomes, func(a, b TestOutcome) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return outcomes, ctx.Err()
}

func testProblem(result *tester.Result) string {
	if result.Error != nil {
		return result.Error.Error()
	}
	var cases []string
	for name, outcome := range result.SubResults.Iter {
		if outcome.Fail && len(outcome.SubResults) == 0 {
			cases = append(cases, strings.Join(name, "."))
		}
	}
	if len(cases) > 0 {
		return "it is not true for " + strings.Join(cases, ", ")
	}
	return "it is not true"
}
