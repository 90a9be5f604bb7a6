package conformance

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/sparql/syntax"
)

const (
	qt = "http://www.w3.org/2001/sw/DataAccess/tests/test-query#"
	ut = "http://www.w3.org/2009/sparql/tests/test-update#"
)

// suites returns the tests whose type has this in its name.
func suites(t *testing.T, kind string, count int) (tests []w3c.Test) {
	t.Helper()
	for _, manifest := range []string{
		"sparql10/manifest.ttl", "sparql11/manifest.ttl", "sparql11/manifest-sparql11-fed.ttl", "sparql12/manifest.ttl",
	} {
		for _, test := range w3c.Load(t, "sparql/"+manifest) {
			if strings.Contains(test.Type, kind) {
				tests = append(tests, test)
			}
		}
	}
	if len(tests) != count {
		t.Errorf("the suites have %d tests of type %s, want %d", len(tests), kind, count)
	}
	return tests
}

// runAll runs each check as a subtest. An exception must fail, and must be among the tests.
func runAll(t *testing.T, tests []w3c.Test, exceptions map[string]string, check func(*testing.T, w3c.Test) error) {
	t.Helper()
	excepted := 0
	for _, test := range tests {
		name := strings.TrimPrefix(test.Name, "sparql/")
		reason, listed := exceptions[name]
		if listed {
			excepted++
		}
		t.Run(name, func(t *testing.T) {
			switch err := check(t, test); {
			case err != nil && !listed:
				t.Error(err)
			case err == nil && listed:
				t.Errorf("passes, but is listed as an exception: %s", reason)
			}
		})
	}
	if excepted != len(exceptions) {
		t.Errorf("%d of %d exceptions name a test", excepted, len(exceptions))
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestW3CSyntax(t *testing.T) {
	runAll(t, suites(t, "Syntax", 571), nil, func(t *testing.T, test w3c.Test) (err error) {
		text, options := readFile(t, test.Action.Path()), syntax.Options{Base: test.Base(test.Action)}
		if strings.HasSuffix(test.Action.Path(), ".ru") {
			_, err = syntax.ParseUpdate(text, options)
		} else {
			err = formatsStably(text, options)
		}
		switch {
		case strings.HasPrefix(test.Type, "Positive"):
			return err
		case !fault.Is(err, fault.SyntaxError):
			return fmt.Errorf("got %v, want a syntax error for\n%s", err, text)
		default:
			return nil
		}
	})
}

// formatsStably parses a query, and checks that its formatted text parses and then stays the same.
// Only the first step fails with a syntax error.
func formatsStably(text string, options syntax.Options) error {
	q, err := syntax.ParseQuery(text, options)
	if err != nil {
		return err
	}
	first := syntax.FormatQuery(q)
	if q, err = syntax.ParseQuery(first, syntax.Options{}); err != nil {
		return fmt.Errorf("%s in the formatted query %s", err.Error(), first)
	}
	if second := syntax.FormatQuery(q); unlabelled(first) != unlabelled(second) {
		return fmt.Errorf("formatted first as\n%s\nand then as\n%s", first, second)
	}
	return nil
}

var blankLabel = regexp.MustCompile(`_:\w+`)

// unlabelled numbers the blank nodes of a text in order of appearance.
func unlabelled(text string) string {
	numbers := map[string]int{}
	return blankLabel.ReplaceAllStringFunc(text, func(label string) string {
		if numbers[label] == 0 {
			numbers[label] = len(numbers) + 1
		}
		return fmt.Sprint("_:", numbers[label])
	})
}
