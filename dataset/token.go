package dataset

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
)

const (
	// secretPrefix lets scanners recognise a leaked secret.
	secretPrefix  = "ontic_"
	tokenIDLength = 12
	maxNameBytes  = 256 // of an actor or a token's ID
	maxGrantBytes = 64 << 10
)

// Identity returns a grant's holder as policies see it.
func Identity(g *Grant) *policy.Actor {
	return &policy.Actor{ID: g.Actor, Roles: g.Roles, Attributes: g.Attributes}
}

// A secretHash is all that is stored of a secret. A generated secret has 128 random bits, so a slow
// hash would add nothing.
type secretHash = [sha256.Size]byte

type storedToken struct {
	Token *Token `json:"token"`
	Hash  []byte `json:"sha256"`
}

func readTokens(records raftstore.Records) (map[secretHash]*Token, error) {
	stored, err := scanJSON[storedToken](records, tokenKeys)
	if err != nil {
		return nil, err
	}
	tokens := make(map[secretHash]*Token, len(stored))
	for _, s := range stored {
		tokens[secretHash(s.Hash)] = s.Token
	}
	return tokens, nil
}

// NewSecret returns a random secret for a token.
func NewSecret() string { return secretPrefix + strings.ToLower(rand.Text()) }

// CreateToken makes a token. Its secret cannot be shown again.
func (c *Catalog) CreateToken(ctx context.Context, grant Grant) (secret string, token *Token, err error) {
	secret = NewSecret()
	if token, err = c.PutToken(ctx, strings.ToLower(rand.Text()[:tokenIDLength]), secret, grant); err != nil {
		return "", nil, err
	}
	return secret, token, nil
}

// PutToken stores a token whose secret the caller chose, in place of any other with that ID.
func (c *Catalog) PutToken(ctx context.Context, id, secret string, grant Grant) (*Token, error) {
	encoded, err := checkToken(id, secret, grant)
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(secret))
	var token *Token
	err = c.change(ctx, func(tx *transaction) error {
		tokens, err := readTokens(tx.records)
		if err != nil {
			return err
		}
		if token = tokens[hash]; token != nil {
			if token.ID != id {
				return fault.New(fault.AlreadyExists, "token %s has the same secret", token.ID)
			}
			if old, err := json.Marshal(token.Grant); err != nil || bytes.Equal(old, encoded) {
				return err
			}
		}
		token = &Token{ID: id, Created: now(), Grant: grant}
		return tx.putJSON(tokenKeys+id, storedToken{token, hash[:]})
	})
	if err != nil {
		return nil, err
	}
	return token, nil
}

// InstallToken is PutToken for a secret that many members read from a file at every start. It stores
// each secret only once, so that neither a restart nor an old copy of the file undoes a revocation.
func (c *Catalog) InstallToken(ctx context.Context, id, secret string, grant Grant) error {
	if _, err := checkToken(id, secret, grant); err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(secret))
	key := usedSecretKeys + hex.EncodeToString(hash[:])
	return c.change(ctx, func(tx *transaction) error {
		if used, err := tx.records.Get(key); err != nil || used != nil {
			return err
		}
		if tokens, err := readTokens(tx.records); err != nil || tokens[hash] != nil {
			return err
		}
		token := &Token{ID: id, Created: now(), Grant: grant}
		return errors.Join(tx.putJSON(key, true), tx.putJSON(tokenKeys+id, storedToken{token, hash[:]}))
	})
}

// checkToken returns the grant as JSON.
func checkToken(id, secret string, grant Grant) ([]byte, error) {
	encoded, err := json.Marshal(grant)
	switch {
	case err != nil:
		return nil, fault.New(fault.InvalidArguments, "the token cannot be stored: %w", err)
	case id == "" || len(id) > maxNameBytes || secret == "":
		return nil, fault.New(fault.InvalidArguments, "a token needs a secret, and an ID of up to %d bytes", maxNameBytes)
	case strings.TrimSpace(grant.Actor) == "" || len(grant.Actor) > maxNameBytes:
		return nil, fault.New(fault.InvalidArguments, "a token needs an actor of up to %d bytes", maxNameBytes)
	case grant.Datasets != nil && len(grant.Datasets) == 0:
		return nil, fault.New(fault.InvalidArguments, "the list of datasets is empty: name some, or leave it out for a token that covers all")
	case len(encoded) > maxGrantBytes:
		return nil, fault.New(fault.LimitExceeded, "a token's roles, attributes and datasets may take up to %d bytes", maxGrantBytes)
	}
	if err := strictjson.CheckUnambiguous(encoded); err != nil {
		return nil, fault.New(fault.InvalidArguments, "the token's attributes are not valid: %w", err)
	}
	for _, name := range grant.Datasets {
		if !namePattern.MatchString(name) {
			return nil, fault.New(fault.InvalidArguments, "%q is not a dataset name", name)
		}
	}
	return encoded, nil
}

// Authenticate returns the token with a secret, from memory. The result must not be modified.
func (c *Catalog) Authenticate(secret string) (*Token, error) {
	token := c.contents.Load().tokens[sha256.Sum256([]byte(secret))]
	if token == nil {
		return nil, fault.New(fault.Unauthenticated, "the token is unknown or has been revoked")
	}
	if !token.Expires.IsZero() && !time.Now().Before(token.Expires) {
		return nil, fault.New(fault.Unauthenticated, "the token expired at %s", token.Expires.UTC().Format(time.RFC3339))
	}
	return token, nil
}

// Tokens returns the tokens that have not been revoked, oldest first. They must not be modified.
func (c *Catalog) Tokens() []*Token {
	return slices.SortedFunc(maps.Values(c.contents.Load().tokens), func(a, b *Token) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
}

// RevokeToken deletes a token.
func (c *Catalog) RevokeToken(ctx context.Context, id string) error {
	return c.withdraw(ctx, func(tx *transaction) error {
		stored, err := tx.records.Get(tokenKeys + id)
		if err == nil && stored == nil {
			return fault.New(fault.NotFound, "there is no token with the ID %q", id)
		}
		tx.deleteRecord(tokenKeys + id)
		return err
	})
}
