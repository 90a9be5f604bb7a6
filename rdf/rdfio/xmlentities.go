package rdfio

import (
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Entities may expand to entityAllowance bytes in all, and entityRatio more for each byte read.
const (
	entityAllowance  = 1 << 20
	entityRatio      = 20
	tooMuchExpansion = "entities expand to more than 1 MiB plus 20 times the document's size"
)

var (
	entityDeclaration = regexp.MustCompile(`<!ENTITY\s+(%\s+)?([^\s"'<>]+)\s+(?:"([^"]*)"|'([^']*)')`)
	entityReference   = regexp.MustCompile(`&[^&;\s]+;`)
)

// entities holds the internal general entities of a DOCTYPE, fully expanded. External and parameter
// entities are never read, so a reference to one is an error.
type entities struct {
	values   map[string]string
	declared map[string]string
	spent    int64
}

func (e *entities) spend(size int, offset int64) bool {
	e.spent += int64(size)
	return e.spent <= entityAllowance+entityRatio*offset
}

func (s *xmlSource) declareEntities(doctype string, at position) error {
	var names []string
	s.entities.declared = map[string]string{}
	for _, match := range entityDeclaration.FindAllStringSubmatch(doctype, -1) {
		if _, again := s.entities.declared[match[2]]; match[1] == "" && !again && !isPredefinedEntity(match[2]) {
			s.entities.declared[match[2]] = match[3] + match[4]
			names = append(names, match[2])
		}
	}
	for _, name := range names {
		if _, err := s.expandEntity(name, 0, at); err != nil {
			return err
		}
	}
	return nil
}

func isPredefinedEntity(name string) bool {
	return name == "lt" || name == "gt" || name == "amp" || name == "apos" || name == "quot"
}

func (s *xmlSource) expandEntity(name string, depth int, at position) (string, error) {
	if value, done := s.entities.values[name]; done {
		return value, nil
	}
	text, declared := s.entities.declared[name]
	if !declared {
		return "", at.errorf(name, "the entity is external or not declared")
	}
	if depth > MaxDepth {
		return "", at.errorf(name, "the entity refers to itself or is nested too deeply")
	}
	// Character references are replaced on declaration, and the result is parsed again on use
	// (XML 1.0 appendix D).
	text = entityReference.ReplaceAllStringFunc(text, decodeCharacterReference)
	if strings.Contains(text, "<") {
		return "", at.errorf(name, "an entity that holds markup is not supported")
	}
	if !s.entities.spend(len(text), s.offset) {
		return "", at.overLimit(tooMuchExpansion)
	}
	value, err := s.expandReferences(text, depth, at)
	s.entities.values[name] = value
	return value, err
}

func (s *xmlSource) expandReferences(text string, depth int, at position) (expanded string, err error) {
	expanded = entityReference.ReplaceAllStringFunc(text, func(reference string) (value string) {
		switch name := reference[1 : len(reference)-1]; {
		case err != nil:
		case name[0] == '#':
			value = decodeCharacterReference(reference)
		case isPredefinedEntity(name):
			value = html.UnescapeString(reference)
		default:
			if value, err = s.expandEntity(name, depth+1, at); err == nil && !s.entities.spend(len(value), s.offset) {
				err = at.overLimit(tooMuchExpansion)
			}
		}
		return value
	})
	return expanded, err
}

// decodeCharacterReference leaves any other reference as it is.
func decodeCharacterReference(reference string) string {
	digits, numeric := strings.CutPrefix(reference[:len(reference)-1], "&#")
	radix := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, radix = hex, 16
	}
	code, err := strconv.ParseUint(digits, radix, 31)
	if !numeric || err != nil || !utf8.ValidRune(rune(code)) {
		return reference
	}
	return string(rune(code))
}
