package mapping

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/jsonfile"
	"github.com/onticdb/ontic/sources/table"
)

// A Snapshot is a [Source] over a database, some files or both. It serves one run: the database is read in
// one transaction, and each file through one handle. Close it afterwards.
type Snapshot struct {
	// Database is where tables and queries are read, or nil. Close closes it.
	Database *database.Snapshot

	openFile func(*LogicalSource) (*os.File, error)
	files    map[fileName]openedFile
}

type fileName struct {
	path               string
	inWorkingDirectory bool
}

type openedFile struct {
	*os.File
	info fs.FileInfo
}

// FromFolder reads files under a folder. No name or symbolic link leads out of it.
func FromFolder(folder string) *Snapshot {
	return &Snapshot{openFile: func(source *LogicalSource) (*os.File, error) {
		name := filepath.FromSlash(source.File)
		if !filepath.IsLocal(name) {
			return nil, fault.New(fault.Forbidden, "%q is not within the source's folder; give a name relative to it", source.File)
		}
		return os.OpenInRoot(folder, name)
	}}
}

// FromFile reads one file, by whatever name the mapping has for it. The mapping may have only one.
func FromFile(path string) *Snapshot {
	var name string
	return &Snapshot{openFile: func(source *LogicalSource) (*os.File, error) {
		if name != "" {
			return nil, fault.New(fault.InvalidArguments,
				"the mapping reads both %s and %s, but the source is one file; make it their folder", name, source.File)
		}
		name = source.File
		return os.Open(path)
	}}
}

// RelativeTo reads any file, finding relative names from the mapping's folder. It is for the user's own mappings.
func RelativeTo(folder string) *Snapshot {
	return &Snapshot{openFile: func(source *LogicalSource) (*os.File, error) {
		path, local := rdfio.FilePath(source.File)
		switch {
		case local:
		case strings.Contains(source.File, "://"):
			return nil, fault.New(fault.InvalidArguments, "the source is a URL, and none is fetched; download it, and name the file")
		case filepath.IsAbs(source.File) || source.InWorkingDirectory:
			path = source.File
		default:
			path = filepath.Join(folder, source.File)
		}
		return os.Open(path)
	}}
}

// Open implements [Source].
func (s *Snapshot) Open(ctx context.Context, source *LogicalSource) (table.Rows, error) {
	if source.Format == SQL {
		if s.Database == nil {
			return nil, fault.New(fault.InvalidArguments, "%s needs a database, and none is named", source)
		}
		return s.Database.Open(ctx, source.Relation, source.Columns)
	}
	file, err := s.file(source)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(file.Name())
	if source.Format == JSON {
		options := jsonfile.Options{Iterator: source.Iterator, Earlier: source.Earlier}
		return jsonfile.Open(file.File, name, source.Columns, options)
	}
	return table.Open(file.File, name, source.Columns, source.Options)
}

func (s *Snapshot) file(source *LogicalSource) (openedFile, error) {
	name := fileName{source.File, source.InWorkingDirectory}
	if file, ok := s.files[name]; ok {
		return file, nil
	}
	if s.openFile == nil {
		return openedFile{}, fault.New(fault.InvalidArguments, "the mapping reads the file %s, but the source is a database", source.File)
	}
	file, err := s.openFile(source)
	if errors.Is(err, fs.ErrNotExist) {
		return openedFile{}, fault.New(fault.NotFound, "%w", err)
	}
	if err != nil {
		return openedFile{}, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fault.New(fault.InvalidArguments, "%s is not a file", source.File)
	}
	if err != nil {
		return openedFile{}, errors.Join(err, file.Close())
	}
	if s.files == nil {
		s.files = map[fileName]openedFile{}
	}
	s.files[name] = openedFile{file, info}
	return s.files[name], nil
}

// Verify fails if a file was written to while it was open, since its rows may then be of no one version.
// A run calls it at its end.
func (s *Snapshot) Verify() error {
	for name, file := range s.files {
		now, err := file.Stat()
		if err != nil {
			return err
		}
		if now.Size() != file.info.Size() || !now.ModTime().Equal(file.info.ModTime()) {
			return fault.New(fault.Unavailable, "%s changed while it was being read; try again", name.path)
		}
	}
	return nil
}

// Close releases the files and the database.
func (s *Snapshot) Close() error {
	var err error
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	if s.Database != nil {
		err = errors.Join(err, s.Database.Close())
	}
	return err
}
