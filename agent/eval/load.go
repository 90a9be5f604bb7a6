package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/strictyaml"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// A casePackage is the ontology package that cases run on, with its sample data and what its suites declare.
type casePackage struct {
	paths []string
	*ontology.Package
	contracts *contracts.Set
	dataFiles []string

	actors   map[string]Actor
	services Services
	checks   []*checkCase
}

// Load reads the cases in a file, in a folder, or in the cases folder of an ontology package. Each
// runs on the nearest package above its file.
func Load(path string) ([]*Case, error) {
	files, err := caseFiles(path)
	if err != nil {
		return nil, err
	}
	var cases []*Case
	examples, names := map[string]*casePackage{}, map[string]bool{}
	for _, file := range files {
		pkg, err := packageAbove(file, examples)
		if err != nil {
			return nil, err
		}
		read, err := readCases(file)
		if err != nil {
			return nil, inFile(file, err)
		}
		for _, c := range read {
			if names[c.Name] {
				return nil, fmt.Errorf("%s: there is already a case named %q", file, c.Name)
			}
			c.pkg, names[c.Name] = pkg, true
		}
		cases = append(cases, read...)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no cases for an agent; `ontic check` runs those with steps", path)
	}
	return cases, nil
}

func caseFiles(path string) (files []string, _ error) {
	if isPackage(path) {
		path = filepath.Join(path, ontology.CasesFolder)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the package has no cases: they are YAML files in %s", path)
		}
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch extension := strings.ToLower(filepath.Ext(name)); {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && (extension == ".yaml" || extension == ".yml"):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

func isPackage(folder string) bool {
	entries, _ := os.ReadDir(folder) // what cannot be listed is no package
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return ontology.IsManifest(entry.Name()) })
}

func readCases(file string) (cases []*Case, _ error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if isSuite(text) {
		return nil, nil
	}
	var list []Case
	if err := strictyaml.Decode(string(text), &list); err != nil {
		return nil, err
	}
	for i, c := range list {
		if err := c.check(); err != nil {
			return nil, fmt.Errorf("case %d %q: %w", i+1, c.Name, err)
		}
		cases = append(cases, &c)
	}
	return cases, nil
}

func packageAbove(file string, known map[string]*casePackage) (*casePackage, error) {
	folder, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	for !isPackage(folder) {
		if folder == filepath.Dir(folder) {
			return nil, fmt.Errorf("%s is not inside an ontology package: no folder above it has an %s", file, ontology.ManifestFile)
		}
		folder = filepath.Dir(folder)
	}
	if known[folder] == nil {
		if known[folder], err = readPackage(folder); err != nil {
			return nil, err
		}
	}
	return known[folder], nil
}

func readPackage(folder string) (*casePackage, error) {
	pkg, err := ontology.Read(folder)
	if err != nil {
		return nil, err
	}
	return newCasePackage(pkg, []string{folder})
}

// newCasePackage adds to a package what is in the data and cases folders of the paths that it was read from.
func newCasePackage(pkg *ontology.Package, paths []string) (e *casePackage, err error) {
	e = &casePackage{paths: paths, Package: pkg, actors: map[string]Actor{}, services: Services{}}
	if e.contracts, err = contracts.Compile(pkg); err != nil {
		return nil, err
	}
	for _, folder := range subfolders(paths, ontology.DataFolder) {
		listing, err := rdfio.ListFolder(folder)
		if err != nil {
			return nil, err
		}
		e.dataFiles = append(e.dataFiles, listing.Files...)
	}
	for _, folder := range subfolders(paths, ontology.CasesFolder) {
		files, err := caseFiles(folder)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := e.addSuite(file); err != nil {
				return nil, inFile(file, err)
			}
		}
	}
	return e, nil
}

// subfolders returns those of a name that some paths have.
func subfolders(paths []string, name string) (folders []string) {
	for _, path := range paths {
		if info, err := os.Stat(filepath.Join(path, name)); err == nil && info.IsDir() {
			folders = append(folders, filepath.Join(path, name))
		}
	}
	return folders
}

// inFile puts a file's name before each line of an error.
func inFile(file string, err error) error {
	return errors.New(file + ": " + strings.ReplaceAll(err.Error(), "\nline ", "\n"+file+": line "))
}

// documents yields the sample data.
func (e *casePackage) documents(yield func(dataset.Document) bool) {
	for _, file := range e.dataFiles {
		read := func(add func(rdf.Quad) error) error {
			reader, err := rdfio.Open(file, rdfio.Options{Contexts: e.Contexts()})
			if err != nil {
				return err
			}
			defer reader.Close()
			return reader.Each(add)
		}
		if !yield(read) {
			return
		}
	}
}

// withPrefixes puts the package's prefixes in force, on the first line so that errors keep theirs.
func (e *casePackage) withPrefixes(sparql string) string {
	var prologue strings.Builder
	for name, namespace := range e.Prefixes().All() {
		fmt.Fprintf(&prologue, "PREFIX %s: <%s> ", name, namespace)
	}
	return prologue.String() + sparql
}
