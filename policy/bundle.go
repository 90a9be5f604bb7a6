package policy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
)

// Deadline bounds one evaluation.
const Deadline = time.Second

// rootPackage holds the Rego packages that Ontic asks.
const rootPackage = "ontic"

const (
	readPackage  = "read"
	toolsPackage = "tools"
)

// The rules that Ontic asks for.
const (
	allowRule       = "allow"
	denyRule        = "deny"
	approvalRule    = "needs_approval"
	allowHiddenRule = "allow_hidden_changes"
	hideRule        = "hide"
	graphsRule      = "graphs"
	toolsetsRule    = "toolsets"
)

// entryPoints returns the names of the rules that Ontic evaluates, by their package under ontic.
func entryPoints() map[string][]string {
	return map[string][]string{
		readPackage:      {allowRule, hideRule, graphsRule},
		toolsPackage:     {toolsetsRule},
		string(Action):   {allowRule, denyRule, approvalRule},
		string(Approval): {allowRule, denyRule, allowHiddenRule},
		string(Audit):    {allowRule, denyRule},
	}
}

// A Bundle is the compiled Rego of one ontology version. It is safe for concurrent use. The nil
// Bundle is the absence of a policy: it restricts no reading and allows no action.
type Bundle struct {
	version string
	queries map[string]rego.PreparedEvalQuery // by package; only those that define an entry point
	types   *vocabulary
	reads   inputPaths

	roles       []string // see possibleRoles
	attributes  []string // see attributesRead
	retirements []Retirement
	// knownPropertiesOnly fails the read rules if they hide a property that the ontology lacks.
	knownPropertiesOnly bool

	views     cache[*View]
	toolsets  cache[[]string]
	decisions cache[Decision]

	compiler *ast.Compiler
	// possible has the answers of MayAllow.
	possible cache[bool]
}

// Compile compiles every Rego file of a package, and returns nil if there is none. It refuses a policy
// of which some part can have no effect, and lists all such parts.
func Compile(pkg *ontology.Package) (*Bundle, error) { return compile(pkg, true) }

// CompileStored is [Compile] for a package that is already installed. That must keep opening, so the
// parts that have no effect are let through.
func CompileStored(pkg *ontology.Package) (*Bundle, error) { return compile(pkg, false) }

