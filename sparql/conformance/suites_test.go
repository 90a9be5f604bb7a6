package conformance

import (
	"os"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/w3c"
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

func shortName(test w3c.Test) string { return strings.TrimPrefix(test.Name, "sparql/") }

// runAll runs each check as a subtest. An exception must fail, and must be among the tests.
func runAll(t *testing.T, tests []w3c.Test, exceptions map[string]string, check func(*testing.T, w3c.Test) error) {
	t.Helper()
	excepted := 0
	for _, test := range tests {
		name := shortName(test)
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
	return string(must(os.ReadFile(path))(t))
}
