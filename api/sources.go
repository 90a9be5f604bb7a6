package api

import (
	"context"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func sourceRoutes() []route {
	onLeader := options{runs: service.OnLeader} // Only the leader knows how far a sync has come.
	return []route{
		giving(routes.ListSources, (*call).sources, func(c *call, s service.Sources) (wire.SourceList, error) {
			list, err := s.List(c.ctx())
			return wire.SourceList{Sources: list}, err
		}).with(onLeader),
		giving(routes.SourceStatus, (*call).sources, func(c *call, s service.Sources) (wire.SourceStatus, error) {
			return s.Status(c.ctx(), c.segment("name"))
		}).with(onLeader),
		taking(routes.SyncSource, (*call).sources, func(c *call, s service.Sources, request wire.SyncRequest) (wire.SourceStatus, error) {
			return s.Sync(c.ctx(), c.segment("name"), request)
		}).with(options{stream: true}),
		answering(routes.Provenance, provenance),
	}
}

func (c *call) sources() (service.Sources, error) { return c.caller.Sources(c.op.Dataset) }

func provenance(c *call) (answer wire.Provenance, err error) {
	err = runQuery(c, func(ctx context.Context, reader service.Reader) error {
		view, err := reader.ViewOf(ctx, service.Wanted{Type: c.segment("type"), ID: c.segment("id")})
		if err != nil {
			return err
		}
		node, err := view.Locate(c.segment("type"), c.segment("id"))
		if err == nil {
			answer, err = reader.Provenance(node)
		}
		return err
	})
	return answer, err
}
