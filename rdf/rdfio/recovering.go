package rdfio

import "github.com/onticdb/ontic/rdf"

// recovering is the state that the RDF/XML and JSON-LD parsers share. In those formats an error of
// meaning leaves the structure clear, so the parser lists it and goes on with a placeholder term,
// which no visitor sees.
type recovering struct {
	*Reader
	err error // ends the read
	// diagnosis, if set, explains any error: it is put before the first, and no more are looked for.
	diagnosis string

	expandedBytes int64
}

func (p *recovering) report(failure *rdf.SyntaxError) {
	if p.diagnosis != "" && failure.Reason != "" {
		failure.Reason = p.diagnosis + failure.Reason
		p.stop(failure)
	} else if p.err == nil && !p.list(failure) {
		p.err = errListed
	}
}

// stop is for an error that leaves the rest of the document unclear.
func (p *recovering) stop(failure *rdf.SyntaxError) {
	if p.err == nil {
		p.err = failure
	}
}

// mayExpand bounds the bytes that names expand to, since not all of them end up in quads.
func (p *recovering) mayExpand(bytes int) bool {
	p.expandedBytes += int64(bytes)
	return !p.outgrows(p.expandedBytes)
}

// refuse reports an error, and returns a stand-in for the term that it spoils.
func (p *recovering) refuse(failure *rdf.SyntaxError) rdf.Term {
	p.report(failure)
	return rdf.Blank("refused")
}

func (p *recovering) send(q rdf.Quad) {
	if p.err == nil {
		p.err = p.deliver(q)
	}
}
