package reason

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/validation"
)

func owlReasoner(t testing.TB) *Reasoner {
	t.Helper()
	return New(shacltest.CompileWith(t, "", shapes.Options{OWL: true}))
}

func TestOWL(t *testing.T) {
	const spouse = ":x :p :y , :z . "
	r := owlReasoner(t)
	for _, test := range []struct{ data, want, unwanted string }{
		{":p owl:inverseOf :q . :a :p :b . :c :q :d .", ":b :q :a, :d :p :c", ":a :q :b"},
		{":p a owl:SymmetricProperty , owl:TransitiveProperty . :a :p :b . :b :p :c .", ":c :p :a, :a :p :a", ""},
		{":p owl:equivalentProperty :q . :a :q :b .", ":a :p :b, :p rdfs:subPropertyOf :q", ""},
		{":uncle owl:propertyChainAxiom ( [ owl:inverseOf :child ] :brother ) . :m :child :a ; :brother :u .", ":a :uncle :u", ":m :uncle :u"},
		{":p rdfs:subPropertyOf [ owl:inverseOf :q ] . :a :p :b .", ":b :q :a", ":a :q :b"},
		{spouse + ":p a owl:FunctionalProperty . :y :age 3 .", `:y owl:sameAs :z, :z :age "3"^^xsd:integer`, ":x owl:sameAs :x"},
		{":id a owl:InverseFunctionalProperty . :a :id 1 . :b :id 1 . :c :id 2 .", ":b owl:sameAs :a", ":a owl:sameAs :c"},
		{":C owl:hasKey ( :m :n ) . :a a :C ; :m 1 ; :n 2 . :b a :C ; :m 1 ; :n 2 . :c a :C ; :m 1 ; :n 3 .", ":a owl:sameAs :b", ":a owl:sameAs :c"},
		{":a owl:sameAs :b . :b owl:sameAs :c . :p owl:sameAs :q . :a :p :a .", ":c :q :b, :c owl:sameAs :a", ""},
		{":C owl:intersectionOf ( :A :B ) . :a a :A , :B . :b a :A . :c a :C .", ":a rdf:type :C, :c rdf:type :B", ":b rdf:type :C"},
		{":C owl:unionOf ( :A :B ) . :a a :B . :D owl:oneOf ( :d :e ) .", ":a rdf:type :C, :e rdf:type :D", ":a rdf:type :A"},
		{spouse + ":R owl:onProperty :p ; owl:someValuesFrom :C . :z a :C . :w :p :y .", ":x rdf:type :R", ":w rdf:type :R"},
		{`:R owl:onProperty :p ; owl:someValuesFrom xsd:byte . :a :p 5.0 . :b :p 500 . :c :p "5" .`, ":a rdf:type :R", ":b rdf:type :R, :c rdf:type :R"},
		{spouse + ":R owl:onProperty :p ; owl:allValuesFrom :C . :x a :R .", ":y rdf:type :C", ":x rdf:type :C"},
		{":R owl:onProperty :p ; owl:hasValue :v . :a a :R . :b :p :v .", ":a :p :v, :b rdf:type :R", ""},
		{spouse + `:R owl:onProperty :p ; owl:maxCardinality "1"^^xsd:nonNegativeInteger . :x a :R .`, ":z owl:sameAs :y", ""},
		{spouse + ":R owl:onProperty :p ; owl:maxCardinality 2 . :x a :R .", "", ":z owl:sameAs :y"},
		{spouse + ":R owl:onProperty :p ; owl:maxQualifiedCardinality 1 ; owl:onClass :C . :x a :R ; :p :w . :y a :C . :w a :C .", ":w owl:sameAs :y", ":z owl:sameAs :y"},
		{":A a owl:Class ; rdfs:subClassOf :B . :B rdfs:subClassOf :A . :a a :A .", ":A owl:equivalentClass :B, :a rdf:type owl:Thing", ""},
		{":C owl:intersectionOf _:l . _:l rdf:first :A ; rdf:rest _:l . :a a :A .", "", ":a rdf:type :C"},
	} {
		got := inferredTriples(r, inferAll(t, r, shacltest.Snapshot(t, test.data)))
		for wanted, triples := range map[bool]string{true: test.want, false: test.unwanted} {
			for triple := range strings.SplitSeq(triples, ", ") {
				if triple != "" && slices.Contains(got, triple) != wanted {
					t.Errorf("%s: inferring %s should be %v; got %q", test.data, triple, wanted, got)
				}
			}
		}
	}
}

