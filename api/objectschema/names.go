package objectschema

import (
	"strconv"
	"strings"
	"unicode"
)

// Names gives out identifiers that stay distinct in generated code, whatever a generator does to their
// case and punctuation.
type Names map[string]bool

// Take returns an unused identifier of ASCII letters and digits that is made of some words.
func (n Names) Take(words ...string) string {
	base := ""
	for word := range strings.FieldsFuncSeq(strings.Join(words, " "), isPunctuation) {
		base += strings.ToUpper(word[:1]) + word[1:]
	}
	if base == "" || unicode.IsDigit(rune(base[0])) {
		base = "Type" + base
	}
	name := base
	for i := 2; n[strings.ToLower(name)]; i++ {
		name = base + strconv.Itoa(i)
	}
	n[strings.ToLower(name)] = true
	return name
}

func isPunctuation(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
}
