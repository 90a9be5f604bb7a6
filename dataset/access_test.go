package dataset_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// governedDataset infers types, and shows the customers alone.
func governedDataset(t *testing.T) *dataset.Dataset {
	t.Helper()
	catalog, err := dataset.Open(t.TempDir(), dataset.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = catalog.Close() })
	pkg, err := ontology.ReadFS(fstest.MapFS{
		"ontic.yaml": {Data: []byte("rdfs: true")},
		"read.rego":  {Data: []byte("package ontic.read\nallow contains {\"type\": \"Customer\"}")},
		"model.ttl": {Data: []byte(`PREFIX : <http://example.org/> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
			:Customer a rdfs:Class . :partner rdfs:domain :Customer ; rdfs:range :Customer .
			:Shape <http://www.w3.org/ns/shacl#targetClass> :Customer ; <http://www.w3.org/ns/shacl#path> :note .`)},
	})
	if err == nil {
		_, err = catalog.Apply(t.Context(), "d", dataset.Apply{Package: pkg})
	}
	if err != nil {
		t.Fatal(err)
	}
	d, _ := catalog.Get("d")
	return d
}

func TestInferenceCannotRevealToAWriter(t *testing.T) {
	d, iri := governedDataset(t), policytest.IRI
	insert := func(actor *policy.Actor, quads ...rdf.Quad) error {
		_, err := d.Transact(t.Context(), dataset.Write{As: actor}, func(_ context.Context, txn *graph.Txn) error {
			for _, q := range quads {
				txn.InsertTerms(q)
			}
			return nil
		})
		return err
	}
	if err := insert(nil, rdf.Quad{S: iri("acme"), P: vocab.RDFType, O: iri("Customer")}, rdf.Quad{S: iri("secret"), P: iri("note"), O: rdf.String("x")}); err != nil {
		t.Fatal(err)
	}
	if err := insert(&policy.Actor{}, rdf.Quad{S: iri("acme"), P: iri("partner"), O: iri("new")}); err != nil {
		t.Errorf("a write that reveals nothing: %v", err)
	}
	if err := insert(&policy.Actor{}, rdf.Quad{S: iri("acme"), P: iri("partner"), O: iri("secret")}); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a write that makes a hidden node a customer: %v", err)
	}
}

func TestTheFeedFiltersAStagedLoad(t *testing.T) {
	const each = 3000
	d := governedDataset(t)
	document := func(add func(rdf.Quad) error) error {
		for i := range 2 * each {
			class := policytest.IRI([]string{"Customer", "Order"}[i%2])
			if err := add(rdf.Quad{S: policytest.IRI(fmt.Sprint(i)), P: vocab.RDFType, O: class}); err != nil {
				return err
			}
		}
		return nil
	}
	for _, load := range []dataset.Load{{Documents: slices.Values([]dataset.Document{document})}, {Replace: []rdf.Term{{}}}} {
		if _, err := d.Load(t.Context(), load); err != nil {
			t.Fatal(err)
		}
	}
	var counts []int
	err := d.As(&policy.Actor{}).Changes(t.Context(), "1", 0, func(commit dataset.Commit, changes dataset.Changes) error {
		counts = append(counts, commit.Added, commit.Removed)
		return changes(func(_ bool, q rdf.Quad) error {
			if q.O != policytest.IRI("Customer") {
				return fmt.Errorf("the feed has %v", q)
			}
			return nil
		})
	})
	if want := []int{each, 0, 0, each}; err != nil || !slices.Equal(counts, want) {
		t.Errorf("got %v and %v, want %v", counts, err, want)
	}
}
