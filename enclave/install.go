package enclave

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
)

// An installation is the record of the installed bundle.
type installation struct {
	Bundle
	// Source is that of the last bundle that had data.
	Source snapshotSource `json:"source"`
	// ReadAs is whose view the data is, if a bundle has said, which Briefed tells.
	Briefed bool          `json:"briefed,omitempty"`
	ReadAs  *policy.Actor `json:"readAs,omitempty"`
	// WithdrawnBy is the serial of the last bundle that narrowed that view.
	WithdrawnBy uint64 `json:"withdrawnBy,omitempty"`
	// ReplacedThrough is the number of the last commit whose direct write a snapshot has replaced.
	ReplacedThrough uint64 `json:"replacedThrough,omitempty"`
}

func errNoBundle(enclave string) error {
	return fault.New(fault.NotFound, "enclave %s has no bundle yet: use 'ontic enclave install'", enclave)
}

func (in *installation) checkSame(v *bundle.Verified) error {
	if v.Digest != in.Digest {
		return fault.New(fault.Untrusted, "the bundle is not the one that was installed as %d", in.Serial)
	}
	return nil
}

// checkSuccessor refuses a bundle that would take the enclave back. The receiver may be nil.
func (in *installation) checkSuccessor(v *bundle.Verified) error {
	if in != nil && v.Serial <= in.Serial && v.Digest != in.Digest {
		return fault.New(fault.StaleVersion, "bundle %d is not newer than the installed one, %d", v.Serial, in.Serial)
	}
	return nil
}

// Install verifies a bundle and makes it the enclave's. Its ontology, its data and the fates of local
// actions take effect in one commit.
func (s *Service) Install(ctx context.Context, service *actions.Service, name, actor string, archive io.Reader, signature []byte) (installed Installed, err error) {
	if err := s.requireEnclave(name); err != nil {
		return Installed{}, err
	}
	err = s.receive(archive, signature, s.ownTerms().BundleKeys, s.checkRecipient, func(f *bundle.Folder) (err error) {
		installed, err = s.installLocked(ctx, service, actor, f)
		return err
	})
	if err == nil {
		err = s.removeWithdrawn(ctx)
	}
	return installed, err
}

func (s *Service) installLocked(ctx context.Context, service *actions.Service, actor string, f *bundle.Folder) (Installed, error) {
	name := s.ownTerms().Dataset
	current, err := s.localInstallation(ctx, name)
	if err != nil {
		return Installed{}, err
	}
	if err := current.checkSuccessor(f.Verified); err != nil {
		return Installed{}, err
	}
	pkg, err := readPackage(f)
	if err != nil {
		return Installed{}, err
	}
	r, err := s.newRebase(ctx, f, pkg.Whole(), current)
	if err != nil {
		return Installed{}, err
	}
	rewrite := func(tx *dataset.Tx, data *graph.Txn) error {
		return service.Reconcile(tx, actor, func(requests *actions.Reconciliation) error { return r.rewrite(tx, data, requests) })
	}
	// The copy is on disk before the commit, so that a crash cannot leave a record without its bundle.
	if err := s.storeBundleLocked(f); err != nil {
		return Installed{}, err
	}
	// The snapshot is only part of the core's data, so it may lack what the shapes require. A bundle with fates holds the
	// package that the core runs, so if it has no policy, the core was asked by name to remove it.
	apply := dataset.Apply{
		Write: dataset.Write{Actor: actor}, Package: pkg.Whole(), AcceptExisting: true, RemovePolicy: f.Has(fatesPart),
		Rewrite: rewrite, ForgetHistory: len(r.withdrawn) > 0,
	}
	var applied dataset.Applied
	if d, missing := s.catalog.Get(name); missing == nil {
		applied, err = service.Install(ctx, d, apply, 0)
	} else {
		applied, err = s.catalog.Apply(ctx, name, apply)
	}
	if isNew := current == nil || current.Serial != f.Serial; isNew && isRefusal(err) {
		return Installed{}, errors.Join(err, s.discardLocked(f.Serial))
	} else if err != nil {
		return Installed{}, err
	}
	d, err := s.catalog.Get(name)
	if err != nil {
		return Installed{}, err
	}
	r.answer.Commit = applied.Commit
	r.answer.Annotations, err = s.mergeAnnotations(d, f, crdt.Judge{})
	_, unpublished := s.publishLocked(r.answer.Bundle)
	return r.answer, errors.Join(err, unpublished)
}

// isRefusal reports whether an error refuses a request on its merits, and so proves that nothing was committed.
func isRefusal(err error) bool {
	failure, coded := errors.AsType[*fault.Error](err)
	return coded && !failure.Retryable && !failure.Code.Inconclusive()
}

func readPackage(f *bundle.Folder) (*ontology.Package, error) {
	file, err := os.Open(f.Part(ontologyPart))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	encoded, err := io.ReadAll(io.LimitReader(file, ontology.MaxBytes))
	if err != nil {
		return nil, err
	}
	pkg, err := ontology.Unmarshal(encoded)
	if err == nil && pkg.Hash() != f.Ontology.Hash {
		err = fault.New(fault.Untrusted, "the bundle's package is not the one that its manifest names")
	}
	return pkg, err
}
