package api

import (
	"io"
	"path"
	"strings"

	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/service"
)

// Text compresses by far less than maxExpansion, so past freeExpansion such a ratio is refused
// without waiting for the size limit.
const (
	maxExpansion  = 500
	freeExpansion = 256 << 20
)

// An expansion bounds what a body decompresses to, over all the streams read through it.
type expansion struct {
	body   *body
	size   int64
	caller *service.Caller
}

func newExpansion(c *call) *expansion {
	return &expansion{body: &c.body, caller: &c.caller}
}

// decompress calls read with the content of a stream, which is compressed if its name says so.
func (e *expansion) decompress(name string, stream io.Reader, read func(io.Reader) error) error {
	if strings.EqualFold(path.Ext(name), ".zst") {
		return e.caller.DecodeZstd(func() error { return e.decode(name, stream, read) })
	}
	return e.decode(name, stream, read)
}

func (e *expansion) decode(name string, stream io.Reader, read func(io.Reader) error) error {
	content, err := rdfio.Decompress(name, stream)
	if err != nil {
		return e.body.explain(err)
	}
	defer content.Close()
	return read(e.bound(content))
}

func (e *expansion) bound(decompressed io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := decompressed.Read(p)
		e.size += int64(n)
		switch {
		case e.size > int64(e.body.limit):
			e.body.end = service.TooLarge("the request decompresses to more than the limit of %s", e.body.limit)
		case e.size > freeExpansion && e.size/maxExpansion > e.body.read:
			e.body.end = service.TooLarge("the request decompresses to more than %d times its size; send it uncompressed", maxExpansion)
		default:
			_ = schedule.Yield(e.body.ctx) // A few bytes of the body can expand to many.
			return n, err
		}
		return 0, e.body.end
	})
}
