package api

import (
	"context"
	"net/http"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

func validate(c *call, chosen *offer) error {
	model, err := shapesInBody(c)
	if err != nil {
		return err
	}
	return runQuery(c, func(ctx context.Context, reader service.Reader) error {
		found, err := reader.Validate(ctx, model)
		if err != nil {
			return err
		}
		return sendReport(c, found, chosen)
	})
}

func violations(c *call, chosen *offer) error {
	history, err := c.history()
	if err != nil {
		return err
	}
	current, err := history.Violations(c.ctx())
	if err != nil {
		return err
	}
	return sendReport(c, current, chosen)
}

func sendReport(c *call, r *report.Report, chosen *offer) error {
	return send(c, http.StatusOK, chosen, func(w *reply) error { return r.Write(w, report.Format(chosen.format)) })
}

// shapesInBody returns nil if there is no body.
func shapesInBody(c *call) (*shapes.Model, error) {
	sent, err := readOntologyBody(c)
	if err != nil {
		return nil, err
	}
	if sent.pkg != nil || sent.migration != "" {
		return nil, badRequest(http.StatusUnsupportedMediaType, "shapes to validate against must be one of %s", mediaTypes(graphOffers))
	}
	if sent.documents == 0 {
		return nil, nil
	}
	return shapes.Compile(sent.quads, shapes.Options{Prefixes: sent.prefixes, AsPublished: true})
}
