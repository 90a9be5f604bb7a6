package rdfio

import (
	"cmp"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// Open opens a file in the format that its name tells. Close the reader.
func Open(path string, options Options) (*Reader, error) { return OpenAs(path, "", options) }

// OpenAs opens a file in a format, or if that is empty in the one that its name tells. It
// decompresses .gz, .bz2 and .zst. The name defaults to the path and the base to the file's URL.
func OpenAs(path string, format Format, options Options) (_ *Reader, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = file.Close() // only read
		}
	}()
	if format == "" {
		if format, err = FormatOfFile(path); err != nil {
			return nil, err
		}
	}
	location, err := FileURL(path)
	if err != nil {
		return nil, err
	}
	content, err := Decompress(path, file)
	if err != nil {
		return nil, err
	}
	options.Name, options.Base = cmp.Or(options.Name, path), cmp.Or(options.Base, location)
	reader := NewReader(content, format, options)
	reader.closers = []io.Closer{content, file}
	return reader, nil
}

// ReadFile returns the quads of a file that Open can open, repeats included.
func ReadFile(path string, options Options) ([]rdf.Quad, error) {
	reader, err := Open(path, options)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.All()
}

// FileURL returns the file: URL of a path.
func FileURL(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	return location.String(), nil
}

// FilePath is the inverse of [FileURL]. It reports false unless iri names a file on this machine.
func FilePath(iri string) (path string, local bool) {
	location, err := url.Parse(iri)
	if err != nil || location.Scheme != "file" || location.Host != "" || strings.HasPrefix(location.Path, "//") {
		return "", false
	}
	if onDrive := strings.TrimPrefix(location.Path, "/"); filepath.VolumeName(onDrive) != "" {
		return filepath.FromSlash(onDrive), true
	}
	return filepath.FromSlash(location.Path), true
}

// extensionOf returns the extension under any compression, in lower case.
func extensionOf(name string) string {
	return strings.ToLower(filepath.Ext(name[:len(name)-len(compressionOf(name))]))
}
