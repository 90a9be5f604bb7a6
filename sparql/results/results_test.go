package results_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/results"
)

var (
	page     = rdf.IRI("http://example.org/a?b=1&c=2")
	readable = []results.Format{results.JSON, results.XML, results.TSV}
)

func write(t testing.TB, f results.Format, d *results.Document) string {
	t.Helper()
	var out strings.Builder
	if err := results.WriteRows(&out, f, d.Variables, d.All(), vocab.Prefixes()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func column(terms ...rdf.Term) *results.Document {
	return &results.Document{Variables: []string{"x"}, Rows: slices.Collect(slices.Chunk(terms, 1))}
}

func randomTerm(random *rand.Rand) rdf.Term {
	pieces := []string{`"`, `'`, `\`, "\n", "\r", "\t", "<", "&", "]]>", ",", ";", " ", "=", "-", "+", "1", ".5", "true", "é", "\uFFFD", "👾", "plain text"}
	var text string
	for range random.IntN(5) {
		text += pieces[random.IntN(len(pieces))]
	}
	switch random.IntN(8) {
	case 0:
		return page
	case 1:
		return rdf.Blank("b1")
	case 2:
		return rdf.LangString(text, "en-GB", []rdf.Direction{rdf.NoDirection, rdf.RightToLeft}[random.IntN(2)])
	case 3:
		return rdf.TripleTerm(rdf.Blank("b2"), page, randomTerm(random))
	case 4:
		return rdf.String(text)
	default:
		return rdf.Typed(text, []rdf.Term{vocab.XSDInteger, vocab.XSDDecimal, vocab.XSDBoolean, page}[random.IntN(4)])
	}
}

func randomDocument(width, rows int) *results.Document {
	random := rand.New(rand.NewPCG(uint64(width), uint64(rows)))
	d := &results.Document{Variables: []string{"a", "é", "c"}[:width], Rows: make([][]rdf.Term, rows)}
	for i := range d.Rows {
		d.Rows[i] = make([]rdf.Term, width)
		for column := range width {
			if random.IntN(5) > 0 {
				d.Rows[i][column] = randomTerm(random)
			}
		}
	}
	return d
}

func TestRowsReadBackExactly(t *testing.T) {
	for _, f := range readable {
		for _, want := range []*results.Document{randomDocument(3, 3000), randomDocument(1, 50), randomDocument(0, 2), randomDocument(2, 0)} {
			got, err := results.Read(strings.NewReader("\uFEFF"+write(t, f, want)), f)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(got.Variables, want.Variables) || !reflect.DeepEqual(got.Rows, want.Rows) {
				t.Errorf("%s: %d rows of %v read back differently", f, len(want.Rows), want.Variables)
			}
		}
	}
}

func TestBooleansReadBack(t *testing.T) {
	for _, f := range readable {
		for _, want := range []bool{true, false} {
			var out bytes.Buffer
			if err := results.WriteBoolean(&out, f, want); err != nil {
				t.Fatal(err)
			}
			if got, err := results.Read(&out, f); err != nil || got.Boolean == nil || *got.Boolean != want {
				t.Errorf("%s: got %v, %v, want %v", f, got, err, want)
			}
		}
	}
}

func TestControlCharacters(t *testing.T) {
	for _, text := range []string{"a\x00", "\x1b[2J", "\uFFFF"} {
		d := column(rdf.String(text))
		for _, f := range []results.Format{results.JSON, results.TSV} {
			if got, err := results.Read(strings.NewReader(write(t, f, d)), f); err != nil || got.Rows[0][0] != d.Rows[0][0] {
				t.Errorf("%s: %q came back as %v, %v", f, text, got, err)
			}
		}
		if err := results.WriteRows(io.Discard, results.XML, d.Variables, d.All(), nil); !fault.Is(err, fault.InvalidArguments) {
			t.Errorf("XML of %q: got %v", text, err)
		}
	}
}

func TestCSVFields(t *testing.T) {
	for term, want := range map[rdf.Term]string{
		{}:                                "",
		rdf.Blank("b"):                    "_:b",
		rdf.String("a,\"b\"\nc"):          "a,\"b\"\nc",
		rdf.String("-1.5"):                "-1.5",
		rdf.Typed("-INF", vocab.XSDFloat): "-INF",
		rdf.String("-1e-5"):               "-1e-5",
		rdf.String("-E5"):                 "'-E5",
		rdf.Typed("-5", vocab.XSDInteger): "-5",
		rdf.String("=1+1"):                "'=1+1",
		rdf.String("+1-555-0100"):         "'+1-555-0100",
		rdf.Typed("-SUM(A1,B1)", page):    "'-SUM(A1,B1)",
		rdf.LangString("@x", "en", ""):    "'@x",
		rdf.TripleTerm(rdf.Blank("b"), rdf.IRI("urn:p"), rdf.String("o")): `<<( _:b urn:p "o" )>>`,
	} {
		got, err := csv.NewReader(strings.NewReader(write(t, results.CSV, column(term)))).ReadAll()
		if err != nil || !reflect.DeepEqual(got, [][]string{{"x"}, {want}}) {
			t.Errorf("%s: got %q, %v, want %q", term, got, err, want)
		}
	}
}

func TestTSVHidesFormulasFromSpreadsheets(t *testing.T) {
	got := write(t, results.TSV, column(rdf.String("=A1&'x'"), rdf.Typed("-3", vocab.XSDInteger), rdf.String("plain")))
	if want := "?x\n'=A1&\\'x\\''\n-3\n\"plain\"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTable(t *testing.T) {
	got := write(t, results.Table, &results.Document{Variables: []string{"thing", "n"}, Rows: [][]rdf.Term{
		{vocab.RDFType, rdf.Typed("04", vocab.XSDInt)},
		{rdf.String("서울"), rdf.Typed("12", vocab.XSDInteger)},
		{rdf.String("\x1b\u009b\u202e"), {}},
	}})
	want := `thing                 n
--------------------  -------------
rdf:type              "04"^^xsd:int
"서울"                12
"\u001B\u009B\u202E"
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if lines := strings.Count(write(t, results.Table, randomDocument(2, 2500)), "\n"); lines != 2502 {
		t.Errorf("2500 rows took %d lines", lines)
	}
}

func TestAnErrorLeavesTheDocumentUnfinished(t *testing.T) {
	broken := errors.New("broken")
	failAfter := func(f results.Format, rows int) *bytes.Buffer {
		var out bytes.Buffer
		err := results.WriteRows(&out, f, []string{"x"}, func(yield func([]rdf.Term, error) bool) {
			for range rows {
				yield([]rdf.Term{page}, nil)
			}
			yield(nil, broken)
		}, nil)
		if !errors.Is(err, broken) {
			t.Errorf("%s: got %v", f, err)
		}
		return &out
	}
	for _, f := range results.Formats() {
		if early, late := failAfter(f, 3), failAfter(f, 5000); early.Len() != 0 || late.Len() == 0 {
			t.Errorf("%s: wrote %d bytes before an early error and %d before a late one", f, early.Len(), late.Len())
		}
	}
	for _, f := range []results.Format{results.JSON, results.XML} {
		if _, err := results.Read(failAfter(f, 5000), f); err == nil {
			t.Errorf("%s: a broken answer reads as complete", f)
		}
	}
}

func TestBadDocumentsAreRefused(t *testing.T) {
	binding := func(term string) string { return `{"head":{"vars":["x"]},"results":{"bindings":[{"x":` + term + `}]}}` }
	for f, documents := range map[results.Format][]string{
		results.JSON: {
			``, `{}`, `{"head":{"vars":["x","x"]},"results":{}}`, `{"results":{"bindings":[{"y":{"type":"uri","value":"u"}}]}}`,
			binding(`null`), binding(`{"type":"uri"}`), binding(`{"type":"uri","value":null}`), binding(`{"type":"thing","value":""}`),
			binding(`{"type":"triple","value":{}}`), binding(`{"type":"literal","value":"","xml:lang":"en\" ."}`),
			binding(`{"type":"literal","value":"","xml:lang":"en","its:dir":"up"}`),
		},
		results.XML: {``, `<html/>`, `<sparql/>`, `<sparql><head><variable name="x"/></head><results><result><binding name="x"/></result></results></sparql>`},
		results.TSV: {``, "x\n", "?x\n1\t2\n", "?x\n1 2\n", "?x\n\"a\"^^1\n", "?x\n<<( 1 2 3 )>>\n", "?x\n" + strings.Repeat("<<( ", 100_000)},
		results.CSV: {"x\r\n"},
	} {
		for _, document := range documents {
			if got, err := results.Read(strings.NewReader(document), f); err == nil {
				t.Errorf("%s: %q read as %v", f, rdf.Excerpt(document), got)
			}
		}
	}
}

func typicalDocument() *results.Document {
	row := []rdf.Term{
		rdf.IRI("http://example.org/commerce/instances/2024/Product4821"),
		rdf.LangString(strings.Repeat("a sentence of ordinary words ", 4), "en", rdf.NoDirection),
		rdf.Typed("340.50", vocab.XSDDecimal),
	}
	return &results.Document{Variables: []string{"product", "comment", "price"}, Rows: slices.Repeat([][]rdf.Term{row}, 5000)}
}

func TestWritersDoNotAllocatePerRow(t *testing.T) {
	d := typicalDocument()
	for _, f := range []results.Format{results.JSON, results.XML, results.CSV, results.TSV} {
		allocs := testing.AllocsPerRun(3, func() {
			if err := results.WriteRows(io.Discard, f, d.Variables, d.All(), nil); err != nil {
				t.Fatal(err)
			}
		})
		if allocs > 20 {
			t.Errorf("%s: %v allocations", f, allocs)
		}
	}
}

func BenchmarkWriteRows(b *testing.B) {
	d := typicalDocument()
	for _, f := range results.Formats() {
		b.Run(string(f), func(b *testing.B) {
			b.SetBytes(int64(len(write(b, f, d))))
			for b.Loop() {
				if err := results.WriteRows(io.Discard, f, d.Variables, d.All(), nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestXMLIsReadInTheEncodingThatItDeclares(t *testing.T) {
	const body = `<sparql><head><variable name="v"/></head><results><result><binding name="v"><literal>café</literal></binding></result></results></sparql>`
	for name, saved := range map[string]encoding.Encoding{
		"ISO-8859-1": charmap.ISO8859_1, "UTF-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "utf-8": unicode.UTF8BOM,
	} {
		text, err := saved.NewEncoder().String(`<?xml version="1.0" encoding="` + name + `"?>` + body)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := results.Read(strings.NewReader(text), results.XML); err != nil || got.Rows[0][0] != rdf.String("café") {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
