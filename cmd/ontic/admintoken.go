package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/wire"
)

const (
	adminTokenVariable = "ONTIC_ADMIN_TOKEN"
	adminTokenFile     = "admin.token"
	adminTokenID       = "admin"
)

// ensureAdminToken makes the environment's secret the admin token. Without one it keeps the token
// that there is, or else makes one and writes it to path, so revoking it and restarting rotates it.
func ensureAdminToken(ctx context.Context, catalog *dataset.Catalog, path string) error {
	secret := strings.TrimSpace(os.Getenv(adminTokenVariable))
	given := secret != ""
	if !given && slices.ContainsFunc(catalog.Tokens.List(), func(t *dataset.Token) bool { return t.ID == adminTokenID }) {
		return nil
	}
	// Any file holds a secret that is about to end, and may not have the right mode.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !given {
		secret = wire.NewSecret()
		// The file comes first: after a crash in between, the next start begins again.
		if err := writeSecret(path, secret); err != nil {
			return err
		}
	}
	_, err := catalog.Tokens.Put(ctx, adminTokenID, secret, adminGrant())
	return err
}

func adminGrant() dataset.Grant {
	return dataset.Grant{Actor: "admin", Roles: []string{wire.RoleAdmin}}
}

func writeSecret(path, secret string) error {
	return durable.Create(path, []byte(secret+"\n"), 0o600)
}
