package api

import (
	"context"
	"maps"
	"net/http"

	"github.com/onticdb/ontic/service"
)

func getPrefixes(c *call) error {
	return runQuery(c, func(_ context.Context, reader service.Reader) error {
		prefixes, err := reader.Prefixes()
		if err != nil {
			return err
		}
		return sendJSON(c, http.StatusOK, maps.Collect(prefixes.All()))
	})
}

func getOutline(c *call) error {
	return runQuery(c, func(_ context.Context, reader service.Reader) error {
		ontology, err := reader.Outline()
		if err != nil {
			return err
		}
		if !c.params.has("type") {
			return sendJSON(c, http.StatusOK, ontology.Overview())
		}
		detail, err := ontology.Detail(c.params.get("type"))
		if err != nil {
			return err
		}
		return sendJSON(c, http.StatusOK, detail)
	})
}
