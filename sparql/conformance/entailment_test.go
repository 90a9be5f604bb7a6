package conformance

import (
	"fmt"
	"path"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/sparql/results"
)

const sd = "http://www.w3.org/ns/sparql-service-description#"

// names reports whether a test's action has some name as a value of a property, alone or in a list.
func names(test w3c.Test, property, name string) bool {
	values := test.Action.All(sd + property)
	if len(values) == 1 && !values[0].IsIRI() {
		values = values[0].List()
	}
	return slices.ContainsFunc(values, func(n w3c.Node) bool { return path.Base(n.Value()) == name })
}

func TestEntailment(t *testing.T) {
	const (
		folder     = "sparql11/entailment/"
		nothing    = "OWL adds that owl:Nothing is a subclass of every class"
		reflexive  = "RDFS alone leaves out that each class and property is below itself"
		expression = "the query has a class expression, which only the Direct Semantics evaluates"
	)
	isRDFS := func(test w3c.Test) bool { return names(test, "entailmentRegime", "RDFS") }
	isRL := func(test w3c.Test) bool { return names(test, "EntailmentProfile", "RL") }
	server := startServer(t)
	for i, regime := range []struct {
		manifest   string
		applies    func(w3c.Test) bool
		count      int
		exceptions map[string]string
	}{
		{"rdfs: true", isRDFS, 36, map[string]string{
			folder + "paper-sparqldl-Q1-rdfs": reflexive, folder + "rdfs05": reflexive, folder + "rdfs11": reflexive,
			folder + "sparqldl-02": reflexive, folder + "sparqldl-03": reflexive,
		}},
		{"rdfs: true\nowl: true", isRDFS, 36, map[string]string{folder + "paper-sparqldl-Q1-rdfs": nothing}},
		{"owl: true", isRL, 29, map[string]string{folder + "simple1": expression}},
	} {
		t.Run(regime.manifest, func(t *testing.T) {
			tests := slices.DeleteFunc(w3c.Load(t, "sparql/sparql11/entailment/manifest.ttl"), func(test w3c.Test) bool { return !regime.applies(test) })
			if len(tests) != regime.count {
				t.Errorf("%d tests, want %d", len(tests), regime.count)
			}
			pkg := must(ontology.ReadFS(fstest.MapFS{ontology.ManifestFile: {Data: []byte("mode: report\n" + regime.manifest)}, "empty.ttl": {}}))(t)
			d := store{Dataset: server.Dataset(fmt.Sprint("entailment", i))}
			must(d.Apply(t.Context(), pkg, client.Apply{}))(t)
			runAll(t, tests, regime.exceptions, func(t *testing.T, test w3c.Test) error {
				d.reset(t, fileSource(t, test, test.Action.Get(qt+"data"), ""))
				file := test.Action.Get(qt + "query")
				request := client.Query{Text: readFile(t, file.Path()), Base: test.Base(file)}
				return (d.expect(t, request, readExpected(t, test.Result.Path(), test.Base(test.Result)), comparison{}, results.JSON))
			})
		})
	}
}
