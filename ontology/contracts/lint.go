package contracts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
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

// Lint names what compiles in a package's contracts but has no effect. It fails where
// [Set.CheckEnforceable] does.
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
	return warnings, set.CheckEnforceable()
}

// CheckEnforceable refuses a schema with a keyword or a format that JSON Schema would pass over, as a
// misspelt one would admit every value, and a precondition whose shape cannot be checked in full. It is
// for packages on their way in: one that is installed must keep opening.
func (s *Set) CheckEnforceable() (err error) {
	for _, c := range s.All() {
		err = cmp.Or(err, c.incomplete)
	}
	s.visitKeywords(func(place, keyword string, value any) {
		switch {
		case err != nil:
		case keyword == "format" && !isListed(formats, fmt.Sprint(value)):
			err = fault.New(fault.InvalidArguments, `%s: the format %q is unknown, so it would check nothing; write it as "x-format", or use one of %s`,
				place, value, strings.ReplaceAll(formats, " ", ", "))
		case !isListed(plainKeywords, keyword) && !strings.HasPrefix(keyword, "x-"):
			err = fault.New(fault.InvalidArguments, `%s: %q is not a JSON Schema keyword; start a key of your own with "x-"`, place, keyword)
		}
	})
	return err
}

func isListed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// A keywordVisitor is given each keyword of a schema whose value holds no further schema.
type keywordVisitor func(place, keyword string, value any)

func (s *Set) visitKeywords(visit keywordVisitor) {
	for _, c := range s.All() {
		var input, output any
		_, _ = json.Unmarshal(c.Input, &input), json.Unmarshal(c.Output, &output) // a schema that is absent stays nil
		visit.schema("action "+c.Name+": input", input)
		visit.schema("action "+c.Name+": output", output)
	}
}

// schema takes a decoded schema, or a list of them.
func (visit keywordVisitor) schema(place string, schema any) {
	list, _ := schema.([]any)
	for i, member := range list {
		visit.schema(fmt.Sprintf("%s[%d]", place, i), member)
	}
	keywords, _ := schema.(Values)
	for _, keyword := range slices.Sorted(maps.Keys(keywords)) {
		switch value := keywords[keyword]; {
		case isListed(schemaKeywords, keyword):
			visit.schema(place+"."+keyword, value)
		case isListed(schemaMapKeywords, keyword):
			named, _ := value.(Values)
			for _, name := range slices.Sorted(maps.Keys(named)) {
				visit.schema(place+"."+keyword+"."+name, named[name])
			}
		default:
			visit(place, keyword, value)
		}
	}
}
