package shapes

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// mostListed bounds the errors, or the unchecked parts, that one message lists.
const mostListed = 50

// refuse records what is wrong with a shape, if err is not nil. Compiling goes on, so that one run names all.
func (c *compiler) refuse(shape rdf.Term, err error) {
	if err != nil {
		c.record(fmt.Errorf("shape %s: %w", c.locate(shape), err))
	}
}

func (c *compiler) record(err error) {
	if err != nil && !c.reported[err.Error()] {
		c.reported[err.Error()] = true
		c.errors = append(c.errors, err)
	}
}

// failure returns one error for all that have been recorded, or nil.
func (c *compiler) failure() error {
	remedy := ""
	if len(c.misspelt) > 0 {
		remedy = "\nTo pass over unknown terms, give --ignore-unknown-terms to validate, or set ignoreUnknownTerms in ontic.yaml"
	}
	switch len(c.errors) {
	case 0:
		return nil
	case 1:
		return fault.New(fault.InvalidArguments, "%w%s", c.errors[0], remedy)
	}
	reasons := make([]string, len(c.errors))
	for i, err := range c.errors {
		reasons[i] = err.Error()
	}
	return fault.New(fault.InvalidArguments, "the shapes have %d errors:%s%s", len(reasons), listOfReasons(reasons), remedy)
}

func listOfReasons(reasons []string) string {
	list := "\n  " + strings.Join(reasons[:min(len(reasons), mostListed)], "\n  ")
	if len(reasons) > mostListed {
		list += fmt.Sprintf("\n  and %d more", len(reasons)-mostListed)
	}
	return list
}
