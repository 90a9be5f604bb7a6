package rdfio

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Listing accounts for everything under some paths.
type Listing struct {
	// Files are those to read as RDF.
	Files []string
	// PassedOver are the others. Whoever reads the files should name these to the user.
	PassedOver []PassedOver
}

// PassedOver is a file or a folder that is not read.
type PassedOver struct{ Path, Reason string }

// String returns a sentence for the user.
func (p PassedOver) String() string { return p.Path + " is passed over: " + p.Reason }

// List replaces each folder among paths by the RDF files under it, and fails if it has none.
func List(paths []string) (Listing, error) {
	var all Listing
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			all.Files = append(all.Files, path) // opening it reports any error
			continue
		}
		found, err := ListFolder(path)
		if err != nil {
			return Listing{}, err
		}
		all.Files, all.PassedOver = append(all.Files, found.Files...), append(all.PassedOver, found.PassedOver...)
		if len(found.Files) == 0 {
			return all, fmt.Errorf("%s: the folder holds no RDF files", path)
		}
	}
	all.PassedOver = slices.DeleteFunc(all.PassedOver, func(p PassedOver) bool {
		return slices.ContainsFunc(paths, func(named string) bool { return filepath.Clean(named) == p.Path })
	})
	return all, nil
}

// ListFiles returns the Files of [List].
func ListFiles(paths []string) ([]string, error) {
	listing, err := List(paths)
	return listing.Files, err
}

// ListFolder lists what is under a folder, in lexical order.
func ListFolder(folder string) (Listing, error) {
	var listing Listing
	files := os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		reason, err := ReasonToPassOver(files, name)
		path := filepath.Join(folder, filepath.FromSlash(name))
		switch {
		case err != nil:
			return err
		case reason != "":
			listing.PassedOver = append(listing.PassedOver, PassedOver{path, reason})
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			listing.Files = append(listing.Files, path)
		}
		return nil
	})
	if err != nil {
		return Listing{}, fmt.Errorf("%s: %w", folder, err)
	}
	return listing, nil
}

// ReasonToPassOver says why something found in a folder is not read as RDF. It returns "" for a file
// to read and for a folder to enter. A .json or .xml file is judged by its content, and one that is
// meant as RDF is to be read even if it is broken, so that its errors are reported.
func ReasonToPassOver(files fs.FS, name string) (string, error) {
	if strings.HasPrefix(filepath.Base(name), ".") {
		return "its name is hidden", nil
	}
	info, err := fs.Stat(files, name)
	if err == nil && info.IsDir() {
		if link, err := fs.Lstat(files, name); err != nil || link.IsDir() {
			return "", err
		}
		return "it is a link to a folder, which is read only if it is named", nil
	}
	format, unknown := FormatOfFile(name)
	switch {
	case unknown != nil:
		return "its name is not that of an RDF file", nil
	case IsRDFName(name):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "it is not a regular file", nil
	}
	if meant, err := isMeantAs(format, files, name); err != nil || meant {
		return "", err
	}
	if format == JSONLD {
		return "it is not JSON-LD", nil
	}
	return "it is not RDF/XML", nil
}

// IsRDFName reports whether a file's name alone says that it is RDF, as .json and .xml do not.
func IsRDFName(name string) bool {
	_, err := FormatOfFile(name)
	return err == nil && extensionOf(name) != ".json" && extensionOf(name) != ".xml"
}
