package api

import (
	"io"
	"net/http"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/wire"
)

func revertCommit(c *call) error {
	skipConflicts, err := c.params.flag("skip-conflicts")
	if err != nil {
		return err
	}
	if c.params.get("commit") == "" {
		return fault.New(fault.InvalidArguments, "the parameter commit must name the commit to revert")
	}
	writer, write, err := beginWrite(c, nil)
	if err != nil {
		return err
	}
	reverted, err := writer.Revert(c.ctx(), write, c.params.get("commit"), skipConflicts)
	if err != nil {
		return err
	}
	tagCommit(c, reverted.Commit.ID)
	return sendJSON(c, http.StatusOK, reverted)
}

func applyPatch(c *call) error {
	if mediaType, err := mediaTypeOf(c.Request().Header.Get("Content-Type")); err != nil {
		return err
	} else if mediaType != wire.PatchType {
		return badRequest(http.StatusUnsupportedMediaType, "the Content-Type must be %s", wire.PatchType)
	}
	writer, write, err := beginWrite(c, nil)
	if err != nil {
		return err
	}
	return withUpload(c, c.server.limits.UploadSize, "", func(u *upload) error {
		result, err := writer.ApplyChanges(c.ctx(), write, func(visit func(bool, rdf.Quad) error) error {
			return u.expansion.decompress("", u.content, func(content io.Reader) error {
				return u.expansion.body.explain(rdfio.ReadPatch(u.claimFor(content, rdfio.NQuads), rdfio.Options{}, func(added bool, q rdf.Quad) error {
					u.unparsed = 0
					return visit(added, q)
				}))
			})
		})
		return sendResult(c, http.StatusOK, result, err)
	})
}
