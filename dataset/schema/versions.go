package schema

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/wire"
)

// The keys of the records.
const (
	installedKey   = "ontology"    // a copy of the latest version
	versionKeys    = "version/"    // by number
	packageKeys    = "package/"    // by hash, in the package's own encoding
	migrationKeys  = "migration/"  // by version: the properties that got new values with it
	retirementsKey = "retirements" // those of the installed version
)

func versionKey(number int) string { return fmt.Sprintf("%s%010d", versionKeys, number) }

// Versions returns every version, oldest first.
func Versions(stored raftstore.Records) ([]wire.OntologyVersion, error) {
	return records.Scan[wire.OntologyVersion](stored, versionKeys)
}

// Version returns the version with a number, of which 0 means the installed one, or nil.
func Version(stored raftstore.Records, number int) (version *wire.OntologyVersion, err error) {
	key := installedKey
	if number != 0 {
		key = versionKey(number)
	}
	_, err = records.Get(stored, key, &version)
	return version, err
}

// Package returns the package of a version.
func Package(stored raftstore.Records, version wire.OntologyVersion) (*ontology.Package, error) {
	data, err := stored.Get(packageKeys + version.Hash)
	if err != nil {
		return nil, err
	}
	return ontology.Unmarshal(data)
}

func compileStored(stored raftstore.Records, number int) (*Schema, error) {
	version, err := Version(stored, number)
	if version == nil {
		return nil, cmp.Or(err, error(fault.New(fault.NotFound, "there is no ontology version %d", number)))
	}
	pkg, err := Package(stored, *version)
	if err != nil {
		return nil, err
	}
	s, err := compile(pkg, policy.CompileStored)
	if err != nil {
		return nil, err
	}
	s.Version = *version
	return s, nil
}

// maxEarlier bounds the memory that reads of the past keep.
const maxEarlier = 32

// A Cache keeps the compiled versions of one dataset. It is safe for concurrent use.
type Cache struct {
	installed atomic.Pointer[Schema]

	mu      sync.Mutex
	earlier []*Schema // the last used comes last
}

// Installed returns the ontology that some records name, or nil.
func (c *Cache) Installed(stored raftstore.Records) (*Schema, error) {
	record, err := stored.Get(installedKey)
	if err != nil || record == nil {
		return nil, err
	}
	if s := c.installed.Load(); s != nil && bytes.Equal(s.record, record) {
		return s, nil
	}
	s, err := compileStored(stored, 0)
	if err != nil {
		return nil, err
	}
	if err := s.loadRetirements(stored); err != nil {
		return nil, err
	}
	s.record = record
	c.installed.Store(s)
	return s, nil
}

// Earlier returns a version that has been replaced, and so can no longer be lost with its batch.
func (c *Cache) Earlier(stored raftstore.Records, number int) (s *Schema, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.earlier, func(s *Schema) bool { return s.Version.Number == number }); i >= 0 {
		s = c.earlier[i]
		c.earlier = slices.Delete(c.earlier, i, i+1)
	} else if s, err = compileStored(stored, number); err != nil {
		return nil, err
	}
	c.earlier = append(c.earlier[max(0, len(c.earlier)+1-maxEarlier):], s)
	return s, nil
}

// At returns the ontology that was installed at the time of a commit, or nil.
func (c *Cache) At(stored raftstore.Records, at time.Time) (*Schema, error) {
	installed, err := c.Installed(stored)
	if installed == nil || !installed.Version.Time.After(at) {
		return installed, err
	}
	for number := installed.Version.Number - 1; number > 0; number-- {
		version, err := Version(stored, number)
		if err != nil {
			return nil, err
		}
		if !version.Time.After(at) {
			return c.Earlier(stored, number)
		}
	}
	return nil, nil
}
