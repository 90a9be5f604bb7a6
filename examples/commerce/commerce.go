// Package commerce embeds the example in this folder: an ontology package for orders, stock and
// shipping, with its actions and policies, and sample data that conforms to it.
package commerce

import (
	"bytes"
	"embed"
	"io/fs"

	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// Requests to try on the example.
const (
	// LateOrdersQuery finds the orders whose shipments will miss the promised day.
	LateOrdersQuery = prefix + `SELECT ?order ?due ?eta { ?order c:promisedBy ?due ; c:shipment/c:estimatedDelivery ?eta FILTER(?eta > ?due) }`
	// RefusedUpdate gives an order a second total, and a negative one.
	RefusedUpdate = prefix + `INSERT DATA { <https://example.org/commerce/id/ord-4821> c:total -5.00 }`

	prefix = `PREFIX c: <https://example.org/commerce/ns#> `
)

//go:embed ontic.yaml *.ttl actions policies questions sources data
var files embed.FS

// Package returns the ontology package.
func Package() (*ontology.Package, error) { return ontology.ReadFS(files) }

// Data calls add with each quad of the sample data.
func Data(add func(rdf.Quad) error) error {
	return fs.WalkDir(files, ontology.DataFolder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		return rdfio.NewReader(bytes.NewReader(text), rdfio.Turtle, rdfio.Options{Name: name}).Each(add)
	})
}
