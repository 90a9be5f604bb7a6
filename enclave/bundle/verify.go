package bundle

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"aead.dev/minisign"

	"github.com/onticdb/ontic/internal/strictjson"
)

// Verified is an archive whose signature and parts have been checked.
type Verified struct {
	Manifest
	// Key is the ID of the key that signed it.
	Key string `json:"key"`
	// Digest is the hash of the manifest, and so identifies all the content.
	Digest string `json:"digest"`

	signer PublicKey
}

// SignedBy compares the whole key, since anyone can give a key of their own another's ID.
func (v *Verified) SignedBy(key PublicKey) bool { return v.signer.Equal(key) }

// ReadSignature returns the signature that lies beside an archive.
func ReadSignature(path string) ([]byte, error) { return readText(path + SignatureSuffix) }

// Verify checks the archive at a path. One that is not exactly what a trusted key signed, or that
// breaks the format's rules, gives an error with the code UNTRUSTED.
func Verify(path string, trusted []PublicKey) (*Verified, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	signature, err := ReadSignature(path)
	if err != nil {
		return nil, err
	}
	return verify(file, signature, trusted)
}

// signers returns the trusted keys that have the ID which a signature names. Two can share one.
func signers(signature []byte, trusted []PublicKey) ([]PublicKey, error) {
	var parsed minisign.Signature
	if parsed.UnmarshalText(signature) != nil {
		return nil, refuse("the signature is not in minisign's format")
	}
	if parsed.Algorithm != minisign.HashEdDSA {
		return nil, refuse("the signature is in minisign's legacy format, which cannot be checked in a stream: sign without -l")
	}
	named := slices.DeleteFunc(slices.Clone(trusted), func(key PublicKey) bool { return key.ID() != parsed.KeyID })
	if len(named) == 0 {
		return nil, refuse("the signature is by key %s, which is not trusted", KeyID(parsed.KeyID))
	}
	return named, nil
}

// verify reads an archive once. It keeps nothing but hashes until the signature has been checked.
func verify(archive io.Reader, signature []byte, trusted []PublicKey) (*Verified, error) {
	keys, err := signers(signature, trusted)
	if err != nil {
		return nil, err
	}
	source := &stickyReader{reader: archive}
	signed := minisign.NewReader(bufio.NewReaderSize(source, bufferBytes))
	v, illFormed := readParts(signed, func(_ string, content io.Reader) error {
		_, err := io.Copy(io.Discard, content)
		return err
	})
	if _, err := io.Copy(io.Discard, signed); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(keys, func(key PublicKey) bool { return signed.Verify(key, signature) })
	if i < 0 {
		return nil, refuse("the signature does not match: the file or its signature changed after key %s signed it", KeyID(keys[0].ID()))
	}
	if illFormed != nil {
		return nil, refuse("the signature is good, but this is not a valid bundle or delta: %w", illFormed)
	}
	v.Key, v.signer = KeyID(keys[i].ID()), keys[i]
	return v, nil
}

// A stickyReader repeats its first error, so that a failure to read is not taken for a bad archive.
type stickyReader struct {
	reader io.Reader
	err    error
}

func (r *stickyReader) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.reader.Read(p)
	}
	return n, r.err
}

// readParts gives each part to a function that reads it to the end, and checks it against the manifest.
func readParts(archive io.Reader, take func(path string, content io.Reader) error) (*Verified, error) {
	var parts []Part
	entries, seen := tar.NewReader(archive), newPaths()
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("it has no manifest")
		} else if err != nil {
			return nil, err
		}
		if !isPlain(header) {
			return nil, fmt.Errorf("%.200q is not a plain file", header.Name)
		}
		if header.Name == manifestPath {
			return readManifest(entries, parts)
		}
		if err := seen.admit(header.Name); err != nil {
			return nil, err
		}
		d := newDigest()
		if err := take(header.Name, io.TeeReader(entries, d)); err != nil {
			return nil, err
		}
		parts = append(parts, d.part(header.Name))
	}
}

// isPlain excludes links, and sparse files, which can be far larger than the archive.
func isPlain(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if key != "path" && key != "size" {
			return false
		}
	}
	return header.Typeflag == tar.TypeReg
}

func readManifest(entries *tar.Reader, parts []Part) (*Verified, error) {
	var v Verified
	d := newDigest()
	text, err := io.ReadAll(io.TeeReader(io.LimitReader(entries, maxManifestBytes), d))
	if err != nil {
		return nil, err
	}
	// The format comes first in a manifest, and another format explains keys that this one lacks.
	switch err := strictjson.Decode(text, &v.Manifest); {
	case (v.Format < 1 || v.Format > format) && (err == nil || v.Format != 0):
		return nil, fmt.Errorf("its format is %d, and this program reads up to format %d", v.Format, format)
	case err != nil:
		return nil, fmt.Errorf("its manifest: %w", err)
	}
	if !slices.Equal(v.Parts, parts) {
		return nil, errors.New("its parts do not match the hashes in its manifest")
	}
	if _, err := entries.Next(); !errors.Is(err, io.EOF) {
		return nil, errors.New("something follows its manifest")
	}
	v.Digest = d.part(manifestPath).Hash
	return &v, nil
}
