package api

import (
	"encoding/json"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
)

// installedContext returns the copy of a JSON-LD context that the dataset's package keeps, or "".
func (c *call) installedContext(url string) (string, error) {
	document, err := readLatest(c, func(reader service.Reader) (string, error) { return reader.Context(url) })
	if fault.Is(err, fault.NotFound) { // The request may be the one that creates the dataset.
		return "", nil
	}
	return document, err
}

func getContext(c *call) (json.RawMessage, error) {
	url := c.params.get("url")
	document, err := readLatest(c, func(reader service.Reader) (string, error) { return reader.Context(url) })
	if err == nil && document == "" {
		err = fault.New(fault.NotFound, "the package of dataset %q keeps no copy of the context %.200q", c.op.Dataset, url)
	}
	return json.RawMessage(document), err
}
