package enclave

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
)

// The dataset's replicated record says which bundle is installed. Each member also keeps that bundle
// on its own disk, and verifies its copy for itself.

func (s *Service) bundlePath(serial uint64) string {
	return s.path(bundlesFolder, strconv.FormatUint(serial, 10))
}

// A signedBundle identifies a bundle and its signature.
type signedBundle struct{ digest, key string }

func (s *Service) holdLocked(f *bundle.Folder) {
	s.heldBundles[f.Serial] = f
	s.verified.Store(signedBundle{f.Digest, f.Key}, f)
}

// heldBundle returns this member's verified copy of a bundle, or nil.
func (s *Service) heldBundle(b Bundle) *bundle.Folder {
	held, _ := s.verified.Load(signedBundle{b.Digest, b.Key})
	f, _ := held.(*bundle.Folder)
	return f
}

func (s *Service) holds(b Bundle) bool { return s.heldBundle(b) != nil }

// Admit lets a member act under a bundle only if it has verified its own copy. It is for [actions.Config].
func (s *Service) Admit(tx *dataset.Tx) error {
	in, err := load[installation](tx.Get, installationKey)
	if err != nil || in == nil || s.holds(in.Bundle) {
		return err
	}
	return fault.New(fault.Unavailable, "this member of enclave %s has no verified copy of bundle %d, so it runs no action: "+
		"wait for it to fetch one from another member, or install that bundle or a newer one", s.config.Name, in.Serial)
}

