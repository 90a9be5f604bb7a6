// Package bundle is the signed archive in which things cross the gap between the core and an enclave.
//
// An archive is a tar file of parts, followed by a manifest that gives each part's size and SHA-256.
// A detached signature in minisign's format covers the whole file. Both writing and reading stream.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// SignatureSuffix is added to an archive's file name to name its signature.
const SignatureSuffix = ".minisig"

const (
	// format 2 added the core's controls, refusals of annotations and accepted actions, all of which a reader of
	// format 1 would overlook or misread. Format 1 is a subset of it.
	format       = 2
	manifestPath = "manifest.json"

	maxParts         = 10_000
	maxPathBytes     = 1024
	maxManifestBytes = 16 << 20
)

// Kind says which way an archive travels, so that one cannot pass for the other.
type Kind string

// The kinds.
const (
	Bundle Kind = "bundle" // from the core to an enclave
	Delta  Kind = "delta"  // from an enclave to the core
)

// A Manifest says what an archive is and holds.
type Manifest struct {
	Format int  `json:"format"`
	Kind   Kind `json:"kind"`
	// Serial orders bundles: an enclave takes none below its own.
	Serial  uint64    `json:"serial,omitempty"`
	Created time.Time `json:"created"`
	// Enclave is the one that a bundle is for, or a delta from. A bundle without one is for any.
	Enclave string `json:"enclave,omitempty"`
	Dataset string `json:"dataset,omitempty"`
	// Ontology names the bundle's package, and Policy is the version of its Rego.
	Ontology wire.BundleOntology `json:"ontology,omitzero"`
	Policy   string              `json:"policy,omitempty"`
	Parts    []Part              `json:"parts"`
}

// A Part is one file of an archive.
type Part struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	Hash string `json:"hash"`
}

// Has reports whether the archive holds a part.
func (m *Manifest) Has(path string) bool {
	return slices.ContainsFunc(m.Parts, func(part Part) bool { return part.Path == path })
}

// A digest takes a part's content and gives its description.
type digest struct {
	hash hash.Hash
	size int64
}

func newDigest() *digest { return &digest{hash: sha256.New()} }

func (d *digest) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	return d.hash.Write(p)
}

func (d *digest) part(path string) Part {
	return Part{path, d.size, "sha256:" + hex.EncodeToString(d.hash.Sum(nil))}
}

// paths are those of an archive's parts so far, in lower case, since many file systems ignore it.
type paths struct{ files, folders map[string]bool }

func newPaths() paths { return paths{map[string]bool{}, map[string]bool{}} }

// admit refuses a path that is repeated, that could leave the folder on any system, or that cannot be
// unpacked beside the others.
func (seen paths) admit(path string) error {
	switch folded := strings.ToLower(path); {
	case !fs.ValidPath(path) || path == "." || strings.ContainsAny(path, `\:`) || strings.ContainsFunc(path, unicode.IsControl):
		return refuse("the path %.200q could leave the archive's folder", path)
	case len(path) > maxPathBytes || max(len(seen.files), len(seen.folders)) >= maxParts:
		return refuse("an archive holds at most %d files and as many folders, with paths of at most %d bytes", maxParts, maxPathBytes)
	case seen.files[folded] || folded == manifestPath:
		return refuse("the path %q occurs twice", path)
	default:
		return seen.place(folded)
	}
}

func (seen paths) place(path string) error {
	clashes := seen.folders[path]
	for i := range len(path) {
		if path[i] == '/' {
			clashes, seen.folders[path[:i]] = clashes || seen.files[path[:i]], true
		}
	}
	if clashes {
		return refuse("the path %q makes one name both a file and a folder", path)
	}
	seen.files[path] = true
	return nil
}

func refuse(format string, args ...any) error { return fault.New(fault.Untrusted, format, args...) }
