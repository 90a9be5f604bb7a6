package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/search/embeddings"
)

// config is the file that --config names.
type config struct {
	Listen     string             `yaml:"listen"`
	DataDir    string             `yaml:"dataDir"`
	Embeddings *embeddings.Config `yaml:"embeddings"`
	api.Config `yaml:",inline"`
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
	named := []*string{&c.DataDir}
	if c.TLS != nil {
		named = append(named, &c.TLS.CertFile, &c.TLS.KeyFile)
	}
	for _, name := range named {
		if *name != "" && !filepath.IsAbs(*name) {
			*name = filepath.Join(filepath.Dir(path), *name)
		}
	}
	return c, nil
}

func (c *config) decode(text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(c); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return errors.New("the file must hold one YAML document")
	}
	return c.Check()
}
