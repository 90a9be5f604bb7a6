package api

import (
	"io"
	"path"
	"strings"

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
	body         *body
	size         int64
	zstdDecoders *service.Quota
}

func newExpansion(c *call) *expansion {
	return &expansion{body: &c.body, zstdDecoders: &c.server.node.Quotas.ZstdDecoders}
}

// decompress calls read with the content of a stream, which is compressed if its name says so.
func (e *expansion) decompress(name string, stream io.Reader, read func(io.Reader) error) error {
	if strings.EqualFold(path.Ext(name), ".zst") {
		if err := e.zstdDecoders.Take(1); err != nil {
			return err
		}
		defer e.zstdDecoders.Release(1)
	}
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
			return n, err
		}
		return 0, e.body.end
	})
}
