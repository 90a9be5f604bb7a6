package client

import (
	"context"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// CreateToken makes a token, whose secret cannot be asked for again.
func (c *Client) CreateToken(ctx context.Context, grant wire.Grant) (wire.NewToken, error) {
	return exchange(ctx, c, routes.CreateToken, request{}, grant)
}

// Tokens lists the tokens that have not been revoked.
func (c *Client) Tokens(ctx context.Context) ([]*wire.Token, error) {
	list, err := fetch(ctx, c, routes.ListTokens, request{})
	return list.Tokens, err
}

// RevokeToken ends the token with an ID.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.run(ctx, routes.RevokeToken.Operation, request{path: []string{id}})
}
