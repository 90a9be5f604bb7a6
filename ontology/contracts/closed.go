package contracts

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// closeObjects rewrites a schema so that it refuses the members that it does not declare. JSON Schema
// admits them, so a misspelt optional param would be dropped and its default used.
//
// Several schemas can describe one value, through $ref, allOf and the like. Each that stands for the
// value gets all their names and "additionalProperties": false, which more clients understand than
// unevaluatedProperties. A value is left open if one of them admits other members, or if it is nested
// and none names any: that is how a schema asks for a free-form object.
func closeObjects(document map[string]any, compiled *jsonschema.Schema) {
	c := schemaCloser{visited: map[string]bool{}, found: map[*jsonschema.Schema]*declaredMembers{}}
	c.visit([]schemaUse{{schema: compiled}})
	for schema, d := range c.found {
		named := len(d.names)+len(d.patterns) > 0 || schema == compiled
		decided := schema.AdditionalProperties != nil || schema.UnevaluatedProperties != nil
		if node := nodeAt(document, schema.Location); node != nil && d.binding && named && !d.open && !decided {
			addMissing(node, "properties", d.names)
			addMissing(node, "patternProperties", d.patterns)
			node["additionalProperties"] = false
		}
	}
}

// A schemaUse is a schema that applies to a value. Closing one that is only a condition would change what it selects.
type schemaUse struct {
	schema    *jsonschema.Schema
	condition bool
}

// declaredMembers are the members that some schemas declare for the values that one schema applies to.
type declaredMembers struct {
	names, patterns []string
	open            bool
	binding         bool // some use of the schema is no condition
}

type schemaCloser struct {
	visited map[string]bool
	found   map[*jsonschema.Schema]*declaredMembers
}

// visit takes the schemas that stand for one value.
func (c *schemaCloser) visit(uses []schemaUse) {
	var places []string
	for _, u := range uses {
		places = append(places, fmt.Sprint(u.schema.Location, u.condition))
	}
	slices.Sort(places)
	key := strings.Join(slices.Compact(places), " ")
	if c.visited[key] {
		return
	}
	c.visited[key] = true
	all := withApplied(uses)
	for _, u := range uses {
		if c.found[u.schema] == nil {
			c.found[u.schema] = new(declaredMembers)
		}
		d := c.found[u.schema]
		d.binding = d.binding || !u.condition
		for _, part := range all {
			d.add(part.schema)
		}
	}
	for _, inner := range innerValues(all) {
		c.visit(inner)
	}
}

func (d *declaredMembers) add(s *jsonschema.Schema) {
	d.names = append(slices.AppendSeq(d.names, maps.Keys(s.Properties)), s.Required...)
	for pattern := range s.PatternProperties {
		d.patterns = append(d.patterns, pattern.String())
	}
	admits := func(rest *jsonschema.Schema) bool { return rest != nil && (rest.Bool == nil || *rest.Bool) }
	rest, _ := s.AdditionalProperties.(*jsonschema.Schema)
	d.open = d.open || s.AdditionalProperties == true || admits(rest) || admits(s.UnevaluatedProperties)
}

// withApplied adds the schemas that some others apply to the same value.
func withApplied(uses []schemaUse) []schemaUse {
	all := slices.Clone(uses)
	for i := 0; i < len(all); i++ {
		s := all[i].schema
		applied := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.DependentSchemas)),
			[]*jsonschema.Schema{s.Ref, s.RecursiveRef, s.If, s.Then, s.Else})
		if s.DynamicRef != nil {
			applied = append(applied, s.DynamicRef.Ref)
		}
		for _, next := range applied {
			if u := (schemaUse{next, all[i].condition || next == s.If}); next != nil && !slices.Contains(all, u) {
				all = append(all, u)
			}
		}
	}
	return all
}

// innerValues groups the schemas of a value's members and elements by what they stand for.
func innerValues(uses []schemaUse) map[string][]schemaUse {
	inner := map[string][]schemaUse{}
	for _, u := range uses {
		add := func(place string, keyword any) {
			if s, _ := keyword.(*jsonschema.Schema); s != nil {
				inner[place] = append(inner[place], schemaUse{s, u.condition})
			}
		}
		s := u.schema
		for name, member := range s.Properties {
			add("member "+name, member)
		}
		for pattern, member := range s.PatternProperties {
			add("pattern "+pattern.String(), member)
		}
		for i, element := range s.PrefixItems {
			add("element "+strconv.Itoa(i), element)
		}
		add("other members", s.AdditionalProperties)
		add("other members", s.UnevaluatedProperties)
		add("elements", s.Items)
		add("elements", s.Items2020)
		add("elements", s.UnevaluatedItems)
	}
	return inner
}

// nodeAt returns the part of a document that a compiled schema came from, or nil if that is true or false.
func nodeAt(document map[string]any, location string) map[string]any {
	_, pointer, _ := strings.Cut(location, "#")
	var node any = document
	for _, step := range strings.Split(pointer, "/")[1:] {
		step, _ = url.PathUnescape(step) // The compiler has escaped it.
		if list, isList := node.([]any); isList {
			index, _ := strconv.Atoi(step)
			node = list[index]
		} else {
			members, _ := node.(map[string]any)
			node = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	members, _ := node.(map[string]any)
	return members
}

// addMissing lists names under a keyword, with a schema that admits any value where they had none.
func addMissing(node map[string]any, keyword string, names []string) {
	listed, _ := node[keyword].(map[string]any)
	for _, name := range names {
		if listed == nil {
			listed = map[string]any{}
			node[keyword] = listed
		}
		if _, has := listed[name]; !has {
			listed[name] = map[string]any{}
		}
	}
}
