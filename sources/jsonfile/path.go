package jsonfile

import (
	"fmt"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/onticdb/ontic/rdf"
)

// maxPathBytes bounds a JSONPath, and so the depth to which its parser recurses.
const maxPathBytes = 4096

// CheckIterator returns an error unless the text is a JSONPath.
func CheckIterator(text string) error {
	_, err := parsePath(text)
	return err
}

// CheckReference returns an error unless the text is a JSONPath or a member's name.
func CheckReference(text string) error {
	_, err := parseReference(text)
	return err
}

func parsePath(text string) (*jsonpath.Path, error) {
	if len(text) > maxPathBytes {
		return nil, fmt.Errorf("the JSONPath %q is longer than %d bytes", rdf.Excerpt(text), maxPathBytes)
	}
	path, err := jsonpath.Parse(text)
	if err == nil {
		return path, nil
	}
	// Many mappings are older than RFC 9535, and write $.[*] for $[*].
	if path, retried := jsonpath.Parse(strings.ReplaceAll(text, ".[", "[")); retried == nil {
		return path, nil
	}
	return nil, fmt.Errorf("%q is not a JSONPath such as $.orders[*] or $['unit price']: %w", text, err)
}

// parseReference also takes a path without its $, as in address.city, where names may hold any character.
func parseReference(text string) (*jsonpath.Path, error) {
	if text == "@" || strings.HasPrefix(text, "@.") {
		text = "$" + text[1:]
	}
	switch {
	case text == "$" || strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$["):
		return parsePath(text)
	case strings.HasPrefix(text, "["):
		return parsePath("$" + text)
	}
	if path, err := parsePath("$." + text); err == nil || strings.ContainsAny(text, "[*") {
		return path, err
	}
	var segments []*spec.Segment
	for name := range strings.SplitSeq(text, ".") {
		segments = append(segments, spec.Child(spec.Name(name)))
	}
	return jsonpath.New(spec.Query(true, segments...)), nil
}

// leadingNames returns the names of the members with which a path begins, and the segments after them.
func leadingNames(path *jsonpath.Path) (names []string, rest []*spec.Segment) {
	for rest = path.Query().Segments(); len(rest) > 0; rest = rest[1:] {
		name, ok := onlySelector(rest[0]).(spec.Name)
		if !ok {
			break
		}
		names = append(names, string(name))
	}
	return names, rest
}

// onlySelector returns a child segment's selector if it has just one, and otherwise nil.
func onlySelector(segment *spec.Segment) spec.Selector {
	if segment.IsDescendant() || len(segment.Selectors()) != 1 {
		return nil
	}
	return segment.Selectors()[0]
}

func isWildcard(segment *spec.Segment) bool {
	_, ok := onlySelector(segment).(spec.WildcardSelector)
	return ok
}
