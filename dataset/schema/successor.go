package schema

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/wire"
)

// ErrOvertaken says that another version was installed while a successor was being prepared.
var ErrOvertaken = errors.New("the installed ontology has changed")

// A Successor is a package that is to follow the installed one, with all the work done that needs no
// data and so no turn of the writer.
type Successor struct {
	Package *ontology.Package
	Diff    *ontology.Diff
	// Previous is the version that it follows, or nil.
	Previous *Schema

	compiled *Schema
	encoded  []byte
}

// Prepare checks and compiles what becomes of the installed ontology when a package is applied.
// removePolicy allows that to have no policy although the installed one has.
func (c *Cache) Prepare(stored raftstore.Records, given *ontology.Package, removePolicy bool) (next *Successor, err error) {
	next = new(Successor)
	var installed *ontology.Package
	if next.Previous, err = c.Installed(stored); next.Previous != nil {
		installed, err = Package(stored, next.Previous.Version)
	}
	if err != nil {
		return nil, err
	}
	whole, err := complete(given, installed, removePolicy)
	if err != nil {
		return nil, err
	}
	if next.encoded, err = whole.MarshalBinary(); err != nil {
		return nil, err
	}
	// What is installed is what a restart will read, so a package that does not read back is refused.
	if next.Package, err = ontology.Unmarshal(next.encoded); err != nil {
		return nil, err
	}
	if next.compiled, err = compile(next.Package, policy.Compile); err != nil {
		return nil, err
	}
	next.Diff = ontology.Compare(installed, next.Package)
	next.compiled.idleAxioms = shapes.IdleAxioms(next.compiled.Model.Axioms, next.compiled.Model.Options)
	next.compiled.retire(next.Previous)
	return next, cmp.Or(next.compiled.Model.CheckComplete(), next.compiled.Contracts.CheckEnforceable())
}

// complete returns the whole package that is to follow the installed one, which may be nil.
func complete(given, installed *ontology.Package, removePolicy bool) (*ontology.Package, error) {
	switch {
	case installed == nil:
		return given.Whole(), nil
	case given.IsPlain() && removePolicy:
		return installed.WithShapes(given).WithoutPolicy(), nil
	case given.IsPlain():
		return installed.WithShapes(given), nil
	case installed.HasPolicy() && !given.HasPolicy() && !removePolicy:
		return nil, fault.New(fault.Precondition("policy"), "the ontology was refused, as it has no policy and the installed one has: "+
			"every token in scope would read all the data; add the Rego files, or ask for that with --remove-policy")
	default:
		return given, nil
	}
}

// Install records the successor as the next version, in a transaction that will be a commit. It returns
// the schema to go by from there on, which is the installed one if the package is the same.
func (next *Successor) Install(tx *writer.Tx, installed *Schema, commit wire.Commit) (*Schema, error) {
	var last, expected wire.OntologyVersion
	if installed != nil {
		last = installed.Version
	}
	if next.Previous != nil {
		expected = next.Previous.Version
	}
	if last.Commit != expected.Commit {
		return nil, ErrOvertaken
	}
	manifest, hash := next.Package.Manifest, next.Package.Hash()
	if hash == last.Hash {
		return installed, nil
	}
	s := *next.compiled
	s.Version = wire.OntologyVersion{
		Number: last.Number + 1, Name: manifest.Name, Version: manifest.Version, Hash: hash,
		Commit: commit.ID, Time: commit.Time, Actor: commit.Actor,
	}
	var err error
	if s.record, err = json.Marshal(s.Version); err != nil {
		return nil, err
	}
	tx.Changed = true
	tx.Put(packageKeys+hash, next.encoded)
	tx.Put(versionKey(s.Version.Number), s.record)
	tx.Put(installedKey, s.record)
	return &s, tx.PutJSON(retirementsKey, s.retirements)
}

// Remember saves the next write from compiling a schema that has just been installed. If that
// transaction is lost, the records will not match and the schema will not be used.
func (c *Cache) Remember(s *Schema) { c.installed.Store(s) }
