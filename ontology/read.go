package ontology

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/imports"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// Read reads package folders and plain RDF files as one package. At most one may have a manifest.
func Read(paths ...string) (*Package, error) { return ReadWith(nil, paths...) }

// ReadWith is [Read] with more JSON-LD contexts for its files, which the package does not keep.
func ReadWith(contexts rdfio.Contexts, paths ...string) (*Package, error) {
	r := newReader()
	r.lent = contexts
	for _, path := range paths {
		if err := r.addPath(path); err != nil {
			return nil, err
		}
	}
	return r.finish()
}

// ReadFS reads the package at the root of a file system, and nothing outside it.
func ReadFS(files fs.FS) (*Package, error) {
	r := newReader()
	if err := r.addFolder(folder{files: files}); err != nil {
		return nil, err
	}
	return r.finish()
}

// folder is a package folder.
type folder struct {
	files fs.FS
	path  string // on disk, or empty
}

// display returns a file's name for messages.
func (f folder) display(name string) string { return filepath.Join(f.path, filepath.FromSlash(name)) }

// baseOf returns the base IRI of a file in a package folder. It is not the file's URL, so that
// moving the folder does not change the package.
func baseOf(name string) string { return "package:" + (&url.URL{Path: "/" + name}).EscapedPath() }

// document is one RDF file.
type document struct {
	name     string // in messages
	base     string
	quads    []rdf.Quad
	prefixes *rdf.Prefixes
}

type reader struct {
	manifest     Manifest
	manifestName string
	sources      []*document
	importable   []*document
	files        map[string]string
	contexts     map[string]string // those that the package keeps, by URL
	lent         rdfio.Contexts
	seen         map[string]bool // the URLs of the files read from disk
	plainFiles   []string        // the sources that are in no package folder
	passedOver   []rdfio.PassedOver
	finder       imports.Finder
	documents    int
	bytes        int
}

func newReader() *reader {
	return &reader{manifest: Manifest{Mode: Enforce}, files: map[string]string{}, contexts: map[string]string{}, seen: map[string]bool{}}
}

func (r *reader) addPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case info.IsDir():
		return r.addFolder(folder{os.DirFS(path), path})
	case roleOf(filepath.Base(path)) == manifestRole:
		return fmt.Errorf("%s is a manifest: name its folder, %s", path, filepath.Dir(path))
	default:
		return r.addPlainFile(path)
	}
}

func (r *reader) addPlainFile(path string) error {
	r.plainFiles = append(r.plainFiles, path)
	return r.addFile(path, &r.sources)
}

// isNew reports whether a file on disk has not been read yet, and marks it as read.
func (r *reader) isNew(path string) bool {
	location, err := rdfio.FileURL(path)
	if err != nil {
		return true
	}
	seen := r.seen[location]
	r.seen[location] = true
	return !seen
}

// addFile reads a file that is in no package folder. Its base IRI is its own URL.
func (r *reader) addFile(path string, list *[]*document) (err error) {
	if !r.isNew(path) {
		return nil
	}
	options := r.nextOptions(path)
	if options.Base, err = rdfio.FileURL(path); err != nil {
		return err
	}
	options.LocalContexts = true
	parser, err := rdfio.Open(path, options)
	if err != nil {
		return err
	}
	defer parser.Close()
	return r.parse(parser, options, list)
}

func (r *reader) nextOptions(name string) rdfio.Options {
	r.documents++
	return rdfio.Options{Name: name, BlankScope: "d" + strconv.Itoa(r.documents), MaxBytes: MaxBytes, Contexts: r.lent.Or(rdfio.ContextsOf(r.contexts))}
}

func (r *reader) parse(parser *rdfio.Reader, options rdfio.Options, list *[]*document) error {
	d := &document{name: options.Name, base: options.Base, prefixes: parser.Prefixes()}
	*list = append(*list, d)
	return parser.Each(func(q rdf.Quad) error {
		d.quads = append(d.quads, q)
		return r.count(len(q.S.Key()) + len(q.P.Key()) + len(q.O.Key()))
	})
}

func (r *reader) count(bytes int) error {
	if r.bytes += bytes; r.bytes > MaxBytes {
		return errTooLarge
	}
	return nil
}

