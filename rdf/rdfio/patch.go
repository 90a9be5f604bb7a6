package rdfio

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/onticdb/ontic/rdf"
)

// ReadPatch reads an RDF Patch whose IRIs are written in full, and visits its additions and removals in order. The quads
// are borrowed, and blank nodes keep their labels. Headers and prefix rows are passed over. It is an error if the
// patch ends inside a transaction, or aborts one: by then its rows have been visited, so the caller must drop them all.
func ReadPatch(source io.Reader, options Options, visit func(added bool, q rdf.Quad) error) error {
	rows := &patchRows{source: bufio.NewReader(source), name: options.Name, operations: map[int]bool{}, atStart: true}
	options.Reuse, options.BlankScope, options.Errors = true, "", nil
	reader := NewReader(rows, NQuads, options)
	reader.inPatch = true
	err := reader.Each(func(q rdf.Quad) error {
		added := rows.operations[reader.Line()]
		delete(rows.operations, reader.Line())
		return visit(added, q)
	})
	if err == nil && len(rows.operations) > 0 {
		first := rows.line
		for line := range rows.operations {
			first = min(first, line)
		}
		return rows.errorAt(first, "the row has no statement")
	}
	return err
}

// patchRows gives a patch as N-Quads with the same lines and columns. It blanks each A and D, and makes comments
// of the other rows.
type patchRows struct {
	source *bufio.Reader
	name   string
	// operations says whether each line that has been passed on, but not parsed yet, is an addition.
	operations map[int]bool
	line       int
	opened     int // the line of the open transaction, or 0
	atStart    bool
	pending    []byte
}

func (p *patchRows) errorAt(line int, reason string) error {
	failure := position{line, 1}.errorf("", "%s", reason)
	failure.File = p.name
	return failure.Fault()
}

// Read implements io.Reader.
func (p *patchRows) Read(dst []byte) (n int, err error) {
	for n < len(dst) && err == nil {
		if len(p.pending) == 0 {
			err = p.next()
		}
		copied := copy(dst[n:], p.pending)
		n, p.pending = n+copied, p.pending[copied:]
	}
	return n, err
}

// next reads a line, or as much of a long one as the buffer holds.
func (p *patchRows) next() (err error) {
	p.pending, err = p.source.ReadSlice('\n')
	isStart := p.atStart
	p.atStart = !errors.Is(err, bufio.ErrBufferFull)
	switch {
	case len(p.pending) == 0 && errors.Is(err, io.EOF) && p.opened > 0:
		return p.errorAt(p.opened, "the patch ends before this transaction's TC, so it may have been cut short")
	case len(p.pending) == 0:
		return err
	case p.atStart && err != nil && !errors.Is(err, io.EOF):
		p.pending = nil
		return err
	case !isStart:
		return nil
	}
	if p.line++; p.line == 1 {
		p.pending = bytes.TrimPrefix(p.pending, []byte("\uFEFF"))
	}
	if err := p.rewrite(bytes.TrimLeft(p.pending, " \t\r\n")); err != nil {
		p.pending = nil
		return err
	}
	return nil
}

func (p *patchRows) rewrite(row []byte) error {
	if bytes.ContainsRune(bytes.TrimRight(row, "\r\n"), '\r') {
		return p.errorAt(p.line, "the lines of a patch must end with LF or CR LF")
	} else if len(row) == 0 || row[0] == '#' {
		return nil
	}
	switch operation := string(row[:len(row)-len(bytes.TrimLeft(row, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))]); {
	case operation == "A" || operation == "D":
		p.operations[p.line], row[0] = operation == "A", ' '
		return nil
	case operation == "TX" && p.opened == 0:
		p.opened = p.line
	case operation == "TC" && p.opened > 0:
		p.opened = 0
	case operation == "TA":
		return p.errorAt(p.line, "the patch aborts a transaction; remove that transaction to apply the others")
	case operation != "H" && operation != "PA" && operation != "PD":
		return p.errorAt(p.line, "expected a row of RDF Patch: H, PA, PD, A, D, or a TX that a TC closes")
	}
	row[0] = '#'
	return nil
}
