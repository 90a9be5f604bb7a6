package api

import (
	"context"
	"net/http"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

func (s *Server) validate(c *call) error {
	chosen, err := c.negotiate(reportOffers)
	if err != nil {
		return err
	}
	model, err := c.shapesInBody()
	if err != nil {
		return err
	}
	return c.withReader(func(ctx context.Context, reader *dataset.Reader) error {
		found, err := reader.Validate(ctx, model)
		if err != nil {
			return err
		}
		return sendReport(c, found, chosen)
	})
}

func (s *Server) violations(c *call) error {
	chosen, err := c.negotiate(reportOffers)
	if err != nil {
		return err
	}
	d, err := c.access()
	if err != nil {
		return err
	}
	current, err := d.Violations(c.ctx())
	if err != nil {
		return err
	}
	return sendReport(c, current, chosen)
}

func sendReport(c *call, r *report.Report, chosen *offer) error {
	return send(c, http.StatusOK, chosen, func(w *reply) error { return r.Write(w, report.Format(chosen.format)) })
}

// shapesInBody returns nil if there is no body.
func (c *call) shapesInBody() (*shapes.Model, error) {
	sent, err := c.readOntologyBody()
	if err != nil {
		return nil, err
	}
	if sent.pkg != nil || sent.migration != "" {
		return nil, badRequest(http.StatusUnsupportedMediaType, "shapes to validate against must be one of %s", mediaTypes(graphOffers))
	}
	if sent.documents == 0 {
		return nil, nil
	}
	return shapes.Compile(sent.quads, shapes.Options{Prefixes: sent.prefixes})
}
