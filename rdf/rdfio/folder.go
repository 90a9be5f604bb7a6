package rdfio

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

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
