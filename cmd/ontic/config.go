package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/fleet"
	"github.com/onticdb/ontic/internal/strictyaml"
	"github.com/onticdb/ontic/search/embeddings"
	"github.com/onticdb/ontic/service"
)

// config is the file that --config names.
type config struct {
	Listen     string             `yaml:"listen"`
	DataDir    string             `yaml:"dataDir"`
	Embeddings *embeddings.Config `yaml:"embeddings"`
	// DiskReserve is the free space below which writes are refused.
	DiskReserve    service.Size   `yaml:"diskReserve"`
	Log            logConfig      `yaml:"log"`
	Cluster        *fleet.Cluster `yaml:"cluster"`
	Enclaves       fleet.Enclaves `yaml:"enclaves"`
	HTTP           api.Config     `yaml:",inline"`
	service.Config `yaml:",inline"`
}

type logConfig struct {
	Format string     `yaml:"format"`
	Level  slog.Level `yaml:"level"`
}

func (l logConfig) logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: l.Level}
	if l.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// readConfig gives the defaults if path is empty. An unknown key is an error.
func readConfig(path string) (c config, _ error) {
	if path == "" {
		return c, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return c, withoutOperation(err)
	}
	if err := c.decode(text); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	named := append(c.Enclaves.Paths(), &c.DataDir)
	if c.HTTP.TLS != nil {
		named = append(named, &c.HTTP.TLS.CertFile, &c.HTTP.TLS.KeyFile)
	}
	if c.Cluster != nil {
		named = append(named, c.Cluster.Paths()...)
	}
	for _, name := range named {
		if *name != "" && !filepath.IsAbs(*name) {
			*name = filepath.Join(filepath.Dir(path), *name)
		}
	}
	for name, location := range c.Sources {
		location.Folder = filepath.Dir(path)
		c.Sources[name] = location
	}
	if err := c.Enclaves.Check(c.Cluster); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// readConfigOf is readConfig for one member: its Cluster is the one on that member's side of the gap.
func readConfigOf(path, member string) (config, error) {
	c, err := readConfig(path)
	if err != nil {
		return c, err
	}
	c.Enclave.Name, c.Enclave.Enclaves = c.Enclaves.Of(member), c.Enclaves.Terms()
	if own := c.Enclaves[c.Enclave.Name]; own != nil {
		c.Cluster = &own.Cluster
	}
	return c, nil
}

func (c *config) decode(text []byte) error {
	if err := strictyaml.Decode(string(text), c); err != nil {
		return err
	}
	if c.Log.Format != "" && c.Log.Format != "text" && c.Log.Format != "json" {
		return fmt.Errorf("log.format is text or json, not %q", c.Log.Format)
	}
	if c.Cluster != nil {
		if err := c.Cluster.Check(); err != nil {
			return err
		}
	}
	return cmp.Or(c.Check(), c.HTTP.Check())
}

// readFleet returns a fleet file, and in it the cluster of an enclave or else of the core.
func readFleet(path, enclave string) (config, *fleet.Cluster, error) {
	c, err := readConfig(path)
	switch {
	case err != nil:
	case c.Enclaves[enclave] != nil:
		return c, &c.Enclaves[enclave].Cluster, nil
	case enclave != "":
		err = fmt.Errorf("%s has no enclave %q", path, enclave)
	case c.Cluster == nil:
		err = fmt.Errorf("%s is not a fleet file: it has no cluster", path)
	}
	return c, c.Cluster, err
}