// Each graph is consistent until its last statement comes.
func TestInconsistencies(t *testing.T) {
	r := owlReasoner(t)
	v := validation.New(r.program().model)
	for _, test := range [][3]string{
		{"cax-dw", ":A owl:disjointWith :B . :p rdfs:range :B . :a a :A .", ":x :p :a ."},
		{"cax-dw", ":a a :A , :B .", ":A owl:disjointWith :B ."},
		{"cax-adc", "[] a owl:AllDisjointClasses ; owl:members ( :A :B :C ) . :a a :C . :b a :B .", ":a a :B ."},
		{"cls-com", ":A rdfs:subClassOf [ owl:complementOf :B ] . :a a :A .", ":a a :B ."},
		{"cls-nothing2", ":A rdfs:subClassOf owl:Nothing .", ":a a :A ."},
		{"eq-diff1", ":p a owl:FunctionalProperty . :x :p :a . :a owl:differentFrom :b .", ":x :p :b ."},
		{"eq-diff1", ":a owl:differentFrom :b .", ":a owl:differentFrom :a ."},
		{"eq-diff2", "[] a owl:AllDifferent ; owl:distinctMembers ( :a :b :c ) . :a owl:sameAs :d .", ":c owl:sameAs :d ."},
		{"eq-diff2", "[] a owl:AllDifferent ; owl:members ( :a :b ) .", "[] a owl:AllDifferent ; owl:members ( :a :b :a ) ."},
		{"prp-irp", ":p a owl:IrreflexiveProperty , owl:TransitiveProperty . :a :p :b .", ":b :p :a ."},
		{"prp-asyp", ":p a owl:AsymmetricProperty . :a :p :b .", ":b :p :a ."},
		{"prp-pdw", ":p owl:propertyDisjointWith :q . :a :p :b ; :q :c .", ":a :q :b ."},
		{"prp-adp", "[] a owl:AllDisjointProperties ; owl:members ( :p :q :r ) . :a :r 1 ; :q 2 .", ":a :q 1 ."},
		{"prp-npa1", "[] owl:sourceIndividual :a ; owl:assertionProperty :p ; owl:targetValue 1 . :a :p 2 .", ":a :p 1 ."},
		{"cls-maxc1", ":a a [ owl:onProperty :p ; owl:maxCardinality 0 ] . :p owl:inverseOf :q . :b :p :a .", ":a :p :c ."},
		{"cls-maxc1", ":a a [ owl:onProperty [ owl:inverseOf :p ] ; owl:maxCardinality 0 ] ; :p :b .", ":c :p :a ."},
		{"cls-maxqc1", ":a a [ owl:onProperty :p ; owl:maxQualifiedCardinality 0 ; owl:onClass :C ] ; :p :b .", ":b a :C ."},
		{"dt-diff", ":p a owl:FunctionalProperty . :a :p 1 , 1.0 , 01 .", ":a :p 2 ."},
		{"dt-diff", `:a a [ owl:onProperty :p ; owl:maxCardinality 1 ] ; :p "x"@en .`, `:a :p "x"@de .`},
		{"dt-diff", `:a a [ owl:onProperty :p ; owl:maxQualifiedCardinality 1 ; owl:onDataRange xsd:integer ] ; :p 1 , "x" .`, ":a :p 2 ."},
		{"dt-not-type", `:p rdfs:range xsd:decimal . :a :p 1 , "7"^^xsd:byte , "x"^^:own . :q rdfs:range xsd:date . :a :q "today" .`, `:a :p "1" .`},
		{"dt-not-type", ":a a [ owl:onProperty :p ; owl:allValuesFrom xsd:positiveInteger ] ; :p 1 .", ":a :p 0 ."},
	} {
		before := inferAll(t, r, shacltest.Snapshot(t, test[1]))
		if found := must(v.Validate(t.Context(), before))(t); !found.Conforms {
			t.Errorf("%s: got %v", test[1], found.Results)
		}
		txn := shacltest.Edit(t, before, "", test[2])
		err := r.Infer(t.Context(), txn, before, validation.Changed(txn.Changes()))
		change := validation.Change{Before: before, After: must(txn.Snapshot(), err)(t), Quads: validation.Changed(txn.Changes())}
		delta, full := must(v.Check(t.Context(), change))(t), must(v.Validate(t.Context(), change.After))(t)
		if !delta.Violates() || len(delta.Added) != len(full.Results) || delta.Added[0].Shape.Value() != shapes.ConsistencyNamespace+test[0] ||
			strings.Contains(delta.Added[0].Message, "{") {
			t.Errorf("%s %s: the change adds %v, and there are %v", test[1], test[2], delta.Added, full.Results)
		}
	}
}

