package bundle

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"

	"aead.dev/minisign"

	"github.com/onticdb/ontic/internal/durable"
)

// maxTextBytes bounds a key or a signature, which is a few short lines.
const maxTextBytes = 16 << 10

// The keys are minisign's.
type (
	// PublicKey checks signatures.
	PublicKey = minisign.PublicKey
	// PrivateKey makes them.
	PrivateKey = minisign.PrivateKey
)

// KeyID returns a key's ID as minisign shows it.
func KeyID(id uint64) string { return fmt.Sprintf("%016X", id) }

// GenerateKey writes prefix.key and prefix.pub, and overwrites neither. An empty password leaves the
// private key unencrypted.
func GenerateKey(prefix, password string) (PublicKey, error) {
	public, private, err := minisign.GenerateKey(rand.Reader)
	if err != nil {
		return public, err
	}
	secret, err := private.MarshalText()
	if password != "" {
		secret, err = minisign.EncryptKey(password, private)
	}
	if err != nil {
		return public, err
	}
	published, err := public.MarshalText()
	if err != nil {
		return public, err
	}
	if err := durable.Create(prefix+".key", append(secret, '\n'), 0o600); err != nil {
		return public, err
	}
	if err := durable.Create(prefix+".pub", append(published, '\n'), 0o644); err != nil {
		return public, errors.Join(err, os.Remove(prefix+".key"))
	}
	return public, nil
}

// readText reads a key or a signature as an editor may have saved it.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxTextBytes))
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}

// ReadPublicKeys reads .pub files.
func ReadPublicKeys(paths []string) ([]PublicKey, error) {
	keys := make([]PublicKey, len(paths))
	for i, path := range paths {
		text, err := readText(path)
		if err != nil {
			return nil, err
		}
		if keys[i].UnmarshalText(text) != nil {
			return nil, fmt.Errorf("%s is not a minisign public key", path)
		}
	}
	return keys, nil
}

// ReadPrivateKey reads a .key file, and asks for its password if it has one.
func ReadPrivateKey(path string, askPassword func() (string, error)) (key PrivateKey, _ error) {
	text, err := readText(path)
	if err != nil {
		return key, err
	}
	if !minisign.IsEncrypted(text) {
		if key.UnmarshalText(text) != nil {
			err = fmt.Errorf("%s is not a minisign secret key", path)
		}
		return key, err
	}
	password, err := askPassword()
	if err != nil {
		return key, err
	}
	if key, err = minisign.DecryptKey(password, text); err != nil {
		return key, fmt.Errorf("the password does not open %s", path)
	}
	return key, nil
}
