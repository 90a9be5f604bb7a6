package conformance

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/sparql/syntax"
)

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
			return errors.Join(err, fmt.Errorf("want a syntax error for\n%s", text))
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
