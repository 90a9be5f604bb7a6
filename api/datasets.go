package api

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/internal/fault"
)

// DatasetList is the answer to GET /v1/datasets.
type DatasetList struct {
	Datasets []dataset.Info `json:"datasets"`
}

func (s *Server) listDatasets(c *call) error {
	list := DatasetList{Datasets: []dataset.Info{}}
	for _, name := range s.catalog.Names() {
		if s.permit(c.token, readDataset, name) != nil {
			continue
		}
		info, err := s.catalog.Describe(c.ctx(), name, c.actor())
		if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Forbidden) { // dropped meanwhile, or its policy fails
			continue
		}
		if err != nil {
			return err
		}
		list.Datasets = append(list.Datasets, info)
	}
	return sendJSON(c, http.StatusOK, list)
}

func (s *Server) getDataset(c *call) error { return c.sendInfo(http.StatusOK) }

func (c *call) sendInfo(status int) error {
	d, err := c.access()
	if err != nil {
		return err
	}
	info, err := d.Describe(c.ctx())
	if err != nil {
		return err
	}
	c.nameCommit(info.Commit.ID)
	return sendJSON(c, status, info)
}

// putDataset creates the dataset, or changes the options that the body names and keeps the rest.
func (s *Server) putDataset(c *call) error {
	changes, err := c.jsonText()
	if err != nil {
		return err
	}
	created, err := s.configure(c, changes)
	if err != nil {
		return err
	}
	return c.sendInfo(createdStatus(created))
}

func (s *Server) configure(c *call, changes []byte) (created bool, _ error) {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	options := catalog.DefaultOptions()
	d, missing := c.dataset()
	if errors.Is(missing, cluster.ErrElsewhere) {
		return false, missing
	}
	create := missing != nil || c.Request().Header.Get("If-None-Match") == "*"
	if !create {
		options = d.Options()
	} else if c.Request().Method == http.MethodPatch {
		return false, cmp.Or(missing, preconditionFailed("If-None-Match failed: the dataset exists"))
	}
	if err := parseJSON(changes, &options); err != nil {
		return false, err
	}
	if !create && options == d.Options() {
		return false, nil
	}
	options.NoUnionDefaultGraph = !options.UnionDefaultGraph
	if create {
		_, err := s.catalog.Create(c.ctx(), c.name, options)
		return true, err
	}
	return false, s.catalog.SetOptions(c.ctx(), c.name, options)
}

func (s *Server) dropDataset(c *call) error {
	if err := s.catalog.Drop(c.ctx(), c.name); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
