package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/mapping"
)

const (
	defaultInterval = 5 * time.Second
	defaultTimeout  = 5 * time.Minute
)

// A Location is the operator's word on where a source is. A package can reach nothing else.
type Location struct {
	// URL is a database's, or the path or file: URL of a file or a folder. URLEnv names the environment
	// variable that has it, which a URL with a password must come from.
	URL    string `yaml:"url"`
	URLEnv string `yaml:"urlEnv"`
	// Every is the least pause between two readings of the source.
	Every time.Duration `yaml:"every"`
	// Timeout is the longest wait for the next row of a reading.
	Timeout time.Duration `yaml:"timeout"`
	// Poll keeps the server from following PostgreSQL's log, for which it would make a publication.
	Poll bool `yaml:"poll"`
	// Write lets actions run their contracts' transactions on the database.
	Write bool `yaml:"write"`
	// Datasets, unless it is left out, lists the only ones that may use the source.
	Datasets []string `yaml:"datasets"`
	// Folder is where relative paths begin.
	Folder string `yaml:"-"`
}

// Check reports what is wrong with the location, without reaching for it.
func (l Location) Check() error {
	switch {
	case (l.URL == "") == (l.URLEnv == ""):
		return errors.New("give either url or urlEnv")
	case l.Every < 0 || l.Timeout < 0:
		return errors.New("every and timeout cannot be negative")
	case l.Datasets != nil && len(l.Datasets) == 0:
		return errors.New("datasets is empty: list some, or leave it out to allow all")
	case l.URL == "":
		return nil
	}
	path, _, err := l.resolve()
	if l.Write && path != "" {
		return fmt.Errorf("write: %w", errNotWritable)
	}
	return err
}

func (l Location) allows(dataset string) bool {
	return l.Datasets == nil || slices.Contains(l.Datasets, dataset)
}

// resolve returns the path of a file or a folder, or else the address of a database.
func (l Location) resolve() (path string, address database.Address, err error) {
	url := cmp.Or(l.URL, strings.TrimSpace(os.Getenv(l.URLEnv)))
	if url == "" {
		return "", address, fmt.Errorf("the environment variable %s is not set", l.URLEnv)
	}
	if path, isFile := rdfio.FilePath(url); isFile {
		return path, address, nil
	}
	if scheme, _, found := strings.Cut(url, ":"); !found || strings.EqualFold(scheme, "file") || len(scheme) == 1 {
		return l.within(strings.TrimPrefix(url, "file:")), address, nil
	}
	if address, err = database.Parse(url); address.Path != "" {
		address.Path = l.within(address.Path)
	}
	return "", address, err
}

func (l Location) within(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.Folder, path)
}

// open returns the source as it is now.
func (l Location) open(ctx context.Context) (*mapping.Snapshot, error) {
	path, address, err := l.resolve()
	if err != nil {
		return nil, err
	}
	if path == "" {
		snapshot, err := address.Snapshot(ctx)
		return &mapping.Snapshot{Database: snapshot}, err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil: // A file that is being replaced, or a disk that is not mounted yet, comes back.
		return nil, fault.New(fault.Unavailable, "%w", err)
	case info.IsDir():
		return mapping.FromFolder(path), nil
	default:
		return mapping.FromFile(path), nil
	}
}
