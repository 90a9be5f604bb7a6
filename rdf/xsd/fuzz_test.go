package xsd

import (
	"errors"
	"regexp"
	"testing"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf"
)

func FuzzParse(f *testing.F) {
	for datatype, lexical := range map[string]string{
		"integer": "+012345678901234567890", "byte": "-128", "decimal": "-.50", "double": "1.0E-7", "float": "-INF",
		"boolean": "1", "dateTime": "-0044-03-15T24:00:00.000+14:00", "date": "2024-02-29Z", "time": "23:59:59.1234567891",
		"gYearMonth": "12345-12", "gMonthDay": "--02-29", "duration": "-P1Y13M40DT25H0.5S", "dayTimeDuration": "PT0S",
		"hexBinary": "0aFF", "base64Binary": "QU Jj", "language": "en-GB",
	} {
		f.Add(datatype, lexical)
	}
	f.Fuzz(func(t *testing.T, datatype, lexical string) {
		if !utf8.ValidString(lexical) || !rdf.IsValidIRI(Namespace+datatype) {
			return
		}
		value := Parse(rdf.Typed(lexical, rdf.IRI(Namespace+datatype)))
		if value.Kind() == None {
			return
		}
		canonical := value.Term()
		if again := Parse(canonical); again.Kind() == None || again.Term() != canonical {
			t.Fatalf("the canonical form %s does not read back", canonical)
		}
	})
}

func FuzzRegexp(f *testing.F) {
	f.Add(`^(a|b){1,3}?\1[\p{Lu}\d-[A-C]]\P{IsGreek}$`, "im", "aaDx", "$1\\$")
	f.Add(`\i\c* (?:.)`, "xs", "a-b\n", "$0")
	f.Add(`a.[`, "q", "a.[", "$")
	f.Fuzz(func(t *testing.T, pattern, flags, text, replacement string) {
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) {
			return
		}
		compiled, err := CompileRegexp(pattern, flags)
		if err != nil {
			return
		}
		matched, err := compiled.Match(text)
		if err != nil && !errors.Is(err, ErrRegexpTime) {
			t.Fatal(err)
		}
		if flags == "q" && matched != regexp.MustCompile(regexp.QuoteMeta(pattern)).MatchString(text) {
			t.Fatalf("as plain text, matched is %v", matched)
		}
		_, _ = compiled.Replacer(replacement) // it may be refused, but must not panic
	})
}
