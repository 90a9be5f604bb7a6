package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
)

func ex(name string) rdf.Term { return rdf.IRI("http://example.org/" + name) }

func sample() *Report {
	p := &shapes.Path{IRI: ex("p").Value()}
	back := &shapes.Path{Operator: shapes.Sequence, Operands: []*shapes.Path{p, {Operator: shapes.Inverse, Operands: []*shapes.Path{p}}}}
	nested := Group{Severity: vocab.SHViolation, Shape: rdf.Blank("report1"), Owner: ex("S"), Component: vocab.SHNodeConstraintComponent, Path: back}
	plain := Group{Severity: vocab.SHWarning, Shape: ex("T"), Owner: ex("T"), Component: vocab.SHPatternConstraintComponent, Path: p}
	results := []Result{{
		Group: nested, Key: Key{1}, Focus: ex("a"), Value: ex("b"), Message: "bad \x1b[31m\n<x>",
		Messages: []rdf.Term{rdf.LangString("bad \x1b[31m\n<x>", "en", ""), rdf.LangString("mal", "es", "")},
		Causes:   []Result{{Group: plain, Focus: ex("b"), Value: rdf.Typed("01", vocab.XSDInteger), Message: "why"}},
		Source:   Source{"my data.ttl", 7},
	}}
	for i := range 3 {
		results = append(results, Result{Group: plain, Key: Key{2, byte(i)}, Focus: ex(fmt.Sprint("n", 2-i)), Value: rdf.String(`"`), Message: "no"})
	}
	prefixes := new(rdf.Prefixes)
	prefixes.Set("ex", "http://example.org/")
	return New(results, 9, prefixes)
}

