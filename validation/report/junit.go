package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type (
	junitSuites struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Cases    []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Failure *junitOutcome `xml:"failure"`
		Error   *junitOutcome `xml:"error"`
		Skipped *junitOutcome `xml:"skipped"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitOutcome struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// WriteJUnit writes one test case for the run as a whole, which is an error if something could not
// be checked and is skipped if nothing was, and one for each group of results, which fails from the
// given level up.
func (r *Report) WriteJUnit(w io.Writer, failing Level) error {
	run := junitCase{Name: "validation", Class: "shacl", Output: strings.Join(append([]string{r.Summary()}, r.Notes...), "\n")}
	suite := junitSuite{Name: "ontic validate"}
	if len(r.Unchecked) > 0 {
		run.Error, suite.Errors = &junitOutcome{Message: "the data could not be judged", Text: strings.Join(r.Unchecked, "\n")}, 1
	} else if r.Conforms && r.FocusNodes == 0 {
		run.Skipped, suite.Skipped = &junitOutcome{Message: "nothing was checked"}, 1
	}
	suite.Cases = []junitCase{run}
	for _, s := range r.sections() {
		test := r.junitCase(&s)
		if s.Level() >= failing {
			test.Failure, test.Output = &junitOutcome{Message: Plural(s.size(), "result"), Text: test.Output}, ""
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Tests = len(suite.Cases)
	document, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

func (r *Report) junitCase(s *section) junitCase {
	test := junitCase{Name: r.title(&s.Group), Class: "shacl." + s.Level().String()}
	var lines []string
	for i := range s.results {
		lines = r.appendLines(lines, &s.results[i], "")
	}
	if s.omitted > 0 {
		lines = append(lines, fmt.Sprintf("%d not listed", s.omitted))
	}
	test.Output = strings.Join(lines, "\n")
	return test
}
