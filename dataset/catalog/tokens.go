package catalog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/btree"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

const (
	tokenIDLength = 12
	maxNameBytes  = 256 // of an actor or a token's ID
	maxGrantBytes = 64 << 10
)

// The keys of the tokens' records.
const (
	tokenKeys      = "token/"     // by ID
	usedSecretKeys = "installed/" // by the hash of a secret that Install has used
)

// Tokens are the access tokens of a catalog. It is safe for concurrent use.
type Tokens struct {
	// change commits a transaction, and withdraw one that takes a right away.
	change, withdraw func(context.Context, func(*writer.Tx) error) error
	table            func() *tokenTable
}

// A tokenTable is the tokens' records, decoded. Reading takes no lock, and a copy takes constant time.
type tokenTable struct {
	byHash btree.Map[string, *wire.Token]
	hashes btree.Map[string, string] // by the record's key
}

type storedToken struct {
	Token *wire.Token `json:"token"`
	// Hash is all that is stored of a secret. A generated secret has 128 random bits, so a slow hash
	// would add nothing.
	Hash []byte `json:"sha256"`
}

func readTokens(stored raftstore.Records) (*tokenTable, error) {
	list, err := records.Scan[storedToken](stored, tokenKeys)
	tokens := &tokenTable{}
	for _, s := range list {
		tokens.add(s)
	}
	return tokens, err
}

func (t *tokenTable) add(s storedToken) {
	t.byHash.Set(string(s.Hash), s.Token)
	t.hashes.Set(tokenKeys+s.Token.ID, string(s.Hash))
}

// find returns the token with a secret, or nil.
func (t *tokenTable) find(secret string) *wire.Token {
	hash := sha256.Sum256([]byte(secret))
	token, _ := t.byHash.Get(string(hash[:]))
	return token
}

// updated returns a table in which the records with some keys have been read again.
func (t *tokenTable) updated(stored raftstore.Records, keys []string) (*tokenTable, error) {
	next := &tokenTable{*t.byHash.Copy(), *t.hashes.Copy()}
	// All go before any comes back, since a secret may have moved from one token to another.
	for _, key := range keys {
		if hash, found := next.hashes.Delete(key); found {
			next.byHash.Delete(hash)
		}
	}
	for _, key := range keys {
		var s storedToken
		if found, err := records.Get(stored, key, &s); err != nil {
			return nil, err
		} else if found {
			next.add(s)
		}
	}
	return next, nil
}

func isTokenKey(key string) bool { return strings.HasPrefix(key, tokenKeys) }

// putToken stores a new token, and returns it.
func putToken(tx *writer.Tx, id, secret string, grant wire.Grant) (*wire.Token, error) {
	token, hash := &wire.Token{ID: id, Created: writer.Now(), Grant: grant}, sha256.Sum256([]byte(secret))
	return token, tx.PutJSON(tokenKeys+id, storedToken{token, hash[:]})
}

// Create makes a token. Its secret cannot be shown again.
func (t *Tokens) Create(ctx context.Context, grant wire.Grant) (secret string, token *wire.Token, err error) {
	id, secret := strings.ToLower(rand.Text()[:tokenIDLength]), wire.NewSecret()
	if _, err := checkToken(id, secret, grant); err != nil {
		return "", nil, err
	}
	// No other token can have a random secret, so none is read.
	err = t.change(ctx, func(tx *writer.Tx) (err error) {
		token, err = putToken(tx, id, secret, grant)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	return secret, token, nil
}

// Put stores a token whose secret the caller chose, in place of any other with that ID. It reads all
// tokens to see that no other has the secret.
func (t *Tokens) Put(ctx context.Context, id, secret string, grant wire.Grant) (*wire.Token, error) {
	encoded, err := checkToken(id, secret, grant)
	if err != nil {
		return nil, err
	}
	var token *wire.Token
	err = t.change(ctx, func(tx *writer.Tx) error {
		tokens, err := readTokens(tx.Records)
		if err != nil {
			return err
		}
		if token = tokens.find(secret); token != nil {
			if token.ID != id {
				return fault.New(fault.AlreadyExists, "token %s has the same secret", token.ID)
			}
			if old, err := json.Marshal(token.Grant); err != nil || bytes.Equal(old, encoded) {
				return err
			}
		}
		token, err = putToken(tx, id, secret, grant)
		return err
	})
	if err != nil {
		return nil, err
	}
	return token, nil
}

// Install is Put for a secret that many members read from a file at every start. It stores
// each secret only once, so that neither a restart nor an old copy of the file undoes a revocation.
func (t *Tokens) Install(ctx context.Context, id, secret string, grant wire.Grant) error {
	if _, err := checkToken(id, secret, grant); err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(secret))
	key := usedSecretKeys + hex.EncodeToString(hash[:])
	return t.change(ctx, func(tx *writer.Tx) error {
		if used, err := tx.Records.Get(key); err != nil || used != nil {
			return err
		}
		if tokens, err := readTokens(tx.Records); err != nil || tokens.find(secret) != nil {
			return err
		}
		_, err := putToken(tx, id, secret, grant)
		return errors.Join(err, tx.PutJSON(key, true))
	})
}

// checkToken returns the grant as JSON.
func checkToken(id, secret string, grant wire.Grant) ([]byte, error) {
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
func (t *Tokens) Authenticate(secret string) (*wire.Token, error) {
	token := t.table().find(secret)
	if token == nil {
		return nil, fault.New(fault.Unauthenticated, "the token is unknown or has been revoked")
	}
	if !token.Expires.IsZero() && !time.Now().Before(token.Expires) {
		return nil, fault.New(fault.Unauthenticated, "the token expired at %s", token.Expires.UTC().Format(time.RFC3339))
	}
	return token, nil
}

// List returns the tokens that have not been revoked, oldest first. They must not be modified.
func (t *Tokens) List() []*wire.Token {
	return slices.SortedFunc(slices.Values(t.table().byHash.Values()), func(a, b *wire.Token) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
}

// Revoke deletes a token.
func (t *Tokens) Revoke(ctx context.Context, id string) error {
	return t.withdraw(ctx, func(tx *writer.Tx) error {
		stored, err := tx.Records.Get(tokenKeys + id)
		if err == nil && stored == nil {
			return fault.New(fault.NotFound, "there is no token with the ID %q", id)
		}
		tx.Delete(tokenKeys + id)
		return err
	})
}
