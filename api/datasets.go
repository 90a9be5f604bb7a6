package api

import (
	"cmp"
	"net/http"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func datasetRoutes() []route {
	return []route{
		answering(routes.ListDatasets, listDatasets),
		answering(routes.GetDataset, describeDataset),
		answering(routes.PutDataset, configureDataset).with(options{conditions: onlyIfAbsent}),
		answering(routes.PatchDataset, configureDataset).with(options{conditions: onlyIfAbsent}),
		bind(routes.DropDataset, using((*call).admin, dropDataset), options{runs: service.OnMember}),
	}
}

func listDatasets(c *call) (wire.DatasetList, error) {
	infos, err := c.caller.Datasets(c.ctx())
	return wire.DatasetList{Datasets: infos}, err
}

func describeDataset(c *call) (wire.DatasetInfo, error) {
	history, err := c.history()
	if err != nil {
		return wire.DatasetInfo{}, err
	}
	info, err := history.Describe(c.ctx())
	if err == nil {
		c.nameCommit(info.Commit.ID)
	}
	return info, err
}

// configureDataset creates the dataset, or changes the options that the body names and keeps the rest.
func configureDataset(c *call) (info wire.DatasetInfo, _ error) {
	admin, err := c.admin()
	if err != nil {
		return info, err
	}
	changes, err := c.jsonText()
	if err != nil {
		return info, err
	}
	mode := service.CreateOrChange
	switch patch, ifAbsent := c.Request().Method == http.MethodPatch, c.Request().Header.Get("If-None-Match") == "*"; {
	case patch && ifAbsent:
		_, missing := c.dataset()
		return info, cmp.Or(missing, preconditionFailed("If-None-Match failed: the dataset exists"))
	case patch:
		mode = service.ChangeOnly
	case ifAbsent:
		mode = service.CreateOnly
	}
	created, err := admin.Configure(c.ctx(), mode, func(o *wire.DatasetOptions) error { return parseJSON(changes, o) })
	if err != nil {
		return info, err
	}
	c.status = createdStatus(created)
	return describeDataset(c)
}

func dropDataset(c *call, admin service.DatasetAdmin) error {
	if err := admin.Drop(c.ctx()); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
