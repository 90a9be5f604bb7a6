package policy

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/onticdb/ontic/ontology"
)

// Lint names what compiles in a package's policy but can have no effect. In Rego a misspelt rule or
// input is merely undefined, so the denial that it was meant to be would never happen.
func Lint(pkg *ontology.Package) (warnings []string, _ error) {
	if _, err := Compile(pkg); err != nil {
		return nil, err
	}
	modules, err := parseModules(pkg)
	if err != nil {
		return nil, err
	}
	compiler := ast.NewCompiler().WithCapabilities(allowedCapabilities())
	if compiler.Compile(modules); compiler.Failed() {
		return nil, located(compiler.Errors)
	}
	for name := range pkg.Files() {
		if strings.HasPrefix(name, "policies/") && modules[name] == nil && !strings.EqualFold(path.Ext(name), ".md") {
			warnings = append(warnings, name+" is no part of the policy: only .rego files are read")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		warnings = append(warnings, unusedRules(compiler, compiler.Modules[name])...)
	}
	for _, name := range slices.Sorted(maps.Keys(entryPoints())) {
		warnings = append(warnings, impossibleInputs(modules, name)...)
	}
	return warnings, nil
}

func warningAt(at *ast.Location, format string, args ...any) string {
	return fmt.Sprintf("%s:%d: ", at.File, at.Row) + fmt.Sprintf(format, args...)
}

// unusedRules passes over tests, and over a library's spare helpers.
func unusedRules(compiler *ast.Compiler, module *ast.Module) (warnings []string) {
	var asked, decisions []string
	for name, rules := range entryPoints() {
		if decisions = append(decisions, rules...); module.Package.Path.Equal(packageRef(name)) {
			asked = rules
		}
	}
	for _, rule := range module.Rules {
		switch name := rule.Head.Ref()[0].String(); {
		case len(compiler.Graph.Dependents(rule)) > 0 || strings.HasPrefix(name, "test_"):
		case slices.Contains(asked, name):
			if name != allowRule && rule.Head.Key == nil && isBoolean(rule.Head.Value) {
				warnings = append(warnings, warningAt(rule.Location, `%s must be a set, or the policy fails: write "%[1]s contains ..."`, name))
			}
		case asked != nil:
			warnings = append(warnings, warningAt(rule.Location, "the rule %s has no effect: no rule uses it, and %v is asked only for %s",
				name, module.Package, strings.Join(asked, ", ")))
		case slices.Contains(decisions, name):
			warnings = append(warnings, warningAt(rule.Location, "the rule %s has no effect: no rule uses it, and %v is not under %s",
				name, module.Package, rootPackage))
		}
	}
	return warnings
}

func isBoolean(term *ast.Term) bool {
	return term != nil && (term.Equal(ast.BooleanTerm(true)) || term.Equal(ast.BooleanTerm(false)))
}

// impossibleInputs has OPA check the types of one package's rules against the input that it gets.
func impossibleInputs(modules map[string]*ast.Module, name string) (warnings []string) {
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, inputSchema(name))
	compiler := ast.NewCompiler().WithCapabilities(allowedCapabilities()).WithSchemas(schemas).SetErrorLimit(0)
	compiler.Compile(modules)
	for _, e := range compiler.Errors {
		if e.Location == nil || modules[e.Location.File] == nil || !modules[e.Location.File].Package.Path.Equal(packageRef(name)) {
			continue
		}
		if missing, ok := e.Details.(*ast.RefErrInvalidDetail); ok && len(missing.OneOf) > 0 {
			warnings = append(warnings, warningAt(e.Location, "%v is never defined here: %v has %s",
				missing.Ref[:missing.Pos+1], missing.Ref[:missing.Pos], listKeys(missing.OneOf)))
		} else {
			warnings = append(warnings, warningAt(e.Location, "%s can never hold: the input has another type there", e.Location.Text))
		}
	}
	return warnings
}

func listKeys(keys []ast.Value) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = strings.Trim(key.String(), `"`)
	}
	return strings.Join(names, ", ")
}

// inputSchema returns the JSON Schema of the input of a package under ontic.
func inputSchema(name string) map[string]any {
	type members = map[string]any
	of := func(kind string) members { return members{"type": kind} }
	record := func(properties members) members { return members{"type": "object", "properties": properties} }
	text, number, object := of("string"), of("number"), of("object")
	actor := record(members{"id": text, "roles": members{"type": "array", "items": text}, "attributes": object})
	input := members{"actor": actor}
	switch Question(name) {
	case Audit:
		input["event"] = object
	case Approval:
		input["requester"], input["verb"] = actor, text
		fallthrough
	case Action:
		maps.Copy(input, members{
			"action": record(members{"name": text, "version": number, "reversible": of("boolean")}),
			"object": record(members{"id": text, "type": text, "version": number, "properties": object, "links": object}),
			"params": object, "context": object, "match": record(members{"confidence": number}), "stage": text,
		})
	}
	return record(input)
}
