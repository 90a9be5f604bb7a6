package dataset_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "ontic")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	catalog, err := dataset.Open(dir, dataset.Config{})
	check(err)
	defer func() { check(catalog.Close()) }()

	ctx := context.Background()
	turtle := rdfio.NewReader(strings.NewReader(`<urn:order:1> <urn:total> 340 .`), rdfio.Turtle, rdfio.Options{})
	loaded, err := catalog.Load(ctx, "orders", dataset.Load{
		Write:     dataset.Write{Actor: "importer"},
		Documents: slices.Values([]dataset.Document{turtle.Each}),
	})
	check(err)

	orders, err := catalog.Get("orders")
	check(err)
	reader, err := orders.Read(ctx, dataset.At{Commit: loaded.Commit.ID})
	check(err)
	defer reader.Close()
	fmt.Println(reader.Snapshot().Len(), "triple, loaded by", reader.Commit().Actor)
	// Output: 1 triple, loaded by importer
}
