package api

import (
	"net/http"

	"github.com/onticdb/ontic/dataset"
)

// NewToken is the answer to POST /v1/tokens, the only one that ever holds the secret.
type NewToken struct {
	Secret string `json:"token"`
	dataset.Token
}

// TokenList is the answer to GET /v1/tokens.
type TokenList struct {
	Tokens []*dataset.Token `json:"tokens"`
}

func (s *Server) createToken(c *call) error {
	var grant dataset.Grant
	if err := decodeJSON(c, &grant); err != nil {
		return err
	}
	secret, token, err := s.catalog.Tokens.Create(c.ctx(), grant)
	if err != nil {
		return err
	}
	c.Response().Header().Set("Cache-Control", "no-store")
	return sendJSON(c, http.StatusCreated, NewToken{secret, *token})
}

func (s *Server) listTokens(c *call) error {
	return sendJSON(c, http.StatusOK, TokenList{s.catalog.Tokens.List()})
}

func (s *Server) revokeToken(c *call) error {
	if err := s.catalog.Tokens.Revoke(c.ctx(), c.segment("id")); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