// receive verifies and unpacks an archive in the inbox, and calls use with the receiving lock
// held. The folder is deleted afterwards, unless use has moved it.
func (s *Service) receive(archive io.Reader, signature []byte, keyFiles []string, accept func(*bundle.Verified) error, use func(*bundle.Folder) error) error {
	keys, err := bundle.ReadPublicKeys(keyFiles)
	if err != nil {
		return errKeys(err)
	}
	inbox, err := os.MkdirTemp(s.path(inboxFolder), "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(inbox)
	f, err := bundle.Receive(inbox, archive, signature, keys, accept)
	if err != nil {
		return err
	}
	s.receiving.Lock()
	defer s.receiving.Unlock()
	return use(f)
}

func errKeys(cause error) error {
	return fault.New(fault.InvalidArguments, "the server cannot read a key that its settings name: %w", cause)
}

// checkRecipient refuses what is not a bundle for this enclave.
func (s *Service) checkRecipient(v *bundle.Verified) error {
	switch own := s.ownTerms().Dataset; {
	case v.Kind != bundle.Bundle || !v.Has(ontologyPart):
		return fault.New(fault.Untrusted, "the file is not a bundle")
	case v.Enclave != "" && v.Enclave != s.config.Name:
		return fault.New(fault.Untrusted, "the bundle is meant for enclave %.200q, and this is %s", v.Enclave, s.config.Name)
	case v.Dataset != "" && v.Dataset != own:
		return fault.New(fault.Untrusted, "the bundle is from dataset %.200q, and this enclave works on %q", v.Dataset, own)
	}
	return nil
}

func (s *Service) storeBundleLocked(f *bundle.Folder) error {
	if held := s.heldBundles[f.Serial]; held != nil && held.Digest == f.Digest && held.Key == f.Key {
		return nil
	}
	if err := errors.Join(os.MkdirAll(s.path(bundlesFolder), 0o750), s.discardLocked(f.Serial)); err != nil {
		return err
	}
	if err := f.MoveTo(s.bundlePath(f.Serial)); err != nil {
		return err
	}
	s.holdLocked(f)
	return nil
}

// discardLocked renames a bundle's folder before it deletes it, so that a crash leaves no part of one.
func (s *Service) discardLocked(serial uint64) error {
	if f := s.heldBundles[serial]; f != nil {
		s.verified.Delete(signedBundle{f.Digest, f.Key})
	}
	delete(s.heldBundles, serial)
	bin := s.path(inboxFolder, "discarded")
	if err := os.Rename(s.bundlePath(serial), bin); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(bin)
}

// publishLocked makes the installed bundle this member's current one, if it holds it, and discards
// earlier ones.
func (s *Service) publishLocked(in Bundle) (held bool, err error) {
	f := s.heldBundles[in.Serial]
	if f == nil || f.Digest != in.Digest || f.Key != in.Key {
		return false, nil
	} else if s.published == f.Digest {
		return true, nil
	}
	target, err := filepath.Rel(s.path(), f.Part(filesFolder))
	if err != nil {
		return true, err
	}
	next := s.path(inboxFolder, filesLink)
	if err := errors.Join(os.Symlink(target, next), os.Rename(next, s.path(filesLink))); err != nil {
		return true, err
	}
	s.published = f.Digest
	for serial := range s.heldBundles {
		if serial < f.Serial {
			err = errors.Join(err, s.discardLocked(serial))
		}
	}
	return true, err
}

// localInstallation returns the record as this member has it, or nil if there is none.
func (s *Service) localInstallation(ctx context.Context, name string) (*installation, error) {
	d, err := s.catalog.Get(name)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r, err := d.Read(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), dataset.At{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return load[installation](r.Record, installationKey)
}

// publishInstalled returns the installed bundle if this member lacks it.
func (s *Service) publishInstalled(ctx context.Context) (lacking *installation, _ error) {
	s.receiving.Lock()
	defer s.receiving.Unlock()
	in, err := s.localInstallation(ctx, s.ownTerms().Dataset)
	if errors.Is(err, cluster.ErrElsewhere) { // Only a member with a replica keeps the bundle.
		return nil, nil
	} else if err != nil || in == nil {
		return nil, err
	}
	if held, err := s.publishLocked(in.Bundle); held {
		return nil, err
	}
	return in, nil
}

func (s *Service) verifyAtStart(ctx context.Context) error {
	folders, err := os.ReadDir(s.path(bundlesFolder))
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case s.config.Name != "":
	case len(folders) > 0 || slices.ContainsFunc(s.catalog.List(), func(d *dataset.Dataset) bool { return s.followsBundles(ctx, d) }):
		return errors.New("this data directory is an enclave's, and its commits must not pass for the core's: start it as that enclave")
	default:
		return nil
	}
	if err := s.verifyHeldBundles(ctx, folders); err != nil {
		return fmt.Errorf("enclave %s will not start: %w", s.config.Name, err)
	}
	return nil
}

// followsBundles reports whether a dataset is known to have been installed from a bundle.
func (s *Service) followsBundles(ctx context.Context, d *dataset.Dataset) bool {
	var in *installation
	err := damage.Catch(func() (err error) {
		in, err = s.localInstallation(ctx, d.Name())
		return err
	})
	return err == nil && in != nil
}

func (s *Service) verifyHeldBundles(ctx context.Context, folders []os.DirEntry) error {
	keys, err := bundle.ReadPublicKeys(s.ownTerms().BundleKeys)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		path := s.path(bundlesFolder, folder.Name())
		if folder.Name() == restoredBundle {
			if err := s.unpackRestored(path); err != nil {
				return fault.New(fault.Untrusted, "%s, which came from a backup, does not verify: %w", path, err)
			}
			continue
		}
		f, err := bundle.OpenFolder(path, keys)
		if err == nil {
			err = s.checkRecipient(f.Verified)
		}
		if err == nil && path != s.bundlePath(f.Serial) {
			err = fmt.Errorf("it holds bundle %d", f.Serial)
		}
		if err != nil {
			return fault.New(fault.Untrusted, "%s does not verify: %w", path, err)
		}
		s.holdLocked(f)
	}
	// The record may lag until the log is replayed, but the link says what this member last held.
	if target, err := os.Readlink(s.path(filesLink)); err == nil {
		if _, err := os.Stat(s.path(filepath.Dir(target))); err != nil {
			return fault.New(fault.Untrusted, "the bundle that %s links to is missing", s.path(filesLink))
		}
	}
	// A member that never had the bundle may have been away, and will get it from the others.
	lacking, err := s.publishInstalled(ctx)
	if lacking != nil {
		s.config.Logger.Warn("this member runs no action until it has a verified copy of the installed bundle", "bundle", lacking.Serial, "key", lacking.Key)
	}
	if lacking != nil && s.heldBundles[lacking.Serial] != nil && s.heldBundles[lacking.Serial].Digest != lacking.Digest {
		return fault.New(fault.Untrusted, "%s is not the bundle that was installed", s.bundlePath(lacking.Serial))
	}
	return err
}
