package toolschema

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	documentURL = "https://tool.invalid/schema"
	// maxInlined bounds the schemas that are written out, which references can multiply.
	maxInlined = 2000
)

// An inliner writes a schema out in one piece. Hosts move a tool's schema into documents of their own,
// where a reference would lead elsewhere, and some providers take none.
type inliner struct {
	document any
	compiler *jsonschema.Compiler
	// open has the JSON Pointers of the schemas that are being written, and written counts all so far.
	open    []string
	written int
}

func inline(text json.RawMessage) node {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		panic(err)
	}
	return (&inliner{document: document}).at("")
}

// at writes out the schema at a JSON Pointer. Where one contains itself, the inner one keeps only its type.
func (in *inliner) at(pointer string) node {
	source, isObject := in.lookUp(pointer).(node)
	if !isObject {
		if in.lookUp(pointer) == false {
			return node{"not": node{}}
		}
		return node{}
	}
	if in.written++; in.written > maxInlined || slices.Contains(in.open, pointer) {
		outline := maps.Clone(source)
		maps.DeleteFunc(outline, func(keyword string, _ any) bool { return keyword != "type" && keyword != "description" })
		return completed(outline)
	}
	in.open = append(in.open, pointer)
	defer func() { in.open = in.open[:len(in.open)-1] }()
	n := node{}
	for _, keyword := range slices.Sorted(maps.Keys(source)) {
		in.copyKeyword(n, keyword, source[keyword], pointer+"/"+escape(keyword))
	}
	parts := elementsOf[node](n["allOf"])
	delete(n, "allOf")
	if target, found := in.targetOf(source, pointer); found {
		parts = append(parts, in.at(target))
	}
	for _, part := range parts {
		merge(n, part)
	}
	return completed(n)
}

func (in *inliner) copyKeyword(n node, keyword string, value any, pointer string) {
	list, isList := value.([]any)
	_, isFlag := value.(bool)
	switch keyword {
	case "$ref", "$dynamicRef", "$recursiveRef", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$defs", "definitions", "$schema", "$comment", "dependencies":
	case "properties", "patternProperties", "dependentSchemas":
		members, _ := value.(node)
		written := node{}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			written[name] = in.at(pointer + "/" + escape(name))
		}
		n[keyword] = written
	case "allOf", "anyOf", "oneOf", "prefixItems", "items", "additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties",
		"contains", "propertyNames", "not", "if", "then", "else", "contentSchema":
		if keyword == "oneOf" { // It is the looser of the two, and the one that providers take.
			keyword = "anyOf"
		} else if keyword == "items" && isList { // An earlier draft writes prefixItems so.
			keyword = "prefixItems"
		}
		switch {
		case isFlag:
			n[keyword] = value
		case isList:
			written := make([]any, len(list))
			for i := range list {
				written[i] = in.at(pointer + "/" + strconv.Itoa(i))
			}
			n[keyword] = written
		default:
			n[keyword] = in.at(pointer)
		}
	case "const":
		n["enum"] = []any{value}
	default:
		n[keyword] = value
	}
}

func escape(name string) string {
	return url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(name))
}

func (in *inliner) lookUp(pointer string) any {
	value := in.document
	for _, step := range strings.Split(pointer, "/")[1:] {
		step, _ = url.PathUnescape(step) // Every pointer here has been escaped.
		if list, isList := value.([]any); isList {
			index, _ := strconv.Atoi(step)
			value = list[index]
		} else {
			members, _ := value.(node)
			value = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return value
}

// targetOf leaves the rules of $id and $anchor to the validator's compiler. It finds no target outside the document.
func (in *inliner) targetOf(source node, pointer string) (target string, found bool) {
	if source["$ref"] == nil {
		return "", false
	}
	if in.compiler == nil {
		in.compiler = jsonschema.NewCompiler()
		in.compiler.DefaultDraft(jsonschema.Draft2020)
		in.compiler.UseLoader(jsonschema.SchemeURLLoader{})
		if err := in.compiler.AddResource(documentURL, in.document); err != nil {
			return "", false
		}
	}
	compiled, err := in.compiler.Compile(documentURL + "#" + pointer)
	if err != nil || compiled.Ref == nil {
		return "", false
	}
	return strings.CutPrefix(compiled.Ref.Location, documentURL+"#")
}

// merge adds to n what another schema says of the same value. Where both have a keyword, n's stays.
func merge(n, other node) {
	hasCondition := n["if"] != nil
	for keyword, value := range other {
		mine, theirs := child(n, keyword), child(other, keyword)
		switch {
		case hasCondition && (keyword == "then" || keyword == "else"):
		case n[keyword] == nil:
			n[keyword] = value
		case keyword == "required":
			n[keyword] = arrayOf(slices.Compact(slices.Sorted(slices.Values(append(elementsOf[string](n[keyword]), elementsOf[string](value)...)))))
		case keyword == "items" && mine != nil:
			merge(mine, theirs)
		case keyword == "properties" || keyword == "patternProperties":
			for name := range theirs {
				if mine[name] == nil {
					mine[name] = node{}
				}
				merge(child(mine, name), child(theirs, name))
			}
		}
	}
}

// completed spells out what JSON Schema leaves implied and providers require: the type of an enumeration or
// an object, and an array's items.
func completed(n node) node {
	if n["properties"] != nil && n["enum"] == nil && typesOf(n) == nil {
		n["type"] = "object"
	}
	if values, ok := n["enum"].([]any); ok && n["type"] == nil && len(values) > 0 {
		var types []string
		for _, value := range values {
			types = append(types, typeOf(encode(value)))
		}
		if slices.Contains(types, "number") {
			types = slices.DeleteFunc(types, func(name string) bool { return name == "integer" })
		}
		setTypes(n, slices.Compact(slices.Sorted(slices.Values(types))))
	}
	if n["type"] != nil && n["items"] == nil && slices.Contains(typesOf(n), "array") {
		n["items"] = node{}
	}
	return n
}

func setTypes(n node, types []string) {
	n["type"] = arrayOf(types)
	if len(types) == 1 {
		n["type"] = types[0]
	}
}
