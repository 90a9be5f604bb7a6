package api

import (
	"net/http"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// A session that began at the identity provider has a second cookie, with the refresh token. Renewing it
// keeps its key and its end.

func providerRoutes() []route {
	alone := options{runs: service.OnMemberAlone}
	return []route{
		answering(routes.SignInOptions, signInOptions).with(alone),
		bind(routes.Authorize, withoutBody(authorize), alone),
		answering(routes.RedeemCode, redeemCode).with(alone),
		bind(routes.RenewSession, withoutBody(renewSession), alone),
	}
}

func signInOptions(c *call) (offered wire.SignInOptions, _ error) {
	if c.server.node.OffersSignIn() {
		offered.Issuer = c.server.node.Issuers()[0]
	}
	return offered, nil
}

// consoleURL is where the provider sends a browser back to.
func consoleURL(c *call) string { return c.origin() + "/" }

func authorize(c *call) error {
	begun, err := c.server.node.Authorization(consoleURL(c))
	if err != nil {
		return err
	}
	c.Response().Header().Set("Cache-Control", "no-store")
	return sendJSON(c, http.StatusOK, begun)
}

func redeemCode(c *call) (wire.SessionKey, error) {
	var code wire.AuthorizationCode
	if err := decodeJSON(c, &code); err != nil {
		return wire.SessionKey{}, err
	}
	tokens, err := c.caller.RedeemCode(c.ctx(), consoleURL(c), code)
	if err != nil {
		return wire.SessionKey{}, err
	}
	endSession(c)
	session, err := startSession(c, tokens.JWT)
	if err == nil && tokens.Refresh != "" {
		// With a refresh token that no cookie can hold, the session lasts as long as its JWT.
		session.Renewable = setSealed(c, refreshCookie, session.Key, tokens.Refresh, time.Now().Add(sessionLifetime)) == nil
	}
	return session, err
}

func renewSession(c *call) error {
	key, ok := sessionKeyOf(c.Request())
	if !ok {
		return fault.New(fault.InvalidArguments, "a renewal takes the header Authorization: Session KEY")
	}
	refresh, ends := openSealed(c.Request(), refreshCookie, key)
	if refresh == "" {
		return fault.New(fault.Unauthenticated, "the session has ended")
	}
	tokens, err := c.caller.RefreshTokens(c.ctx(), refresh)
	if err != nil {
		return err
	}
	if err := setSealed(c, tokenCookie, key, tokens.JWT, ends); err != nil {
		return err
	}
	if err := setSealed(c, refreshCookie, key, tokens.Refresh, ends); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