func compile(pkg *ontology.Package, strict bool) (*Bundle, error) {
	modules, err := parseModules(pkg)
	switch {
	case err != nil:
		return nil, err
	case len(modules) == 0 && strict:
		return nil, unreadFiles(pkg).err()
	case len(modules) == 0:
		return nil, nil
	}
	digest := sha256.New()
	for name, text := range pkg.Files() {
		if modules[name] != nil {
			fmt.Fprintf(digest, "%d:%s%d:%s", len(name), name, len(text), text)
		}
	}
	types, err := newVocabulary(pkg)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if err := checkConstants(types, modules[name]); err != nil {
			return nil, err
		}
	}
	compiler := newCompiler(allowedCapabilities())
	if compiler.Compile(modules); compiler.Failed() {
		return nil, syntaxFault(compiler.Errors)
	}
	if strict {
		if err := lint(pkg, types.Schema, modules, compiler); err != nil {
			return nil, err
		}
	}
	b := &Bundle{version: fmt.Sprintf("sha256:%x", digest.Sum(nil)), queries: map[string]rego.PreparedEvalQuery{}, types: types, compiler: compiler}
	b.reads, b.roles, b.attributes = pathsRead(rulesInEffect(compiler)), possibleRoles(modules), attributesRead(compiler.Modules)
	for name, rules := range entryPoints() {
		if err := b.prepare(compiler, name, rules); err != nil {
			return nil, err
		}
	}
	if strict {
		b.RequireKnownProperties()
		if err := b.checkHiddenProperties(modules); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func isRego(name string) bool { return strings.EqualFold(path.Ext(name), ".rego") }

func parseModules(pkg *ontology.Package) (_ map[string]*ast.Module, err error) {
	modules, capabilities := map[string]*ast.Module{}, allowedCapabilities()
	for name, text := range pkg.Files() {
		if isRego(name) {
			if modules[name], err = parse(name, text, capabilities); err != nil {
				return nil, err
			}
		}
	}
	return modules, nil
}

func parse(name, text string, capabilities *ast.Capabilities) (*ast.Module, error) {
	module, err := ast.ParseModuleWithOpts(name, text, ast.ParserOptions{Capabilities: capabilities, RegoVersion: ast.RegoV1})
	if err != nil {
		return nil, syntaxFault(err)
	}
	checkOrderings(module)
	// A rule in a package that nothing asks, such as ontic.actions, would silently deny nothing.
	known, declared := entryPoints(), module.Package.Path
	if !declared.HasPrefix(packageRef()) {
		return module, nil
	}
	for name := range known {
		if declared.Equal(packageRef(name)) || declared.Equal(packageRef(name+testPackageSuffix)) {
			return module, nil
		}
	}
	return nil, errorAt(module.Package.Location, "%v is never asked: the packages under %s are %s, and helpers belong outside it",
		module.Package, rootPackage, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}

func packageRef(names ...string) ast.Ref {
	ref := ast.DefaultRootRef.Append(ast.StringTerm(rootPackage))
	for _, name := range names {
		ref = ref.Append(ast.StringTerm(name))
	}
	return ref
}

// prepare makes one query for the rules that a package defines. Each binds an array, which is empty
// if the rule is undefined for the input.
func (b *Bundle) prepare(compiler *ast.Compiler, name string, rules []string) error {
	var body []string
	for _, rule := range rules {
		if ref := packageRef(name, rule); len(compiler.GetRulesWithPrefix(ref)) > 0 {
			body = append(body, fmt.Sprintf("%s := [value | value := %v]", rule, ref))
		}
	}
	if body == nil {
		return nil
	}
	options := []func(*rego.Rego){rego.Query(strings.Join(body, "\n")), rego.Compiler(compiler), rego.StrictBuiltinErrors(true)}
	for _, builtin := range ownBuiltins() {
		options = append(options, builtin.Func)
	}
	query, err := rego.New(options...).PrepareForEval(context.Background())
	if err != nil {
		return syntaxFault(err)
	}
	b.queries[name] = query
	return nil
}

// syntaxFault converts OPA's first error to the form that errors in any other source file have.
func syntaxFault(err error) error {
	if list, ok := errors.AsType[ast.Errors](err); ok && len(list) > 0 {
		err = list[0]
	}
	first, ok := errors.AsType[*ast.Error](err)
	if !ok || first.Location == nil {
		return fault.New(fault.SyntaxError, "the policy does not compile: %w", err)
	}
	if name, undefined := strings.CutPrefix(first.Message, "undefined function "); undefined && ast.BuiltinMap[name] != nil {
		return errorAt(first.Location, "the built-in %s is not allowed in a policy", name)
	}
	return errorAt(first.Location, "%s", first.Message)
}

func errorAt(at *ast.Location, format string, args ...any) error {
	return (&rdf.SyntaxError{File: at.File, Line: at.Row, Column: at.Col, Reason: fmt.Sprintf(format, args...)}).Fault()
}

// Version identifies the Rego, as "sha256:" and hexadecimal digits. It is empty without a policy.
func (b *Bundle) Version() string {
	if b == nil {
		return ""
	}
	return b.version
}

// ruleValues holds the JSON value of each rule that is defined for an input.
type ruleValues map[string]any

func (b *Bundle) evaluate(ctx context.Context, name string, actor *Actor, facts map[string]any) (_ ruleValues, err error) {
	defer recoverFromInput(&err)
	query, defined := b.queries[name]
	if !defined {
		return nil, nil
	}
	input, err := newInput(actor, facts)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	stop := topdown.NewCancel() // Without one of ours, OPA starts a goroutine to watch the context.
	defer context.AfterFunc(ctx, stop.Cancel)()
	results, err := query.Eval(ctx, rego.EvalParsedInput(input), rego.EvalExternalCancel(stop), rego.EvalMetrics(metrics.NoOp()))
	if err != nil || len(results) == 0 {
		return nil, err
	}
	values := ruleValues{}
	for rule, bound := range results[0].Bindings {
		if found, _ := bound.([]any); len(found) > 0 {
			values[rule] = found[0]
		}
	}
	return values, nil
}

// recoverFromInput is deferred, as OPA panics on input that it cannot hold, such as the number 1e99999.
func recoverFromInput(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the rules cannot be evaluated on this input: %v", cause)
	}
}

// strings returns a rule that is a set of strings.
func (v ruleValues) strings(rule string) ([]string, error) {
	members, ok := v[rule].([]any)
	names := make([]string, len(members))
	for i := 0; ok && i < len(members); i++ {
		names[i], ok = members[i].(string)
	}
	if _, defined := v[rule]; defined && !ok {
		return nil, fmt.Errorf("%s must be a set of strings", rule)
	}
	return names, nil
}
