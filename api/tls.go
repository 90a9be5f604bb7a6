package api

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// TLS names the server's certificate chain and private key, both in PEM.
type TLS struct {
	CertFile string `yaml:"certFile"`
	KeyFile  string `yaml:"keyFile"`
}

func (t *TLS) check() error {
	if t != nil && (t.CertFile == "" || t.KeyFile == "") {
		return errors.New("tls needs both certFile and keyFile")
	}
	return nil
}

// serverConfig returns nil where there is no TLS.
func (t *TLS) serverConfig(log *slog.Logger) (*tls.Config, error) {
	if t == nil {
		return nil, nil
	}
	c := &certificate{files: *t, log: log}
	if err := c.refresh(); err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.get}, nil
}

// A certificate is read again when its files change, so that a renewal needs no restart.
type certificate struct {
	files TLS
	log   *slog.Logger

	mu       sync.Mutex
	modified [2]time.Time
	current  *tls.Certificate
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil { // as when only one of the files has been replaced so far
		c.log.Warn("the earlier TLS certificate stays in use", "error", err)
	}
	return c.current, nil
}

func (c *certificate) refresh() error {
	var modified [2]time.Time
	for i, path := range []string{c.files.CertFile, c.files.KeyFile} {
		if info, err := os.Stat(path); err == nil { // else loading reports it
			modified[i] = info.ModTime()
		}
	}
	if modified == c.modified && c.current != nil {
		return nil
	}
	c.modified = modified
	loaded, err := tls.LoadX509KeyPair(c.files.CertFile, c.files.KeyFile)
	if err == nil {
		c.current = &loaded
	}
	return err
}
