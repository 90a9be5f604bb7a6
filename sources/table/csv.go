package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxRowBytes = 4 << 20
	bufferSize  = 64 << 10
)

var (
	errLongRow = errors.New("the row is over 4 MiB; look for a quote that is not closed")
	// delimiterHint is the first line by which a file tells Excel its delimiter.
	delimiterHint = regexp.MustCompile(`^"?(?i:sep)=([^\r\n"])"?[,;\t|]*[\r\n]`)
)

// A dialect is a way to write CSV.
type dialect struct {
	delimiter rune
	hinted    bool // the first line is a delimiterHint
	padded    bool // spaces follow each delimiter
	returns   bool // lines end in a carriage return alone, as Excel for the Mac can save them
}

func decode(file io.ReaderAt) io.Reader {
	return transform.NewReader(fromStart(file), unicode.BOMOverride(transform.Nop))
}

func openCSV(file io.ReaderAt, name string, delimiter rune) (*document, error) {
	start, err := io.ReadAll(io.LimitReader(decode(file), bufferSize))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	delimiters := []rune{',', ';', '\t', '|'}
	hint := delimiterHint.FindSubmatch(start)
	if delimiter != 0 {
		delimiters = []rune{delimiter}
	} else if hint != nil {
		delimiters = bytes.Runes(hint[1])
	}
	doc := &document{name: name, close: func() error { return nil }}
	for _, delimiter := range delimiters {
		doc.grids = append(doc.grids, csvGrid(file, name, dialect{delimiter: delimiter, hinted: hint != nil, returns: endsInReturns(start)}))
	}
	return doc, nil
}

// endsInReturns reports whether the first line end outside quotes is a carriage return alone.
func endsInReturns(start []byte) bool {
	quoted := false
	for i, b := range start {
		if b == '"' {
			quoted = !quoted
		} else if !quoted && (b == '\r' || b == '\n') {
			rest := bytes.TrimLeft(start[i:], "\r")
			return len(rest) == 0 || rest[0] != '\n'
		}
	}
	return false
}

func csvGrid(file io.ReaderAt, name string, d dialect) *grid {
	g := &grid{name: name, delimiter: d.delimiter}
	g.scan = func() (scanner, error) {
		s := &csvScanner{grid: g, dialect: d, input: rowBuffer{source: decode(file), returns: d.returns}}
		s.parser = d.parser(bufio.NewReaderSize(&s.input, bufferSize))
		return s, nil
	}
	g.readHead()
	if len(g.head) > 0 && d.delimiter != '\t' {
		later := g.head[g.likelyHeader()].cells[1:]
		d.padded = len(later) > 0 && !slices.ContainsFunc(later, func(c cell) bool { return !c.blank() && c.text[0] != ' ' }) &&
			strings.HasPrefix(later[0].text, " ")
	}
	if d.padded {
		g.readHead()
	}
	return g
}

func (d dialect) parser(input io.Reader) *csv.Reader {
	p := csv.NewReader(input)
	p.Comma, p.TrimLeadingSpace, p.FieldsPerRecord, p.ReuseRecord = d.delimiter, d.padded, -1, true
	return p
}

type csvScanner struct {
	grid    *grid
	dialect dialect
	input   rowBuffer
	parser  *csv.Reader
	record  record
}

func (s *csvScanner) next() (record, error) {
	for {
		fields, err := s.read()
		if err != nil {
			return record{}, err
		}
		s.record.cells = s.record.cells[:0]
		for _, field := range fields {
			s.record.cells = append(s.record.cells, cell{text: field})
		}
		if s.record.extent() > 0 && (s.record.row > 1 || !s.dialect.hinted) {
			return s.record, nil
		}
	}
}

func (s *csvScanner) read() ([]string, error) {
	fields, err := s.parser.Read()
	raw := s.input.take(s.parser.InputOffset())
	// The parser passes over empty lines, but they count as rows.
	for ; len(raw) > 0 && (raw[0] == '\n' || raw[0] == '\r'); raw = raw[1:] {
		if raw[0] == '\n' {
			s.record.row++
		}
	}
	s.record.row++
	s.record.unended = !bytes.HasSuffix(raw, []byte("\n"))
	if errors.Is(err, csv.ErrBareQuote) {
		fields, err = s.readBareQuotes(raw)
	}
	switch {
	case err == nil && len(fields) <= excelize.MaxColumns:
		return fields, nil
	case s.input.err != nil:
		return nil, fmt.Errorf("%s: %w", s.grid.rowName(s.record.row), s.input.err)
	case err == nil:
		return nil, fmt.Errorf("%s: the row has over %d cells", s.grid.rowName(s.record.row), excelize.MaxColumns)
	case errors.Is(err, io.EOF):
		return nil, io.EOF
	case errors.Is(err, csv.ErrQuote):
		return nil, fmt.Errorf(`%s: the quote that opens this cell does not close it; if the file is not cut off, put the whole cell in quotes and write each quote inside as ""`,
			s.grid.cellName(len(fields), s.record.row))
	}
	return nil, fmt.Errorf("%s: %w", s.grid.name, err)
}

// readBareQuotes reads a row with a cell such as 5" pipe. The whole file cannot be read so leniently, since
// an open quote would then swallow the rows after it.
func (s *csvScanner) readBareQuotes(raw []byte) ([]string, error) {
	p := s.dialect.parser(strings.NewReader(strings.TrimRight(string(raw), "\r\n") + "\n"))
	p.LazyQuotes = true
	fields, err := p.Read()
	if err == nil && strings.HasSuffix(fields[len(fields)-1], "\n") {
		return fields[:len(fields)-1], csv.ErrQuote
	}
	return fields, err
}

func (s *csvScanner) Close() error { return nil }

// A rowBuffer feeds the parser, and keeps the text of the row that is being read, which it bounds.
type rowBuffer struct {
	source  io.Reader
	returns bool
	pending []byte
	storage []byte
	offset  int64 // of pending in the input
	err     error
}

func (b *rowBuffer) Read(p []byte) (int, error) {
	if len(b.pending) > maxRowBytes {
		b.err = errLongRow
		return 0, b.err
	}
	n, err := b.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.err = err
	}
	if b.returns {
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	}
	if len(b.pending) < len(b.storage) {
		b.storage = append(b.storage[:0], b.pending...)
	}
	b.storage = append(b.storage, p[:n]...)
	b.pending = b.storage
	return n, err
}

// take returns the input up to an offset, and forgets it.
func (b *rowBuffer) take(offset int64) []byte {
	raw := b.pending[:offset-b.offset]
	b.pending, b.offset = b.pending[len(raw):], offset
	return raw
}