func written(t *testing.T, r *Report, format Format) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := r.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestText(t *testing.T) {
	const want = `Violation: sh:node on ex:p/^ex:p in ex:S (1)
  ex:a ex:p/^ex:p ex:b: bad \x1b[31m\n<x> [my data.ttl:7]
  - ex:b ex:p "01"^^<http://www.w3.org/2001/XMLSchema#integer>: why

Warning: sh:pattern on ex:p in ex:T (3)
  ex:n0 ex:p "\"": no
  ... and 2 more

Does not conform: 1 violation, 3 warnings; 9 focus nodes checked.
`
	if got := string(written(t, sample().Bounded(2), Text)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestJSONIsReadBack(t *testing.T) {
	for _, r := range []*Report{sample(), sample().Bounded(2), sample().Bounded(1)} {
		var read Report
		if err := json.Unmarshal(written(t, r, JSON), &read); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(read.Results, r.Results) || !bytes.Equal(written(t, &read, Text), written(t, r, Text)) {
			t.Errorf("read %+v\nfrom %+v", read, r)
		}
	}
}

func TestJSONHasTheContractedKeys(t *testing.T) {
	if got := string(written(t, New(nil, 0, nil), JSON)); got != `{"conforms":true,"focusNodes":0,"results":[]}`+"\n" {
		t.Errorf("got %s", got)
	}
	const want = `{"focusNode":"http://example.org/a","value":null,"path":null,"shape":"http://example.org/S",` +
		`"component":"http://www.w3.org/ns/shacl#HasValueConstraintComponent","severity":"http://www.w3.org/ns/shacl#Info","message":"m"}`
	group := Group{Severity: vocab.SHInfo, Shape: ex("S"), Owner: ex("S"), Component: vocab.SHHasValueConstraintComponent}
	if got, err := json.Marshal(Result{Group: group, Focus: ex("a"), Message: "m"}); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBoundedKeepsTheCounts(t *testing.T) {
	var results []Result
	for i := range 1000 {
		severity := []rdf.Term{vocab.SHViolation, vocab.SHWarning}[i%2]
		results = append(results, Result{Group: Group{Severity: severity, Shape: ex(fmt.Sprint(i % 300)), Component: ex("K")}, Focus: ex("a")})
	}
	for _, limit := range []int{0, 1, 10, 400, 999} {
		r := New(results, 1, nil).Bounded(limit)
		if len(r.Results) != limit || len(r.Omitted) > limit+2 || r.Violations() != 500 || r.Count(Warning) != 500 {
			t.Errorf("limit %d: %d results, %d omissions, %s", limit, len(r.Results), len(r.Omitted), r.Summary())
		}
	}
}

func TestTurtleIsReadBack(t *testing.T) {
	r := sample()
	read, err := rdfio.NewReader(bytes.NewReader(written(t, r, Turtle)), rdfio.Turtle, rdfio.Options{}).All()
	if diff := w3c.Diff(read, r.Triples()); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	for _, q := range r.Triples() {
		if q.S == r.Results[0].Shape {
			t.Errorf("the report has taken the label of a shape: %s", q)
		}
	}
}

func TestSARIF(t *testing.T) {
	text := string(written(t, sample(), SARIF))
	for _, want := range []string{
		`"version":"2.1.0"`, `"rules":[{"id":"sh:node on ex:p/^ex:p in ex:S"},{"id":"sh:pattern on ex:p in ex:T"}]`, `"level":"error"`,
		`"physicalLocation":{"artifactLocation":{"uri":"my%20data.ttl"},"region":{"startLine":7}}`, `"level":"warning"`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in %s", want, text)
		}
	}
}

func TestJUnit(t *testing.T) {
	for _, test := range []struct {
		report  *Report
		failing Level
		want    [3]int // tests, failures, skipped
	}{{sample(), Violation, [3]int{3, 1, 0}}, {sample(), Warning, [3]int{3, 2, 0}}, {New(nil, 0, nil), Violation, [3]int{1, 0, 1}}} {
		var out bytes.Buffer
		var read junitSuites
		if err := errors.Join(test.report.WriteJUnit(&out, test.failing), xml.Unmarshal(out.Bytes(), &read)); err != nil {
			t.Fatal(err)
		}
		if got := [3]int{len(read.Suite.Cases), strings.Count(out.String(), "<failure"), read.Suite.Skipped}; got != test.want {
			t.Errorf("got %v, want %v, from %s", got, test.want, &out)
		}
		// Jenkins's junit-10.xsd requires the one attribute, and refuses the other on a test case.
		if text := out.String(); !strings.Contains(text, ` errors="0"`) || strings.Contains(text, ` file="`) {
			t.Errorf("the schema would refuse %s", text)
		}
	}
}

func TestLocatorPrefersTheClosestTriple(t *testing.T) {
	l := NewLocator()
	l.Open("one.ttl")
	l.Add(rdf.Quad{S: ex("a"), P: ex("q"), O: ex("x")}, 1)
	l.Open("two.ttl")
	for line := 1; line <= heldTriples+1; line++ {
		l.Add(rdf.Quad{S: ex("filler"), P: ex("p"), O: ex("x")}, line)
	}
	l.Add(rdf.Quad{S: ex("a"), P: ex("p"), O: ex("x")}, 50_000)
	l.Add(rdf.Quad{S: ex("a"), P: ex("p"), O: ex("y")}, 50_001)
	p := Group{Path: &shapes.Path{IRI: ex("p").Value()}}
	r := &Report{Results: []Result{{Group: p, Focus: ex("a"), Value: ex("y")}, {Group: p, Focus: ex("a")}, {Focus: ex("a")}, {Focus: ex("b")}}}
	if err := l.Locate(r); err != nil {
		t.Fatal(err)
	}
	for i, want := range []Source{{"two.ttl", 50_001}, {"two.ttl", 50_000}, {"one.ttl", 1}, {}} {
		if got := r.Results[i].Source; got != want {
			t.Errorf("result %d is at %v, want %v", i, got, want)
		}
	}
}

func TestSARIFMessagesAreLiteral(t *testing.T) {
	for text, want := range map[string]string{
		`must match ^\d{3}{0}$`: `must match ^\d{{3}}{{0}}$`,
		`[a](1) [f.ttl:2]`:      `[a\](1) [f.ttl:2]`,
		`[a\](1)`:               `[a\\\](1)`,
	} {
		r := sample()
		r.Results[1].Message, r.Unchecked = text, []string{text}
		var log sarifLog
		if err := json.Unmarshal(written(t, r, SARIF), &log); err != nil {
			t.Fatal(err)
		}
		result, notification := log.Runs[0].Results[1].Message.Text, log.Runs[0].Invocations[0].Notifications[0].Message.Text
		if !strings.HasSuffix(result, ": "+want) || notification != want {
			t.Errorf("got %s and %s, want %s", result, notification, want)
		}
	}
}

func TestEveryFormatSaysWhatWasLeftOut(t *testing.T) {
	r := &Report{FocusNodes: 2, Unchecked: []string{"a reason"}, RulesNotRun: 3}
	for format, want := range map[Format]string{
		Text:   "Could not be judged: no results; 2 focus nodes checked; 1 part of the shapes could not be checked; 3 rules not run.",
		JSON:   `"conforms":false,"focusNodes":2,"results":[],"unchecked":["a reason"],"rulesNotRun":3`,
		Turtle: "sh:conforms false",
		SARIF:  `"executionSuccessful":false`,
		JUnit:  `errors="1"`,
	} {
		if got := string(written(t, r, format)); !strings.Contains(got, want) || !strings.Contains(got, "a reason") {
			t.Errorf("no %s, or no reason, in %s", want, got)
		}
	}
	var back Report
	if err := json.Unmarshal(written(t, r, JSON), &back); err != nil || back.Summary() != r.Summary() {
		t.Errorf("read back %+v, %v", back, err)
	}
}
