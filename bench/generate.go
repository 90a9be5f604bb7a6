package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
)

const (
	prologue = `PREFIX : <https://example.org/catalog/ns#>
PREFIX id: <https://example.org/catalog/id/>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
`
	triplesPerPart   = 10
	partsPerSupplier = 100
	// A part fits others among its next few, so that the links form triangles.
	fitRange = 24
)

// A catalog is generated data: parts, and a tree of their suppliers.
type catalog struct {
	seed  uint64
	parts int
}

func newCatalog(seed uint64, triples int) catalog {
	return catalog{seed: seed, parts: max(triples/triplesPerPart, partsPerSupplier)}
}

func (c catalog) suppliers() int { return c.parts / partsPerSupplier }

// triples counts a supplier's type, name and parent, which the first one lacks.
func (c catalog) triples() int { return c.parts*triplesPerPart + 3*c.suppliers() - 1 }

// random returns the generator for one item, so that any item can be made without the others.
func (c catalog) random(item int) *rand.Rand { return rand.New(rand.NewPCG(c.seed, uint64(item))) }

// word returns one of some 30,000 made-up words, the first ones far more often than the last.
func word(r *rand.Rand) string {
	const consonants, vowels = "bdfgklmnprst", "aeiou"
	var text []byte
	for n := 60 + r.IntN(1+r.IntN(30_000)); n > 0; n /= len(consonants) * len(vowels) {
		text = append(text, consonants[n%len(consonants)], vowels[n/len(consonants)%len(vowels)])
	}
	return string(text)
}

func name(r *rand.Rand) string {
	first := word(r)
	return strings.ToUpper(first[:1]) + first[1:] + " " + word(r) + " " + word(r)
}

func (c catalog) partName(part int) string { return name(c.random(part)) }

// regionOf puts every fourth part, from the first, in the region that the restricted actor sees.
func regionOf(part int) string { return [...]string{"KR", "US", "DE", "BR"}[part%4] }

// part returns the Turtle for one part. Numbers past the catalog's size give valid new parts.
func (c catalog) part(part int) string {
	r := c.random(part)
	var text strings.Builder
	fmt.Fprintf(&text, "id:part-%d a :Part ; :name %q ; :region %q ; :stock %d ; :price %d.%02d ; :supplier id:supplier-%d ;\n",
		part, name(r), regionOf(part), r.IntN(5000), 1+r.IntN(900), r.IntN(100), r.IntN(c.suppliers()))
	if r.IntN(4) > 0 {
		text.WriteString(`    :description "` + word(r))
		for range 4 + r.IntN(8) {
			text.WriteString(" " + word(r))
		}
		text.WriteString("\" ;\n")
	} else {
		fmt.Fprintf(&text, "    :retired \"%d-%02d-%02d\"^^xsd:date ;\n", 2015+r.IntN(10), 1+r.IntN(12), 1+r.IntN(28))
	}
	const third = fitRange / 3
	fits := func(from int) int { return (part + 1 + from + r.IntN(third)) % c.parts }
	fmt.Fprintf(&text, "    :fits id:part-%d, id:part-%d, id:part-%d .\n", fits(0), fits(third), fits(2*third))
	return text.String()
}

func (c catalog) write(sink io.Writer) error {
	w := bufio.NewWriter(sink)
	fmt.Fprint(w, prologue)
	for supplier := range c.suppliers() {
		fmt.Fprintf(w, "id:supplier-%d a :Supplier ; :name %q", supplier, name(c.random(-1-supplier)))
		if supplier > 0 {
			fmt.Fprintf(w, " ; :parent id:supplier-%d", (supplier-1)/4)
		}
		fmt.Fprint(w, " .\n")
	}
	for part := range c.parts {
		fmt.Fprint(w, c.part(part))
	}
	return w.Flush()
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