func (r *reader) addFolder(f folder) error {
	var listed []string
	contextFiles, err := r.addContexts(f)
	if err != nil {
		return err
	}
	err = fs.WalkDir(f.files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", f.display(name), err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden {
			r.passOver(f.display(name), "its name is hidden")
		}
		switch skipped := hidden || name == DataFolder; {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() && isMiscased(name):
			return fault.New(fault.InvalidArguments, "%s: a package's folder of that name must be in lower case, %s", f.display(name), strings.ToLower(name))
		case skipped || entry.IsDir() || slices.Contains(contextFiles, name):
			return nil
		case roleOf(name) == manifestRole:
			listed, err = r.addManifest(f, name)
			return err
		default:
			return r.addMember(f, name)
		}
	})
	if err != nil {
		return err
	}
	return r.addImportable(f, listed)
}

func (r *reader) passOver(path, reason string) {
	r.passedOver = append(r.passedOver, rdfio.PassedOver{Path: path, Reason: reason})
}

func (r *reader) addMember(f folder, name string) error {
	if info, err := fs.Stat(f.files, name); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a link to a folder, which a package cannot hold: list it under imports in %s", f.display(name), ManifestFile)
	}
	switch role := roleOf(name); {
	case role == ignored:
		return nil
	case role == definitions:
		return r.addDocument(f, name, &r.sources)
	case role == importable:
		return r.addDocument(f, name, &r.importable)
	case f.path != "" && !r.isNew(f.display(name)):
		return nil
	}
	if _, taken := r.files[name]; taken {
		return fmt.Errorf("%s: another of the folders also has %s", f.display(name), name)
	}
	text, err := r.readText(f, name)
	r.files[name] = text
	if err == nil && sourceOf(name) != "" {
		return checkIsMapping(f.display(name), baseOf(name), text)
	}
	return err
}

func (r *reader) addDocument(f folder, name string, list *[]*document) error {
	reason, err := rdfio.ReasonToPassOver(f.files, name)
	if err != nil {
		return fmt.Errorf("%s: %w", f.display(name), err)
	}
	if reason != "" {
		r.passOver(f.display(name), reason)
		return nil
	}
	if f.path != "" && !r.isNew(f.display(name)) {
		return nil
	}
	format, err := rdfio.FormatOfFile(name)
	if err != nil {
		return err
	}
	file, err := f.files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := rdfio.Decompress(name, file)
	if err != nil {
		return fmt.Errorf("%s: %w", f.display(name), err)
	}
	defer content.Close()
	options := r.nextOptions(f.display(name))
	options.Base = baseOf(name)
	return r.parse(rdfio.NewReader(content, format, options), options, list)
}

// readText drops a byte order mark and ends lines with LF, so that the hash is the same in every
// checkout. Rego's comments end only at LF, so one before a lone CR would swallow the rules after it.
func (r *reader) readText(f folder, name string) (string, error) {
	file, err := f.files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err == nil {
		err = r.count(len(content))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.display(name), err)
	}
	if !utf8.Valid(content) || !utf8.ValidString(name) {
		return "", fault.New(fault.InvalidArguments, "%s is not UTF-8 text", f.display(name))
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(content), "\uFEFF")), nil
}

func (r *reader) addManifest(f folder, name string) (listed []string, err error) {
	if r.manifestName != "" {
		return nil, fault.New(fault.InvalidArguments, "a package has one manifest, but there are %s and %s", r.manifestName, f.display(name))
	}
	document, err := r.readManifest(f, name)
	r.manifest, r.manifestName = document.Manifest, f.display(name)
	return document.Imports, err
}

func (r *reader) readManifest(f folder, name string) (document manifestDocument, _ error) {
	text, err := r.readText(f, name)
	if err != nil {
		return document, err
	}
	if document, err = parseManifest(text); err != nil {
		return document, fault.New(fault.InvalidArguments, "%s: %w", f.display(name), err)
	}
	return document, nil
}

func (r *reader) finish() (*Package, error) {
	if len(r.sources) == 0 {
		return nil, fault.New(fault.InvalidArguments, "the package has no RDF file of shapes or vocabulary outside %s/ and %s/", DataFolder, importsFolder)
	}
	quads, err := r.withImports()
	if err != nil {
		return nil, err
	}
	prefixes := new(rdf.Prefixes)
	for _, d := range r.sources {
		prefixes.Merge(d.prefixes)
	}
	for _, d := range r.importable {
		r.passOver(d.name, "nothing imports it")
	}
	p := newPackage(r.manifest, relabel(quads), prefixes, r.files, r.contexts)
	for _, file := range r.passedOver {
		p.passedOver = append(p.passedOver, file.String())
	}
	p.plain = r.manifestName == "" && len(r.files) == 0
	return p, nil
}
