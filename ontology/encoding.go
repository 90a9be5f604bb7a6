package ontology

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// MaxBytes bounds each file of a package, and the whole with its triples written as N-Triples.
const MaxBytes = 128 << 20

const encodingFormat = 1

var errTooLarge = fault.New(fault.LimitExceeded, "an ontology package may hold at most %d MiB; load data with `ontic load`", MaxBytes>>20)

// encoded is the form in which a package is sent and stored: this object as JSON, under zstd.
type encoded struct {
	Format   int               `json:"format"`
	Hash     string            `json:"hash"`
	Manifest Manifest          `json:"manifest"`
	Prefixes map[string]string `json:"prefixes"`
	Files    map[string]string `json:"files"`
	Triples  string            `json:"triples"`
	Plain    bool              `json:"plain,omitempty"`
	Contexts map[string]string `json:"contexts,omitempty"`
}

// MarshalBinary returns the package in the form that Unmarshal reads.
func (p *Package) MarshalBinary() ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(encoded{encodingFormat, p.hash, p.Manifest, maps.Collect(p.prefixes.All()), p.files, string(p.appendTriples(nil)), p.plain, p.contexts})
	if err != nil {
		return nil, err
	}
	if plain.Len() > MaxBytes {
		return nil, errTooLarge
	}
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return compressor.EncodeAll(plain.Bytes(), nil), compressor.Close()
}

// Unmarshal reads an encoded package, which need not be trusted.
func Unmarshal(data []byte) (*Package, error) {
	p, err := decode(data)
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, errTooLarge
	case err != nil:
		return nil, fault.New(fault.InvalidArguments, "not a valid ontology package: %w", err)
	}
	return p, nil
}

func decode(data []byte) (*Package, error) {
	decompressor, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBytes))
	if err != nil {
		return nil, err
	}
	defer decompressor.Close()
	plain, err := decompressor.DecodeAll(data, nil)
	if err != nil {
		return nil, err
	}
	var e encoded
	if err := json.Unmarshal(plain, &e); err != nil {
		return nil, err
	}
	return e.toPackage()
}

func (e *encoded) toPackage() (*Package, error) {
	if e.Format != encodingFormat {
		return nil, fmt.Errorf("its format is %d, and this program reads format %d", e.Format, encodingFormat)
	}
	if err := e.Manifest.check(); err != nil {
		return nil, err
	}
	for name := range e.Files {
		if !fs.ValidPath(name) || roleOf(name) != carried {
			return nil, fmt.Errorf("%.200q is not the path of a question, an action contract, a policy or a mapping", name)
		}
	}
	triples, err := rdfio.NewReader(strings.NewReader(e.Triples), rdfio.NTriples, rdfio.Options{Name: "triples"}).All()
	if err != nil {
		return nil, err
	}
	prefixes := new(rdf.Prefixes)
	for name, namespace := range e.Prefixes {
		if !rdf.IsValidIRI(namespace) {
			return nil, fmt.Errorf("the namespace %.200q is not an IRI", namespace)
		}
		prefixes.Set(name, namespace)
	}
	p := newPackage(e.Manifest, triples, prefixes, e.Files, e.Contexts)
	if p.hash != e.Hash {
		return nil, errors.New("its content does not match its hash")
	}
	p.plain = e.Plain && len(e.Files)+len(e.Contexts) == 0 && e.Manifest == Manifest{Mode: Enforce}
	return p, nil
}
