package api

import (
	"net/http"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func tokenRoutes() []route {
	return []route{
		giving(routes.ListTokens, (*call).serverAdmin, listTokens),
		taking(routes.CreateToken, (*call).serverAdmin, createToken),
		bind(routes.RevokeToken, using((*call).serverAdmin, revokeToken), options{}),
	}
}

func listTokens(_ *call, admin service.ServerAdmin) (wire.TokenList, error) {
	return wire.TokenList{Tokens: admin.Tokens.List()}, nil
}

func createToken(c *call, admin service.ServerAdmin, grant wire.Grant) (wire.NewToken, error) {
	secret, token, err := admin.Tokens.Create(c.ctx(), grant)
	if err != nil {
		return wire.NewToken{}, err
	}
	c.Response().Header().Set("Cache-Control", "no-store")
	c.status = http.StatusCreated
	return wire.NewToken{Secret: secret, Token: *token}, nil
}

func revokeToken(c *call, admin service.ServerAdmin) error {
	if err := admin.Tokens.Revoke(c.ctx(), c.segment("id")); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
