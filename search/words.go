package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// maxWordBytes is the part of a word that is compared.
const maxWordBytes = 64

// textOf returns the searchable text of a string, or of an IRI, whose text is its last segment.
func textOf(t rdf.Term) string {
	switch t.Kind() {
	case rdf.KindString, rdf.KindLangString:
		return t.Value()
	case rdf.KindIRI:
		return t.Value()[strings.LastIndexAny(t.Value(), "/#:")+1:]
	case rdf.KindTyped:
		if name, ok := strings.CutPrefix(t.Datatype().Value(), xsd.Namespace); ok {
			switch name {
			case "normalizedString", "token", "Name", "NCName", "NMTOKEN", "anyURI":
				return t.Value()
			}
		}
	default:
	}
	return ""
}

// fold removes the differences of case, width, accents and composition.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	var plain strings.Builder
	for _, r := range norm.NFKD.String(cases.Fold().String(norm.NFKD.String(text))) {
		if spelling, special := respell(r); special {
			plain.WriteString(spelling)
		} else {
			plain.WriteRune(r)
		}
	}
	return norm.NFC.String(plain.String())
}

// respell drops the marks that people leave out when they type, and spells the Latin letters that
// have no decomposition. The marks of other scripts, such as Devanagari's vowels, are letters and stay.
func respell(r rune) (spelling string, special bool) {
	switch r {
	case 'æ':
		return "ae", true
	case 'œ':
		return "oe", true
	case 'þ':
		return "th", true
	case 'ø':
		return "o", true
	case 'ł':
		return "l", true
	case 'đ', 'ð':
		return "d", true
	case 'ħ':
		return "h", true
	case 'ı':
		return "i", true
	case '\u00ad', '\u0640', '\u200c', '\u200d', '\u2060': // soft hyphen, tatweel and the joiners
		return "", true
	}
	accent, hebrewOrArabic := r >= 0x300 && r <= 0x36f, r >= 0x590 && r <= 0x6ff
	return "", accent || hebrewOrArabic && unicode.Is(unicode.Mn, r) || r >= 0xfe00 && unicode.Is(unicode.Variation_Selector, r)
}

type runeClass int

const (
	separator runeClass = iota
	spaced
	// unspaced letters are of scripts that do not mark where a word ends. Korean is among them
	// because its particles are written onto the word.
	unspaced
)

func classOf(r rune) runeClass {
	const firstThai, prolongedSound = 0xe00, 'ー'
	switch {
	case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
		return separator
	case r >= firstThai && (r == prolongedSound || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)):
		return unspaced
	default:
		return spaced
	}
}

// eachWord visits the words of a text, folded, and returns their number. In unspaced scripts each
// pair of neighbouring letters is a word. Their single letters are visited too, as fragments, so
// that a query of one letter finds them.
func eachWord(text string, visit func(word string, fragment bool)) (count int) {
	text = fold(text)
	start, current := 0, separator
	end := func(at int) {
		switch current {
		case spaced:
			visit(cutWord(text[start:at]), false)
			count++
		case unspaced:
			count += eachPair(text[start:at], visit)
		default:
		}
	}
	for at, r := range text {
		if class := classOf(r); class != current {
			end(at)
			start, current = at, class
		}
	}
	end(len(text))
	return count
}

func eachPair(letters string, visit func(word string, fragment bool)) (count int) {
	previous := 0
	for at, r := range letters {
		end := at + utf8.RuneLen(r)
		visit(letters[at:end], end-at < len(letters))
		if at > 0 {
			visit(letters[previous:end], false)
			count++
		}
		previous = at
	}
	return max(count, 1)
}

func cutWord(word string) string {
	if len(word) <= maxWordBytes {
		return word
	}
	return strings.ToValidUTF8(word[:maxWordBytes], "")
}
