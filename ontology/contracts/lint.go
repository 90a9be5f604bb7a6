package contracts

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/ontology"
)

// The keywords of JSON Schema 2020-12, by what their values hold, and the formats that are asserted.
const (
	schemaKeywords = "items contains additionalProperties propertyNames unevaluatedItems unevaluatedProperties contentSchema " +
		"not if then else allOf anyOf oneOf prefixItems"
	schemaMapKeywords = "properties patternProperties dependentSchemas $defs definitions"
	plainKeywords     = "$schema $id $ref $anchor $dynamicRef $dynamicAnchor $vocabulary $comment type enum const format pattern " +
		"multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems uniqueItems " +
		"minContains maxContains minProperties maxProperties required dependentRequired contentEncoding contentMediaType " +
		"title description default examples deprecated readOnly writeOnly"
	formats = "date date-time time duration period email hostname ipv4 ipv6 uri uri-reference iri iri-reference uri-template " +
		"uuid json-pointer relative-json-pointer regex semver"
)

// Lint names what compiles in a package's contracts but has no effect. JSON Schema passes over a
// keyword that it does not know, so a misspelt bound would admit every value.
func Lint(pkg *ontology.Package) (warnings []string, _ error) {
	hasContracts := false
	for name := range pkg.Files() {
		switch {
		case isContract(name):
			hasContracts = true
		case strings.HasPrefix(name, folder) && !hasExtension(name, ".md", ".rego"):
			warnings = append(warnings, name+" defines no action: only .yaml and .yml files are read")
		}
	}
	if !hasContracts { // so large shapes are not compiled for nothing
		return warnings, nil
	}
	set, err := Compile(pkg)
	if err != nil {
		return nil, err
	}
	for _, c := range set.All() {
		var input, output any
		_, _ = json.Unmarshal(c.Input, &input), json.Unmarshal(c.Output, &output) // a schema that is absent stays nil
		warnings = slices.Concat(warnings, lintSchema("action "+c.Name+": input", input), lintSchema("action "+c.Name+": output", output))
	}
	return warnings, nil
}

func isListed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// lintSchema takes a decoded schema, or a list of them.
func lintSchema(place string, schema any) (warnings []string) {
	list, _ := schema.([]any)
	for i, member := range list {
		warnings = append(warnings, lintSchema(fmt.Sprintf("%s[%d]", place, i), member)...)
	}
	keywords, _ := schema.(Values)
	for _, keyword := range slices.Sorted(maps.Keys(keywords)) {
		switch value := keywords[keyword]; {
		case isListed(schemaKeywords, keyword):
			warnings = append(warnings, lintSchema(place+"."+keyword, value)...)
		case isListed(schemaMapKeywords, keyword):
			named, _ := value.(Values)
			for _, name := range slices.Sorted(maps.Keys(named)) {
				warnings = append(warnings, lintSchema(place+"."+keyword+"."+name, named[name])...)
			}
		case keyword == "format" && !isListed(formats, fmt.Sprint(value)):
			warnings = append(warnings, fmt.Sprintf("%s: the format %q is unknown, so it checks nothing", place, value))
		case !isListed(plainKeywords, keyword) && !strings.HasPrefix(keyword, "x-"):
			warnings = append(warnings, fmt.Sprintf("%s: %q is not a JSON Schema keyword, so it checks nothing", place, keyword))
		}
	}
	return warnings
}
