package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/wire"
)

const tokensPath = "/v1/tokens"

// CreateToken makes a token, whose secret cannot be asked for again.
func (c *Client) CreateToken(ctx context.Context, grant wire.Grant) (api.NewToken, error) {
	return exchange[api.NewToken](ctx, c, request{method: http.MethodPost, path: tokensPath}, grant)
}

// Tokens lists the tokens that have not been revoked.
func (c *Client) Tokens(ctx context.Context) ([]*wire.Token, error) {
	list, err := fetch[api.TokenList](ctx, c, request{method: http.MethodGet, path: tokensPath})
	return list.Tokens, err
}

// RevokeToken ends the token with an ID.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.run(ctx, request{method: http.MethodDelete, path: tokensPath + "/" + url.PathEscape(id)})
}
