package expr

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
)

const functionCases = `
REPLACE("camelCaseName", "(?<=[a-z])(?=[A-Z])", " ") => "camel Case Name"
REPLACE("é b", "\\b", "|") => "|é| |b|"
REPLACE("2024-03", "(?<y>\\d+)-(?<m>\\d+)", "${m}/$<y>") => "03/2024"
ADJUST("2024-03-01T22:00:00Z"^^xsd:dateTime, "PT9H"^^xsd:dayTimeDuration) => "2024-03-02T07:00:00+09:00"^^xsd:dateTime
ADJUST("2002-03-07-07:00"^^xsd:date, "-PT10H"^^xsd:dayTimeDuration) => "2002-03-06-10:00"^^xsd:date
ADJUST("10:00:00"^^xsd:time, "-PT10H"^^xsd:dayTimeDuration) => "10:00:00-10:00"^^xsd:time
ADJUST("10:00:00-07:00"^^xsd:time, "PT10H"^^xsd:dayTimeDuration) => "03:00:00+10:00"^^xsd:time
ADJUST("10:00:00-07:00"^^xsd:time, "") => "10:00:00"^^xsd:time
ADJUST("10:00:00Z"^^xsd:time, "PT15H"^^xsd:dayTimeDuration) => ERROR
math:log10(1000) + math:pow(2, 3) + math:sqrt(16) => 1.5E1
math:sqrt("4") => ERROR
fn:substring(fn:upper-case("abc"@en), 2) => "BC"@en
fn:concat("a"@en, 1, true) => "a1true"
fn:round(1.125, 2) => 1.13
fn:round(-1.125, 2) => -1.12
fn:round(8452, -2) => 8500
fn:round(35.425e0, 2) => 3.542E1
fn:round(5, -9999999999) => 0
fn:round-half-to-even(2.5) => "2"^^xsd:decimal
fn:round-half-to-even(35612.25, -2) => "35600"^^xsd:decimal
fn:numeric-mod(-7, 3) => -1
fn:numeric-mod(4.5, 1.2) => 0.9
fn:numeric-integer-divide(-3.5e0, 3) => -1
fn:numeric-integer-divide(1, 0) => ERROR
fn:number("x") => "NaN"^^xsd:double
fn:normalize-space(" a \n b ") => "a b"
fn:normalize-unicode("e\u0301") => "é"
fn:translate("--aaa--", "abc-a", "ABC") => "AAA"
fn:iri-to-uri("a é%20/") => "a%20%C3%A9%20/"
fn:compare("a", "b") => -1
fn:dateTime("1999-12-31Z"^^xsd:date, "12:00:00"^^xsd:time) => "1999-12-31T12:00:00Z"^^xsd:dateTime
fn:hours-from-duration("-P3DT10H"^^xsd:dayTimeDuration) => -10
fn:seconds-from-duration("PT1M12.5S"^^xsd:duration) => 12.5
fn:format-number(-1234567.891, "#,##0.00") => "-1,234,567.89"
fn:format-number(0.14, "01%") => "14%"
fn:format-number(-6, "000;(0.#)") => "(6)"
afn:localname(<http://example.org/a#b-1>) => "b-1"
afn:namespace(<http://example.org/12ab>) => "http://example.org/12"
afn:substr("héllo", 1, 3) => "él"
afn:substr("a", 2) => ERROR
afn:strjoin("-", "a", 1) => "a-1"
afn:max(1, 2.0) => 2.0
afn:sprintf("%s: %05d %,.2f %1$3S%%", "a", -12, 1234.505) => "a: -0012 1,234.51   A%"
afn:sprintf("%d %d", 1) => ERROR
afn:langeq("a"@en-GB, "EN") => true
afn:sha1sum(1) => "356a192b7913b04c54574d18c28d46e6395428ab"
?a || true => true
?a || false => ERROR
?a && false => false
!"a"@en => ERROR
!"x"^^xsd:integer => ERROR
!0e0 => true
IF(?a, 1, 2) => ERROR
IF("", 1/0, 2) => 2
COALESCE(?a, 1/0, "01"^^xsd:int) => "01"^^xsd:int
BOUND(?a) => false
1 = 1.0e0 => true
1 = "1" => false
1 < "1" => ERROR
"a"^^:t = "a"^^:t => true
"a"^^:t != "b"^^:t => ERROR
"a"^^:t != "a"@en => true
"a"^^xsd:token = "a" => ERROR
:x <= :x => ERROR
"NaN"^^xsd:double = "NaN"^^xsd:double => false
"NaN"^^xsd:double != 1 => true
"NaN"^^xsd:double >= 1 => false
"2020-01-01"^^xsd:date != "2020-01-01Z"^^xsd:date => ERROR
<<( :x :y 1 )>> = <<( :x :y 1.0 )>> => true
sameTerm(1, 01) => false
2 IN (1/0, 2) => true
2 IN (1/0, 3) => ERROR
?a NOT IN () => true
:x NOT IN (:y, "x") => true
576460752303423487 + 1 => 576460752303423488
9223372036854775807 * 2 => 18446744073709551614
0.1 + 0.2 => 0.3
1.50 + 1.50 => 3.0
4 / 2 => 2.0
+"01"^^xsd:byte => 1
-(1e0) => -1.0E0
ABS(-1.5) => 1.5
ROUND(-2.5) => "-2"^^xsd:decimal
ROUND(0.49999999999999994e0) => 0.0E0
CEIL(-0.5e0) => -0.0E0
FLOOR("1") => ERROR
isNumeric("1200"^^xsd:byte) => false
isLiteral(1) && isIRI(:x) && isBlank(BNODE()) && isTriple(TRIPLE(:x, :y, 1)) => true
STR(01) => "01"
STR(BNODE()) => ERROR
LANG("a"@en-US--rtl) => "en-us"
LANGDIR("a"@en--rtl) => "rtl"
LANG(:x) => ERROR
hasLANG("a"@en) && !hasLANGDIR("a"@en) => true
DATATYPE("a"@en--ltr) => rdf:dirLangString
DATATYPE(1 / 2) => xsd:decimal
IRI("../b") => <http://base/b>
IRI("a b") => ERROR
STRDT("1", xsd:integer) + 1 => 2
STRDT("a", rdf:langString) => ERROR
STRLANG("a", "EN") => "a"@en
STRLANG("a", "en--ltr") => ERROR
STRLANGDIR("a", "en", "LTR") => ERROR
OBJECT(TRIPLE(:x, :y, 1 + 1)) => 2
TRIPLE(1, :y, 1) => ERROR
STRLEN("a😀"@en) => 2
SUBSTR("😀bcd"@en, 0, 3) => "😀b"@en
SUBSTR("12345", 1.5, 2.6) => "234"
SUBSTR("12345", 0e0/0) => ""
SUBSTR("12345", "1") => ERROR
UCASE("straße{"@de) => "STRASSE{"@de
LCASE("@AÉ") => "@aé"
CONTAINS("abc", "b"@en) => ERROR
STRSTARTS("abc"@en, "a") && STRENDS("abc"@en, "c"@en) => true
STRBEFORE("abc"@en, "") => ""@en
STRAFTER("abc"@en, "z") => ""
ENCODE_FOR_URI("a Z~é[/") => "a%20Z~%C3%A9%5B%2F"
CONCAT("a"@en, "b"@en) => "ab"@en
CONCAT("a"@en, "b"@en--ltr) => "ab"
CONCAT() => ""
CONCAT("a", 1) => ERROR
LANGMATCHES("en-GB", "EN") && !LANGMATCHES("eng", "en") && !LANGMATCHES("", "*") => true
REGEX("Ab"@en, "^a", "i") => true
REGEX("a", "(") => ERROR
REGEX(:x, "x") => ERROR
REPLACE("abab"@en, "(a)b", "$1") => "aa"@en
REPLACE("a", "x*", "") => ERROR
MD5("abc") => "900150983cd24fb0d6963f7d28e17f72"
SHA1("abc"@en) => ERROR
NOW() => "2020-02-03T04:05:06Z"^^xsd:dateTime
"-P1DT0.5S"^^xsd:dayTimeDuration / "PT2S"^^xsd:dayTimeDuration => -43200.25
YEAR(NOW() - "P2M"^^xsd:yearMonthDuration) => 2019
DAY("2020-01-31T23:00:00-05:00"^^xsd:dateTime) => 31
HOURS("2020-01-31"^^xsd:date) => ERROR
SECONDS("2020-01-31T23:00:01.250"^^xsd:dateTime) => 1.25
TIMEZONE("2020-01-31T23:00:00-05:30"^^xsd:dateTime) => "-PT5H30M"^^xsd:dayTimeDuration
TIMEZONE("2020-01-31T23:00:00"^^xsd:dateTime) => ERROR
TZ("2020-01-31T23:00:00"^^xsd:dateTime) => ""
xsd:string(:x) => "http://e/x"
xsd:string(1.0) => "1"
xsd:integer(:x) => ERROR
xsd:int(" 7 ") => "7"^^xsd:int
xsd:integer("7"^^xsd:token) => 7
xsd:float(STR("2.50"^^:usd)) => "2.5E0"^^xsd:float
xsd:date(NOW()) => "2020-02-03Z"^^xsd:date`

