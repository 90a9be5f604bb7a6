package draft

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A phrase is a name as words in lower case.
type phrase []string

// words splits order_items, OrderItems and "Order items" alike.
func words(name string) (p phrase) {
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	for _, part := range strings.FieldsFunc(norm.NFKC.String(name), isSeparator) {
		letters, start := []rune(part), 0
		for i := 1; i < len(letters); i++ {
			endsAcronym := i+2 < len(letters) && unicode.IsUpper(letters[i-1]) && unicode.IsLower(letters[i+1])
			if unicode.IsUpper(letters[i]) && (unicode.IsLower(letters[i-1]) || endsAcronym) {
				p, start = append(p, strings.ToLower(string(letters[start:i]))), i
			}
		}
		p = append(p, strings.ToLower(string(letters[start:])))
	}
	return p
}

func (p phrase) or(fallback ...string) phrase {
	if len(p) == 0 {
		return fallback
	}
	return p
}

func (p phrase) upperCamel() string {
	var name strings.Builder
	for _, word := range p {
		letters := []rune(word)
		letters[0] = unicode.ToTitle(letters[0])
		name.WriteString(string(letters))
	}
	return name.String()
}

func (p phrase) lowerCamel() string { return p[0] + p[1:].upperCamel() }

func (p phrase) last() string { return p[len(p)-1] }

// withoutID turns customer_id into customer, and id into nothing.
func (p phrase) withoutID() phrase {
	if len(p) > 0 && slices.Contains([]string{"id", "fk", "uuid", "key", "code"}, p.last()) {
		return p[:len(p)-1]
	}
	return p
}

// singular undoes the regular English plurals.
func (p phrase) singular() phrase {
	word := p.last()
	for _, rule := range [][2]string{
		{"series", "series"}, {"species", "species"}, {"news", "news"}, {"alias", "alias"}, {"aliases", "alias"},
		{"movies", "movie"}, {"caches", "cache"}, {"statuses", "status"}, {"people", "person"}, {"skus", "sku"}, {"menus", "menu"},
		{"ss", "ss"}, {"us", "us"}, {"is", "is"},
		{"ies", "y"}, {"sses", "ss"}, {"xes", "x"}, {"ches", "ch"}, {"shes", "sh"}, {"s", ""},
	} {
		if stem, ok := strings.CutSuffix(word, rule[0]); ok && (len(word) > 3 || word == "ids") {
			return append(slices.Clone(p[:len(p)-1]), stem+rule[1])
		}
	}
	return p
}

// A scope is a set of local names that are in use.
type scope map[string]bool

// claim takes the first choice that is free, or else the last with a number after it. Each choice stands for
// the names that spell gives it.
func (s scope) claim(spell func(phrase) []string, choices ...phrase) phrase {
	for i := 0; ; i++ {
		choice := choices[min(i, len(choices)-1)]
		if i >= len(choices) {
			choice = append(slices.Clone(choice), strconv.Itoa(i-len(choices)+2))
		}
		if names := spell(choice); !slices.ContainsFunc(names, func(name string) bool { return s[name] }) {
			for _, name := range names {
				s[name] = true
			}
			return choice
		}
	}
}

// sourceName returns a name that is safe for a file, a URL and a configuration's key.
func sourceName(name string) string {
	ascii := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return r
	}, norm.NFKD.String(name))
	return strings.Join(words(ascii).or("source"), "-")
}