func TestTooManyEqualNodesAreRefused(t *testing.T) {
	for _, statement := range []string{`:n%d :email "" .`, ":n%d owl:sameAs :n0 ."} {
		data := ":email a owl:InverseFunctionalProperty ."
		for i := range maxEqualNodes + 1 {
			data += fmt.Sprintf(statement, i)
		}
		if _, err := owlReasoner(t).Closure(t.Context(), shacltest.Snapshot(t, data)); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
}

// A graph of this size takes the paths for bulk: marks, layers and all cores.
func TestBulkInferenceEqualsSmallSteps(t *testing.T) {
	r := owlReasoner(t)
	const ontology = `:in a owl:TransitiveProperty ; owl:inverseOf :has ; rdfs:domain :Part . :Part rdfs:subClassOf :Thing .
		:Whole owl:equivalentClass [ owl:onProperty :has ; owl:someValuesFrom :Part ] . :n7 owl:sameAs :other .`
	var edges []string
	for i := 1; i < 4000; i++ {
		edges = append(edges, fmt.Sprintf(":n%d :in :n%d .", i, i/9))
	}
	stepwise := inferAll(t, r, shacltest.Snapshot(t, ontology))
	for some := range slices.Chunk(edges, 500) {
		txn := shacltest.Edit(t, stepwise, "", strings.Join(some, " "))
		err := r.Infer(t.Context(), txn, stepwise, validation.Changed(txn.Changes()))
		stepwise = must(txn.Snapshot(), err)(t)
	}
	// The second time, the inferred graph is emptied in bulk too.
	txn := stepwise.Tracked(new(graph.Tracker)).Begin()
	for range 2 {
		err := r.InferAll(t.Context(), txn)
		got, want := inferredTriples(r, must(txn.Snapshot(), err)(t)), inferredTriples(r, stepwise)
		if added, removed := txn.Changes().Counts(); !slices.Equal(got, want) || added+removed > 0 {
			t.Fatalf("%d triples in bulk and %d in steps; %d added and %d removed", len(got), len(want), added, removed)
		}
	}
}

func TestLUBM(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads a million triples")
	}
	quads, _ := shacltest.ReadFiles(t, shareddata.Path(t, "bench/data/univ-bench.owl"), shareddata.Path(t, "bench/data/lubm-10.ttl.zst"))
	data := must(owlReasoner(t).Closure(t.Context(), graph.FromQuads(quads)))(t)
	files := must(filepath.Glob(filepath.Join(shareddata.Path(t, "bench/queries/lubm-owl"), "*.rq")))(t)
	if len(files) != 14 {
		t.Fatalf("%d queries", len(files))
	}
	for _, file := range files {
		text, rows := string(must(os.ReadFile(file))(t)), 0
		query := must(syntax.ParseQuery(text, syntax.Options{}))(t)
		for _, err := range sparql.Query(t.Context(), data, query, sparql.Options{UnionDefaultGraph: true}).Rows() {
			rows = must(rows+1, err)(t)
		}
		if !strings.HasPrefix(text, fmt.Sprintf("# rows: %d\n", rows)) {
			t.Errorf("%s: got %d rows", filepath.Base(file), rows)
		}
	}
}
