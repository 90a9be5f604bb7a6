package xmltoken

import (
	"regexp"
	"slices"
	"strings"
)

var (
	entityDeclaration  = regexp.MustCompile(`^<!ENTITY\s+([^\s"'<>%]+)\s+(?:"([^"]*)"|'([^']*)')`)
	characterReference = regexp.MustCompile(`&#\w+;`)

	attributeList       = regexp.MustCompile(`^<!ATTLIST\s+(\S+)`)
	attributeDefinition = regexp.MustCompile(
		`^\s+(\S+)\s+(?:(?:NOTATION\s+)?\([^)]*\)|\w+)\s+(?:#REQUIRED|#IMPLIED|(?:#FIXED\s+)?("[^"]*"|'[^']*'))`)
)

// doctype declares the entities, and expands each once so that a faulty one is found even if unused.
func (t *Tokenizer) doctype() int {
	if t.started {
		return t.illFormed(0, "only one DOCTYPE is allowed, before the first element")
	}
	t.started, t.declared, t.defaults = true, map[string]string{}, map[string][]Attribute{}
	length := t.declarations()
	for _, name := range t.names {
		t.scratch = t.scratch[:0]
		t.appendReference("&"+name+";", expansion{read: length})
	}
	return length
}

// declarations returns the length of the DOCTYPE.
func (t *Tokenizer) declarations() int {
	declaration := 0 // where the open one begins, or 0 between them
	for i := len("<!DOCTYPE"); i < len(t.text) || t.extend(); i++ {
		switch c := t.text[i]; {
		case c == '"' || c == '\'':
			i, _ = t.find(i+1, string(c))
		case t.hasAt(i, "<!--"):
			i = t.lastOf(i+len("<!--"), "-->")
		case t.hasAt(i, "<?"):
			i = t.lastOf(i+len("<?"), "?>")
		case c == '<':
			declaration = i
		case c == '>' && declaration == 0:
			return i + 1
		case c == '>':
			t.declareEntity(t.text[declaration:i])
			t.declareDefaults(declaration, i)
			declaration = 0
		}
	}
	return t.illFormed(0, "the DOCTYPE has no end")
}

// lastOf returns the offset of the last byte of the next mark.
func (t *Tokenizer) lastOf(from int, mark string) int {
	offset, _ := t.find(from, mark)
	return offset + len(mark) - 1
}

// declareEntity replaces character references at once; the result is parsed again on each use (XML 1.0 appendix D).
func (t *Tokenizer) declareEntity(declaration string) {
	match := entityDeclaration.FindStringSubmatch(strings.Clone(declaration))
	if match == nil {
		return
	}
	if _, again := t.declared[match[1]]; again {
		return
	}
	t.names = append(t.names, match[1])
	t.declared[match[1]] = characterReference.ReplaceAllStringFunc(match[2]+match[3], func(reference string) string {
		if r, ok := characterOf(reference); ok {
			return string(r)
		}
		return reference
	})
}

// declareDefaults keeps the default values of the declaration in a part of the window, if it is an ATTLIST.
func (t *Tokenizer) declareDefaults(start, end int) {
	list := attributeList.FindStringSubmatch(t.text[start:end])
	if list == nil {
		return
	}
	element := strings.Clone(list[1])
	for i := start + len(list[0]); t.err == nil; {
		definition := attributeDefinition.FindStringSubmatch(t.text[i:end])
		if definition == nil {
			return
		}
		i += len(definition[0])
		if quoted := definition[2]; quoted != "" {
			value := t.decoded(i-len(quoted)+1, i-1, true)
			t.defaults[element] = append(t.defaults[element], Attribute{strings.Clone(definition[1]), strings.Clone(value)})
		}
	}
}

// addDefaults gives a start tag of some length the attributes that it leaves to the DOCTYPE.
func (t *Tokenizer) addDefaults(length int) {
	for _, implied := range t.defaults[t.token.Name] {
		if !t.spend(len(implied.Name)+len(implied.Value)+len(t.token.Attributes), length) { // the search counts too
			return
		}
		if !slices.ContainsFunc(t.token.Attributes, func(a Attribute) bool { return a.Name == implied.Name }) {
			t.token.Attributes = append(t.token.Attributes, implied)
		}
	}
}
