package table

import (
	"errors"
	"fmt"
	"strings"
)

// A convention is one of the two ways to write numbers, or to write dates.
type convention int

const (
	decimalPoint, decimalComma convention = 0, 1
	dayFirst, monthFirst       convention = 0, 1
	noConvention               convention = -1
)

// A notation decides which convention a column's numbers or dates follow.
type notation struct {
	// read returns a text's plain form under one convention, or "" if it has none.
	read func(text string, c convention) string
	// usual returns the convention to assume for a text when its column shows none.
	usual func(text string) convention
	// advice says how to write a value that can be read both ways.
	advice string
	// known, unless it is nil, holds the readings of texts that were met before.
	known map[string][2]string

	given    convention // by the options
	surveyed bool
	shownIn  [2]int // for each convention, the first row that only it can read
}

// An ambiguity is a text with two readings, and nothing to choose between them.
type ambiguity struct {
	text     string
	readings [2]string
	notation *notation
}

func (a *ambiguity) Error() string {
	why := "no other cell shows which"
	if rows := a.notation.shownIn; rows[0] != 0 {
		why = fmt.Sprintf("rows %d and %d are written in different ways", min(rows[0], rows[1]), max(rows[0], rows[1]))
	}
	return fmt.Sprintf("%s could be %s or %s, and %s; %s", quote(a.text), a.readings[0], a.readings[1], why, a.notation.advice)
}

func isAmbiguity(err error) bool {
	_, ok := errors.AsType[*ambiguity](err)
	return ok
}

// readings remembers its first answers, since dates are slow to read and a column has few different ones.
func (n *notation) readings(text string) [2]string {
	const mostKnown, longest = 4096, 40
	readings, ok := n.known[text]
	if ok {
		return readings
	}
	if n.known == nil || len(n.known) >= mostKnown || len(text) > longest {
		return [2]string{n.read(text, 0), n.read(text, 1)}
	}
	text = strings.Clone(text) // or it would keep its whole row
	n.known[text] = [2]string{n.read(text, 0), n.read(text, 1)}
	return n.known[text]
}

func (n *notation) observe(text string, row int) {
	readings := n.readings(text)
	first, second := readings[0] != "", readings[1] != ""
	if first && !second && n.shownIn[0] == 0 {
		n.shownIn[0] = row
	} else if second && !first && n.shownIn[1] == 0 {
		n.shownIn[1] = row
	}
}

// plain returns a text's one reading, which is empty if it has none. Before the column is surveyed, any text
// with two readings is an ambiguity.
func (n *notation) plain(text string) (string, error) {
	readings := n.readings(text)
	switch first, second := readings[0], readings[1]; {
	case n.given != noConvention:
		return readings[n.given], nil
	case first == "":
		return second, nil
	case second == "" || first == second, n.shownIn[0] != 0 && n.shownIn[1] == 0:
		return first, nil
	case n.shownIn[1] != 0 && n.shownIn[0] == 0:
		return second, nil
	case n.surveyed && n.shownIn[0] == 0 && n.usual(text) != noConvention:
		return readings[n.usual(text)], nil
	}
	return "", &ambiguity{text, readings, n}
}
