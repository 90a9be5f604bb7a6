package api

import (
	"context"
	"net/http"

	"github.com/onticdb/ontic/service"
)

func explainTriple(c *call) error {
	return runQuery(c, func(ctx context.Context, reader service.Reader) error {
		explanation, err := reader.Why(ctx, c.params.get("subject"), c.params.get("predicate"), c.params.get("object"))
		if err != nil {
			return err
		}
		return sendJSON(c, http.StatusOK, explanation)
	})
}
