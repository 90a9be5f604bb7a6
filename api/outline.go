package api

import (
	"context"
	"maps"
	"net/http"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/ontology/outline"
)

func (s *Server) outlineRoutes() []route {
	return []route{
		{
			method: http.MethodGet, path: datasetPath + "/prefixes", need: readDataset, handle: s.getPrefixes,
			summary: "The prefixes of the ontology and of the files loaded", gives: givesJSON, output: jsonshape.Refer[map[string]string],
		},
		{
			method: http.MethodGet, path: datasetPath + "/ontology/types", need: readDataset, handle: s.getOutline,
			summary: "Every type with its parents, links and number of objects; or one type's constraints and actions",
			params:  []parameter{{"type", "The type to describe"}}, gives: givesJSON, output: either(jsonshape.Refer[outline.Overview], jsonshape.Refer[outline.Detail]),
		},
	}
}

func (s *Server) getPrefixes(c *call) error {
	return c.withReader(func(_ context.Context, reader *dataset.Reader) error {
		prefixes, err := reader.Prefixes()
		if err != nil {
			return err
		}
		return sendJSON(c, http.StatusOK, maps.Collect(prefixes.All()))
	})
}

func (s *Server) getOutline(c *call) error {
	return c.withReader(func(_ context.Context, reader *dataset.Reader) error {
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
