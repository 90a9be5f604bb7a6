package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"

	"golang.org/x/oauth2"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// A browser signs in through the issuer by the code flow with PKCE (RFC 7636). The page keeps the state and the
// verifier, and the server redeems the code, so that no script ever holds one of the issuer's tokens.

// Anyone can offer a code, so these protect the issuer. They are apart from the pace for its keys, which
// such offers must not use up.
const (
	grantsPerSecond = 20
	grantBurst      = 100
	maxCodeBytes    = 8 << 10
)

// IssuedTokens are what the issuer gave a browser's user.
type IssuedTokens struct {
	// JWT is accepted by this server.
	JWT string
	// Refresh is empty if the issuer gave no refresh token.
	Refresh string
}

// OffersSignIn reports whether a browser can sign in through the issuer.
func (n *Node) OffersSignIn() bool { return n.issuer != nil && n.issuer.config.ClientID != "" }

func (n *Node) oauthClient(redirectURL string) (*oauth2.Config, error) {
	if !n.OffersSignIn() {
		return nil, fault.New(fault.NotFound, "this server has no oidc.clientID, so it offers no sign-in through an identity provider")
	}
	known, err := n.issuer.discover()
	if err != nil {
		return nil, err
	}
	client := &oauth2.Config{
		ClientID: n.issuer.config.ClientID, ClientSecret: os.Getenv(n.issuer.config.ClientSecretEnv),
		Endpoint: known.endpoint, RedirectURL: redirectURL, Scopes: n.Scopes(),
	}
	// Left to find the style out, the library would send a refused code twice.
	client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	if client.ClientSecret != "" && known.takesBasic {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	return client, nil
}

// Authorization returns where to send a browser so that the issuer sends it back to redirectURL with a code.
func (n *Node) Authorization(redirectURL string) (wire.Authorization, error) {
	client, err := n.oauthClient(redirectURL)
	if err != nil {
		return wire.Authorization{}, err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	return wire.Authorization{URL: client.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), State: state, Verifier: verifier}, nil
}

// RedeemCode trades the code that an [Node.Authorization] led to for tokens.
func (c *Caller) RedeemCode(ctx context.Context, redirectURL string, code wire.AuthorizationCode) (IssuedTokens, error) {
	if code.Code == "" || code.Verifier == "" || len(code.Code)+len(code.Verifier) > maxCodeBytes {
		return IssuedTokens{}, fault.New(fault.InvalidArguments, "give the code and the verifier, of at most %d bytes together", maxCodeBytes)
	}
	return c.obtain(ctx, redirectURL, func(ctx context.Context, client *oauth2.Config) (*oauth2.Token, error) {
		return client.Exchange(ctx, code.Code, oauth2.VerifierOption(code.Verifier))
	})
}

// RefreshTokens trades a refresh token for new tokens.
func (c *Caller) RefreshTokens(ctx context.Context, refresh string) (IssuedTokens, error) {
	return c.obtain(ctx, "", func(ctx context.Context, client *oauth2.Config) (*oauth2.Token, error) {
		return client.TokenSource(ctx, &oauth2.Token{RefreshToken: refresh}).Token()
	})
}

func (c *Caller) obtain(ctx context.Context, redirectURL string, grant func(context.Context, *oauth2.Config) (*oauth2.Token, error)) (IssuedTokens, error) {
	client, err := c.node.oauthClient(redirectURL)
	if err != nil {
		return IssuedTokens{}, err
	}
	issuer := c.node.issuer
	token, err := grant(context.WithValue(ctx, oauth2.HTTPClient, issuer.grantClient), client)
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode != "" && refused.Response.StatusCode < http.StatusInternalServerError {
		return IssuedTokens{}, fault.New(fault.Unauthenticated, "the identity provider refused: %.200s", cmp.Or(refused.ErrorDescription, refused.ErrorCode))
	} else if err != nil {
		return IssuedTokens{}, issuer.unusable(err)
	}
	// Some issuers' access tokens are opaque, or only for their own API. The ID token counts, as any JWT does,
	// only if its audience is this server's.
	idToken, _ := token.Extra("id_token").(string)
	var refusal error
	for _, jwt := range []string{token.AccessToken, idToken} {
		if !looksLikeJWT(jwt) {
			continue
		}
		_, err := issuer.authenticate(ctx, jwt, c.credentials.Resources())
		if err == nil {
			return IssuedTokens{JWT: jwt, Refresh: token.RefreshToken}, nil
		}
		refusal = cmp.Or(refusal, err)
	}
	if refusal == nil {
		refusal = fault.New(fault.Unauthenticated, "the identity provider gave no JWT: oidc.scopes may lack openid")
	}
	return IssuedTokens{}, refusal
}
