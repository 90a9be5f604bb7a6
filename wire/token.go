package wire

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// A Grant is who a token's holder is and what the token is good for.
type Grant struct {
	Actor      string                     `json:"actor"`
	Roles      []string                   `json:"roles,omitempty"`
	Attributes map[string]json.RawMessage `json:"attributes,omitempty"`
	// Datasets limits the token to these names. Nil means all, and an empty list is refused.
	Datasets []string `json:"datasets,omitzero"`
	ReadOnly bool     `json:"readOnly,omitempty"`
	// Expires is zero for a token that lasts until it is revoked.
	Expires time.Time `json:"expires,omitzero"`
}

// HasRole reports whether the grant names a role.
func (g *Grant) HasRole(role string) bool { return slices.Contains(g.Roles, role) }

// Covers reports whether a dataset is within the grant's scope.
func (g *Grant) Covers(dataset string) bool {
	return len(g.Datasets) == 0 || slices.Contains(g.Datasets, dataset)
}

// A Token is a credential without its secret.
type Token struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Grant
}

// NewSecret returns a random secret for a token. Its prefix lets scanners recognise one that has leaked.
func NewSecret() string { return "ontic_" + strings.ToLower(rand.Text()) }

// NewToken is the answer to POST /v1/tokens, the only one that ever holds the secret.
type NewToken struct {
	Secret string `json:"token"`
	Token
}

// TokenList is the answer to GET /v1/tokens.
type TokenList struct {
	Tokens []*Token `json:"tokens"`
}

// Session is the answer to GET /v1/session: who the caller is.
type Session struct {
	Grant
	// Demo lists the actors that the caller can become.
	Demo []DemoActor `json:"demo,omitempty"`
}

// SessionKey is the answer to signing in.
type SessionKey struct {
	Key string `json:"key"`
	// Renewable says that POST /v1/session/renewal can replace the session's token when it has expired.
	Renewable bool `json:"renewable,omitempty"`
}

// SignInOptions are the ways to sign in besides a token.
type SignInOptions struct {
	// Issuer is the identity provider, if a browser can sign in through it.
	Issuer string `json:"issuer,omitempty"`
}

// An Authorization begins a sign-in through the identity provider.
type Authorization struct {
	// URL is where the browser goes. It comes back to the console with a code, and with State.
	URL   string `json:"url"`
	State string `json:"state"`
	// Verifier is kept by the page, and redeems that code.
	Verifier string `json:"verifier"`
}

// An AuthorizationCode ends the sign-in that an [Authorization] began.
type AuthorizationCode struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier"`
}

// A DemoActor is someone whom a visitor to the demo can become.
type DemoActor struct {
	Actor string `json:"actor"`
	// Purpose says what the actor is there to show.
	Purpose string `json:"purpose"`
	Secret  string `json:"-"`
}
