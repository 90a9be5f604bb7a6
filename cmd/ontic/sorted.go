package main

import (
	"bytes"
	"context"
	"io"

	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A sortedOutput takes quads, and writes them sorted and without repeats. A document that fits in memory is laid out by
// [rdfio.WriteAll]. A larger one is sorted on disk into the same order, and its blank nodes keep their labels, since
// nesting them needs the whole document at hand.
type sortedOutput struct {
	format  rdfio.Format
	account memory.Account
	ctx     context.Context

	held      rdfio.Collector
	heldBytes int
	sorter    *spill.Sorter // nil while the quads fit
	key       []byte
}

// newSortedOutput returns an empty one, which must be closed.
func newSortedOutput(ctx context.Context, format rdfio.Format, budget memory.Budget) *sortedOutput {
	return &sortedOutput{ctx: ctx, format: format, account: memory.Account{Budget: budget.OrDefault(memory.Available() / 2), Work: "the document"}}
}

func (d *sortedOutput) close() { d.account.Close() }

// add takes a quad, which may be borrowed.
func (d *sortedOutput) add(q rdf.Quad) error {
	// This is for the quad, its sorted copy, and what the layout notes about blank nodes.
	const quadBytes = 256
	if d.sorter != nil {
		return d.addToSorter(q)
	}
	d.heldBytes += quadBytes + len(q.S.Key()) + len(q.O.Key())
	if err := d.held.Add(q); err != nil || d.account.Fits(d.heldBytes) {
		return err
	}
	d.sorter = spill.NewSorter(d.ctx, &d.account)
	d.sorter.Parallel = true
	quads := d.held.Quads()
	d.held = rdfio.Collector{}
	for _, q := range quads {
		if err := d.addToSorter(q); err != nil {
			return err
		}
	}
	return nil
}

// The ranks of terms, which come before their keys.
const (
	typeRank byte = iota
	namedRank
	blankRank
)

func (d *sortedOutput) addToSorter(q rdf.Quad) error {
	if err := d.format.Check(q); err != nil {
		return err
	}
	d.key = d.key[:0]
	for i, term := range [...]rdf.Term{q.G, q.S, q.P, q.O} {
		rank := namedRank
		if term.IsBlank() {
			rank = blankRank
		} else if i == 2 && term == vocab.RDFType {
			rank = typeRank
		}
		d.key = spill.AppendText(append(d.key, rank), term.Key())
	}
	return d.sorter.Add(d.key, nil)
}

func (d *sortedOutput) write(sink io.Writer, prefixes *rdf.Prefixes) error {
	if d.sorter == nil {
		return rdfio.WriteAll(sink, d.format, d.held.Quads(), prefixes)
	}
	writer := rdfio.NewWriter(sink, d.format, prefixes)
	var keys [4][]byte
	for d.key = d.key[:0]; d.sorter.Next(); {
		if bytes.Equal(d.key, d.sorter.Key()) {
			continue
		}
		d.key = append(d.key[:0], d.sorter.Key()...)
		rest := d.key
		for i := range keys {
			keys[i], rest = spill.CutText(keys[i][:0], rest[1:])
		}
		if err := writer.Write(rdf.Quad{G: rdf.Borrow(keys[0]), S: rdf.Borrow(keys[1]), P: rdf.Borrow(keys[2]), O: rdf.Borrow(keys[3])}); err != nil {
			return err
		}
	}
	if err := d.sorter.Err(); err != nil {
		return err
	}
	return writer.Close()
}
