package rdfio

import (
	"bufio"
	"cmp"
	"compress/bzip2"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/onticdb/ontic/rdf"
)

// maxZstdWindow is what the zstd tool accepts by default, and bounds a decoder's memory.
const maxZstdWindow = 128 << 20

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

// compressionOf returns the extension that marks a name as compressed, in lower case, or "".
func compressionOf(name string) string {
	switch extension := strings.ToLower(filepath.Ext(name)); extension {
	case ".gz", ".bz2", ".zst":
		return extension
	default:
		return ""
	}
}

// Decompress undoes the compression that a file's name tells, if any. Closing the result does not
// close source.
func Decompress(name string, source io.Reader) (io.ReadCloser, error) {
	switch compressionOf(name) {
	case ".gz":
		content, err := gzip.NewReader(bufio.NewReaderSize(source, 64<<10))
		if err != nil {
			return nil, fmt.Errorf("%s is not a gzip file: %w", name, err)
		}
		return content, nil
	case ".bz2":
		return io.NopCloser(bzip2.NewReader(source)), nil
	case ".zst":
		content, err := zstd.NewReader(source, zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return content.IOReadCloser(), nil
	default:
		return io.NopCloser(source), nil
	}
}

// ListFiles replaces each folder among paths by the RDF files under it, in lexical order. In a
// folder it passes over hidden names, and .json and .xml files, which are seldom RDF.
func ListFiles(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path) // opening it reports any error
			continue
		}
		found, err := listFolder(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: the folder holds no RDF files", path)
		}
		files = append(files, found...)
	}
	return files, nil
}

func listFolder(folder string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && IsRDFName(entry.Name()) {
			files = append(files, filepath.Join(folder, filepath.FromSlash(path)))
		}
		return nil
	})
	return files, err
}

// IsRDFName reports whether a file in a folder is taken for RDF. Those named .json or .xml seldom are.
func IsRDFName(name string) bool {
	_, err := FormatOfFile(name)
	return err == nil && extensionOf(name) != ".json" && extensionOf(name) != ".xml"
}

// extensionOf returns the extension under any compression, in lower case.
func extensionOf(name string) string {
	return strings.ToLower(filepath.Ext(name[:len(name)-len(compressionOf(name))]))
}
