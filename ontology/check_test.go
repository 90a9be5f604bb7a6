package ontology

import (
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func (f files) check(t *testing.T, data string) (*Findings, error) {
	t.Helper()
	return must(f.read()).Check(t.Context(), graph.FromQuads(turtle(data)))
}

func TestQuestionsCompareExactTerms(t *testing.T) {
	const selectAxles, construct = "SELECT ?w ?n { ?w :axles ?n }", "CONSTRUCT { ?w :has [ :n ?n ] } { ?w :axles ?n }"
	for _, c := range []struct {
		query, extension, answer string
		missing, unexpected      int
	}{
		{selectAxles, "tsv", "?n\t?w\r\n4\t_:any\r\n2\t<http://e/w>\r\n", 0, 0},
		{selectAxles, "tsv", "?w\t?n\n<http://e/w>\t02\n_:b\t4\n", 1, 1},
		{selectAxles, "tsv", "?w\t?n\n<http://e/w>\t2\n_:b\t4\n_:b\t4\n", 1, 0},
		{selectAxles, "srj", `{"head":{"vars":["w","n"]},"results":{"bindings":[]}}`, 0, 2},
		{"ASK { ?w a :Wagon }", "tsv", "true\n", 0, 0},
		{"ASK { ?w a :Lorry }", "srj", `{"head":{},"boolean":true}`, 1, 1},
		{construct, "ttl", prologue + "[ :has [ :n 4 ] ] . :w :has [ :n 2 ] .", 0, 0},
		{construct, "ttl", prologue + ":w :has [ :n 2 ] .", 0, 2},
	} {
		f := must(files{"a.ttl": wagonShape, "questions/q.rq": prologue + c.query, "questions/q." + c.extension: c.answer}.
			check(t, ":w a :Wagon ; :axles 2 . [] :axles 4 ."))
		if o := f.Questions[0]; len(o.Missing) != c.missing || len(o.Unexpected) != c.unexpected || f.Passed() != (c.missing+c.unexpected == 0) {
			t.Errorf("%+v: got %+v", c, o)
		}
	}
}

func TestIllFormedQuestionsAreErrors(t *testing.T) {
	for want, f := range map[string]files{
		"q.rq needs one expected answer": {"questions/q.rq": "ASK {}"},
		"questions/q.rq: ":               {"questions/q.rq": "ASK {", "questions/q.tsv": "true"},
		"true or false":                  {"questions/q.rq": "ASK {}", "questions/q.tsv": "yes"},
		"SELECT and ASK are answered":    {"questions/q.rq": "SELECT * {}", "questions/q.ttl": ""},
	} {
		f["a.ttl"] = wagonShape
		if _, err := f.check(t, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCheckSeesTheOntologyAndWhatItInfers(t *testing.T) {
	f := files{
		"a.ttl":          wagonShape + " :Tanker rdfs:subClassOf :Wagon .",
		"questions/q.rq": prologue + "ASK { :t a :Wagon }", "questions/q.tsv": "true",
	}
	for manifest, inferred := range map[string]bool{"": false, "rdfs: true": true} {
		f["ontic.yaml"] = manifest
		if found := must(f.check(t, ":t a :Tanker .")); found.Report.Violations() != 1 || found.Questions[0].Passed != inferred || found.Passed() {
			t.Errorf("%q: %s, %+v", manifest, found.Report.Summary(), found.Questions)
		}
	}
}

func TestLint(t *testing.T) {
	for want, text := range map[string]string{
		"the package enforces nothing":           ":Wagon a rdfs:Class .",
		"the class :Wagon is used":               ":Waggon a owl:Class . :S sh:targetClass :Wagon .",
		"the property :axle is used":             ":axles a owl:DatatypeProperty . :S sh:targetNode :n ; sh:path [ sh:inversePath :axle ] .",
		":S, path :p: sh:minCount is greater":    ":S sh:targetNode :n ; sh:property [ sh:path :p ; sh:minCount 2 ; sh:maxCount 1 ] .",
		"xsd:datetime is not an XSD datatype":    ":S sh:targetNode :n ; sh:datatype xsd:datetime .",
		"both sh:class and sh:datatype":          ":S sh:targetNode :n ; sh:datatype xsd:date ; sh:class :C .",
		"a value of :issued, is not well-formed": `:S sh:targetNode :n ; :issued "2020-13-01"^^xsd:date .`,
		"owl:imports <http://e/absent>":          ":S sh:targetNode :n ; owl:imports :absent .",
	} {
		if got := must(files{"a.ttl": prologue + text}.check(t, "")).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	if got := must(files{"a.ttl": wagonShape, "questions/stray.tsv": ""}.check(t, "")).Warnings; len(got) != 1 {
		t.Errorf("a stray answer gives %q", got)
	}
}

func drafted(t *testing.T, data *graph.Snapshot) *Package {
	t.Helper()
	folder := t.TempDir()
	must(must(Draft("my: draft", data, nil)).Write(folder))
	p := must(Read(folder))
	if f := must(p.Check(t.Context(), data)); !f.Report.Conforms || f.Report.FocusNodes == 0 {
		t.Fatalf("the data against its own draft: %s", f.Report.Summary())
	}
	return p
}

func TestDraftedShapesRefuseWhatWasNotSeen(t *testing.T) {
	const data = `:Tanker rdfs:subClassOf :Wagon . :y a :Yard . :o a <http://other/Yard> .
		:w a :Wagon ; :axles 2 ; :at :y ; :colour "red" ; :tag "a", "b" ; :odd "x"^^xsd:integer ; :mixed 1, :y ; :says <<( :a :b :c )>> .
		:g { :w :axles 2 . :t a :Tanker ; :axles 4 ; :at :y }`
	p := drafted(t, graph.FromQuads(turtle(data)))
	for addition, want := range map[string]string{
		`:w :tag "c" .`: "", ":w :axles 4 .": "MaxCount", ":n a :Wagon ; :at :y .": "MinCount", ":t :colour 1 .": "Datatype",
		":n a :Wagon ; :axles 2 ; :at :o .": "Class", ":t :odd :y .": "NodeKind",
	} {
		var got []string
		for _, result := range must(p.Check(t.Context(), graph.FromQuads(turtle(data+addition)))).Report.Results {
			got = append(got, strings.TrimSuffix(strings.TrimPrefix(result.Component.Value(), namespaceOf(result.Component)), "ConstraintComponent"))
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %q", addition, got)
		}
	}
}

func TestPublishedDataConformsToItsDraft(t *testing.T) {
	for _, name := range []string{"brick/data/soda_brick.ttl", "dcat-ap/data/example-bee-population.ttl", "schemaorg/data/examples.nt"} {
		drafted(t, graph.FromQuads(must(rdfio.ReadFile(shareddata.Path(t, "real/"+name), rdfio.Options{}))))
	}
}

func TestShapesThatCannotBeCheckedCompileButDoNotPass(t *testing.T) {
	f := files{"a.ttl": prologue + ":S sh:targetClass :Wagon ; sh:node :Undefined ."}
	must(must(Unmarshal(must(must(f.read()).MarshalBinary()))).Compile())
	if _, err := f.check(t, ":w a :Wagon ."); err == nil || !strings.Contains(err.Error(), "shape :Undefined: it is used but not defined") {
		t.Errorf("got %v", err)
	}
}
