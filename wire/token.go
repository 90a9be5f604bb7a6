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
