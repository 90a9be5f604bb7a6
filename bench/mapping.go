package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// partsMapping gives six triples for a part, two of them by joins, and two for a supplier.
const partsMapping = prologue + `PREFIX rml: <http://w3id.org/rml/>
<#Parts> rml:logicalSource [ rml:source [ rml:path "parts.csv" ] ; rml:referenceFormulation rml:CSV ] ;
  rml:subjectMap [ rml:template "https://example.org/catalog/id/part-{id}" ; rml:class :Part ] ;
  rml:predicateObjectMap
    [ rml:predicate :name ; rml:objectMap [ rml:reference "name" ] ],
    [ rml:predicate :region ; rml:objectMap [ rml:reference "region" ] ],
    [ rml:predicate :stock ; rml:objectMap [ rml:reference "stock" ; rml:datatype xsd:integer ] ],
    [ rml:predicate :supplier ; rml:objectMap
      [ rml:parentTriplesMap <#Suppliers> ; rml:joinCondition [ rml:child "supplier" ; rml:parent "id" ] ] ],
    [ rml:predicate :fits ; rml:objectMap
      [ rml:parentTriplesMap <#Parts> ; rml:joinCondition [ rml:child "fits" ; rml:parent "id" ] ] ] .
<#Suppliers> rml:logicalSource [ rml:source [ rml:path "suppliers.csv" ] ; rml:referenceFormulation rml:CSV ] ;
  rml:subjectMap [ rml:template "https://example.org/catalog/id/supplier-{id}" ; rml:class :Supplier ] ;
  rml:predicateObjectMap [ rml:predicate :name ; rml:objectMap [ rml:reference "name" ] ] .
`

// timeMapping maps CSV files to about as many triples as the catalog has.
func (r *benchmark) timeMapping() error {
	if !r.wants("cli/map") {
		return nil
	}
	parts, suppliers := r.data.triples()/6, r.data.suppliers()
	err := errors.Join(
		os.WriteFile(r.path("mapping.ttl"), []byte(partsMapping), 0o600),
		writeRows(r.path("suppliers.csv"), "id,name", suppliers, func(i int) string { return name(r.data.random(-1 - i)) }),
		writeRows(r.path("parts.csv"), "id,name,region,stock,supplier,fits", parts, func(i int) string {
			random := r.data.random(i)
			return fmt.Sprintf("%s,%s,%d,%d,%d", name(random), regionOf(i), random.IntN(5000), random.IntN(suppliers), random.IntN(parts))
		}))
	if err != nil {
		return err
	}
	return r.repeat("cli/", job{"map", func(int) error {
		var lines lineCounter
		err := r.command(&lines, nil, "map", r.path("mapping.ttl"), "--to", "ntriples")
		if want := 6*parts + 2*suppliers; err == nil && int(lines) != want {
			return fmt.Errorf("%d triples, not %d", lines, want)
		}
		return err
	}})
}

// writeRows writes a CSV file whose first column numbers the rows.
func writeRows(path, header string, rows int, otherCells func(row int) string) error {
	return writeFile(path, func(sink io.Writer) error {
		w := bufio.NewWriter(sink)
		fmt.Fprintln(w, header)
		for row := range rows {
			fmt.Fprintf(w, "%d,%s\n", row, otherCells(row))
		}
		return w.Flush()
	})
}

type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte("\n")))
	return len(text), nil
}
