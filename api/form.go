package api

import (
	"bytes"
	"strconv"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

const maxFormFields = 10_000

// A form is the decoded fields of a query string or a URL-encoded body. It takes the place of
// url.Values, whose map and two-pass decoding are a tenth of the time of a point query, and which
// refuses the bare semicolons that SPARQL in a URL often has.
type form []field

type field struct{ name, value string }

// decode appends the fields of encoded, which it overwrites.
func (f form) decode(encoded []byte) (form, error) {
	for len(encoded) > 0 {
		var pair []byte
		pair, encoded, _ = bytes.Cut(encoded, []byte("&"))
		if len(pair) == 0 {
			continue
		}
		if len(f) == maxFormFields {
			return nil, fault.New(fault.LimitExceeded, "a request may have at most %d parameters", maxFormFields)
		}
		encodedName, encodedValue, _ := bytes.Cut(pair, []byte("="))
		name, nameOK := unescape(encodedName)
		value, valueOK := unescape(encodedValue)
		if !nameOK || !valueOK {
			return nil, fault.New(fault.InvalidArguments, "the parameters are not URL-encoded: a %% lacks its two hexadecimal digits")
		}
		f = append(f, field{name, value})
	}
	return f, nil
}

func unescape(text []byte) (string, bool) {
	n := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch c {
		case '+':
			c = ' '
		case '%':
			if i+2 >= len(text) {
				return "", false
			}
			high, low := hexDigit(text[i+1]), hexDigit(text[i+2])
			if high|low > 0xf {
				return "", false
			}
			c = high<<4 | low
			i += 2
		}
		text[n] = c
		n++
	}
	return string(text[:n]), true
}

// hexDigit returns a value above 15 for a byte that is no digit.
func hexDigit(c byte) byte {
	if c-'0' < 10 {
		return c - '0'
	}
	if letter := (c | 0x20) - 'a'; letter < 6 {
		return letter + 10
	}
	return 0xff
}

func (f form) count(name string) int {
	n := 0
	for _, field := range f {
		if field.name == name {
			n++
		}
	}
	return n
}

func (f form) has(name string) bool { return f.count(name) > 0 }

// get returns a field's first value, or "".
func (f form) get(name string) string {
	for _, field := range f {
		if field.name == name {
			return field.value
		}
	}
	return ""
}

// flag reads a boolean field, which is true when given without a value.
func (f form) flag(name string) (bool, error) {
	if f.get(name) == "" {
		return f.has(name), nil
	}
	value, err := strconv.ParseBool(f.get(name))
	if err != nil {
		return false, fault.New(fault.InvalidArguments, "%s must be true or false, not %q", name, f.get(name))
	}
	return value, nil
}

// number reads an integer field from 1 to high.
func (f form) number(name string, fallback, high int) (int, error) {
	const low = 1
	if !f.has(name) {
		return fallback, nil
	}
	value, err := strconv.Atoi(f.get(name))
	if err != nil || value < low || value > high {
		return 0, fault.New(fault.InvalidArguments, "%s must be a number from %d to %d, not %q", name, low, high, f.get(name))
	}
	return value, nil
}

// duration reads a parameter such as 500ms or 2m. A bare number is seconds, and no parameter is 0.
func (f form) duration(name string) (time.Duration, error) {
	text := f.get(name)
	if text == "" {
		return 0, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fault.New(fault.InvalidArguments, "%s must be a duration such as 500ms or 30s, not %q", name, f.get(name))
	}
	return d, nil
}

// moment reads a time, which is zero if the parameter is absent.
func (f form) moment(name string) (time.Time, error) {
	if !f.has(name) {
		return time.Time{}, nil
	}
	moment, err := time.Parse(time.RFC3339, f.get(name))
	if err != nil {
		return moment, fault.New(fault.InvalidArguments, "%s must be a time such as 2026-01-31T09:00:00Z, not %q", name, f.get(name))
	}
	return moment, nil
}

// iris returns every value of a field that holds absolute IRIs.
func (f form) iris(name string) ([]rdf.Term, error) {
	var iris []rdf.Term
	for _, field := range f {
		if field.name != name {
			continue
		}
		if err := checkIRI(name, field.value); err != nil {
			return nil, err
		}
		iris = append(iris, rdf.IRI(field.value))
	}
	return iris, nil
}

func checkIRI(role, iri string) error {
	if !rdf.IsValidIRI(iri) {
		return fault.New(fault.InvalidArguments, "%s must be an absolute IRI, not %q", role, iri)
	}
	return nil
}