func TestFunctions(t *testing.T) {
	options := Options{Base: "http://base/a/", Now: time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)}
	for line := range strings.SplitSeq(strings.TrimSpace(functionCases), "\n") {
		text, want, _ := strings.Cut(line, " => ")
		env := NewEnv(graph.Empty(), options)
		if got := env.Term(evaluate(t, compile(t, env, text), nil, 1)[0]); got != terms(t, want)[0] {
			t.Errorf("%s: got %s", line, (*rdf.Prefixes)(nil).Format(got))
		}
	}
}

func TestUnknownFunctionsAreRefused(t *testing.T) {
	for _, text := range []string{":f(1)", "xsd:integer(1, 2)"} {
		if _, err := NewEnv(graph.Empty(), Options{}).Compile(parse(t, text)); !fault.Is(err, fault.InvalidArguments) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestVolatileFunctionsDifferInEachRow(t *testing.T) {
	env, ids := storing(terms(t, `"a"`), Options{})
	for text, form := range map[string]string{
		"UUID()": `^urn:uuid:[0-9a-f-]{36}$`, "CONCAT(?a, STRUUID())": `^a[0-9a-f-]{36}$`, "RAND()": `E-\d+$`, "BNODE()": `.`, "BNODE(?a)": `.`,
	} {
		got := evaluate(t, compile(t, env, text), [][]graph.ID{{ids[0], ids[0]}}, 2)
		if got[0] == got[1] || !regexp.MustCompile(form).MatchString(env.Term(got[0]).Value()) {
			t.Errorf("%s: got %v and %v", text, env.Term(got[0]), env.Term(got[1]))
		}
	}
}

func TestLabelledBlankNodesLastForOneSolution(t *testing.T) {
	env := NewEnv(graph.Empty(), Options{})
	blank := func() graph.ID { return evaluate(t, compile(t, env, `BNODE("x")`), nil, 1)[0] }
	first, again := blank(), blank()
	env.NextSolutions()
	if next := blank(); first != again || first == next {
		t.Errorf("got %x, %x, then %x", first, again, next)
	}
}

func TestGrowingStringsStopAtTheBudget(t *testing.T) {
	const budget = 1 << 20
	for _, text := range []string{"CONCAT(?a, ?a)", `REPLACE(?a, "a", ?a)`, `REPLACE(?a, "(.)", "$1$1")`, "TRIPLE(:x, :y, ?a)"} {
		env, column := storing(terms(t, `"aa"`), Options{Memory: memory.Budget{Limit: budget}})
		x := compile(t, env, text)
		t.Cleanup(env.Close)
		var err error
		for step := 0; err == nil && step < 300; step++ {
			err = x.Eval([][]graph.ID{column}, 1, column)
		}
		used := env.account.Used()
		if !fault.Is(err, fault.LimitExceeded) || used > 4*budget {
			t.Errorf("%s: got %v with %d bytes in use", text, err, used)
		}
	}
}

func TestEvaluationEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, text := range []string{`REGEX(STR(?a), "1")`, "?a / 3 > 1"} {
		env, column := storing(terms(t, "1"), Options{})
		x := compile(t, env, text)
		env.Watch(ctx)
		if _, err := x.Filter([][]graph.ID{column}, 1, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestCompiledPatternsCountAgainstTheBudget(t *testing.T) {
	env := NewEnv(graph.Empty(), Options{Memory: memory.Budget{Limit: 1 << 20}})
	x := compile(t, env, `REGEX("a", ?a)`)
	use := func(pattern string) error {
		_, err := x.Filter([][]graph.ID{{env.ID(rdf.String(pattern))}}, 1, nil)
		return err
	}
	for i := range 500 {
		if err := use(strconv.Itoa(i) + "a{100}"); err != nil {
			t.Fatalf("patterns that were dropped still count: %v", err)
		}
	}
	if err := use(strings.Repeat("(ab){900}", 10)); !fault.Is(err, fault.LimitExceeded) {
		t.Errorf("got %v", err)
	}
}
