package enclave

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/wire"
)

// The paths of an archive's parts.
const (
	// From the package:
	ontologyPart = "ontology.pkg"
	policyFolder = "policy"
	toolsPart    = "tools.json"
	filesFolder  = "files"

	// From the core's server:
	corePart         = "core.json"
	sourcePart       = "source.json"
	receiptsPart     = "receipts.jsonl"
	fatesPart        = "fates.jsonl"
	dataPart         = "data.nq.zst"
	incarnationsPart = "incarnations.jsonl"

	// In a delta; a bundle has annotations too:
	actionsPart     = "actions.jsonl"
	lineagesPart    = "lineages.jsonl"
	annotationsPart = "annotations.jsonl"
)

// HasData reports whether a bundle carries a snapshot.
func HasData(m *bundle.Manifest) bool { return m.Has(dataPart) }

// A PartSink opens the next part of an archive, which ends the one before.
type PartSink func(path string) (io.Writer, error)

// AddPackage adds a package, its policy files and its tool manifest to a bundle, and names them in
// the bundle's manifest. The package holds the policy too: the copies are for people to read.
func AddPackage(w *bundle.Writer, m *bundle.Manifest, pkg *ontology.Package, tools []byte) error {
	rules, err := policy.Compile(pkg)
	if err != nil {
		return err
	}
	encoded, err := pkg.Whole().MarshalBinary()
	if err != nil {
		return err
	}
	m.Ontology = wire.BundleOntology{Name: pkg.Manifest.Name, Version: pkg.Manifest.Version, Hash: pkg.Hash()}
	m.Policy = rules.Version()
	add := func(name string, content []byte) error {
		return w.Add(name, int64(len(content)), bytes.NewReader(content))
	}
	for name, text := range pkg.Files() {
		if strings.EqualFold(path.Ext(name), ".rego") {
			if err := add(path.Join(policyFolder, name), []byte(text)); err != nil {
				return err
			}
		}
	}
	if err := add(ontologyPart, encoded); err != nil {
		return err
	}
	return add(toolsPart, tools)
}

// AddFiles adds a file, or a folder with all that is in it, under its own name. Links to files are
// followed, as model caches are made of them.
func AddFiles(w *bundle.Writer, root string) error {
	root, err := filepath.Abs(root)
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(filepath.Dir(root)), filepath.Base(root), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source := filepath.Join(filepath.Dir(root), filepath.FromSlash(name))
		info, err := os.Stat(source)
		if err != nil {
			return err
		}
		if w.Owns(info) {
			return fmt.Errorf("the bundle cannot be written inside %s, which it is to hold", root)
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", source)
		}
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer file.Close()
		return w.Add(path.Join(filesFolder, name), info.Size(), file)
	})
}

// writeLines writes a part with a JSON value on each line.
func writeLines[T any](sink PartSink, name string, each func(write func(T) error) error) error {
	part, err := sink(name)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(part)
	return each(func(value T) error { return encoder.Encode(value) })
}

func writeValues[T any](sink PartSink, name string, values ...T) error {
	return writeLines(sink, name, func(write func(T) error) (err error) {
		for i := 0; i < len(values) && err == nil; i++ {
			err = write(values[i])
		}
		return err
	})
}

// readLines reads what writeLines wrote. A part that the archive lacks has no lines.
func readLines[T any](f *bundle.Folder, name string, visit func(*T) error) error {
	if !f.Has(name) {
		return nil
	}
	file, err := os.Open(f.Part(name))
	if err != nil {
		return err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); ; {
		var value T
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fault.New(fault.InvalidArguments, "%s of the %s is not valid: %w", name, f.Kind, err)
		}
		if err := visit(&value); err != nil {
			return err
		}
	}
}
