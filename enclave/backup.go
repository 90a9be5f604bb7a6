package enclave

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/peer"
)

// A savedPage is one line of a backup's annex: some annotations, or the next piece of an enclave's bundle.
type savedPage struct {
	Space   string       `json:"space,omitempty"`
	Entries []crdt.Entry `json:"entries,omitempty"`
	Bundle  []byte       `json:"bundle,omitempty"`
}

// restoredBundle is the file in bundlesFolder that has a backup's bundle until it has been verified.
const restoredBundle = "restored"

// Backup writes the catalog's backup, with the annotations that this member and all those within
// its reach have, and an enclave's bundle. A service that starts on the restored directory takes them in.
func (s *Service) Backup(ctx context.Context, w io.Writer) error {
	if err := s.removeWithdrawn(ctx); err != nil {
		return err
	}
	return s.catalog.Backup(ctx, w, func(annex io.Writer) error {
		spaces, err := s.allSpaces(ctx)
		if err != nil {
			return err
		}
		for _, from := range s.peers() {
			if err := s.pullAll(ctx, from, spaces); err != nil {
				return err
			}
		}
		if err := s.removeWithdrawn(ctx); err != nil { // The others may not have done so yet.
			return err
		}
		for _, space := range spaces {
			if err := s.save(space, json.NewEncoder(annex)); err != nil {
				return err
			}
		}
		return s.saveBundle(ctx, bundlePieces{json.NewEncoder(annex)})
	})
}

// bundlePieces writes a stream as lines of an annex.
type bundlePieces struct{ out *json.Encoder }

func (w bundlePieces) Write(piece []byte) (int, error) {
	return len(piece), w.out.Encode(savedPage{Bundle: piece})
}

// saveBundle writes the bundle of this member, or else of another. If none has one, the restored enclave will run
// no action until a bundle is installed.
func (s *Service) saveBundle(ctx context.Context, w io.Writer) error {
	if s.config.Name == "" {
		return nil
	}
	if err := s.sendBundle(ctx, currentBundle, w); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, from := range s.peers() {
		stream, err := peer.CallStream(ctx, s.endpoint, from, bundleCall, uint64(currentBundle))
		if err != nil {
			continue
		}
		written, err := io.Copy(w, stream)
		if err = errors.Join(err, stream.Close()); written > 0 {
			return err
		}
	}
	return nil
}

// allSpaces includes those of datasets that only other members hold.
func (s *Service) allSpaces(ctx context.Context) (spaces []string, _ error) {
	for _, name := range s.catalog.Names() {
		info, err := s.catalog.Describe(ctx, name, nil)
		if err == nil {
			spaces = append(spaces, spaceNamed(name, info.Created))
		} else if !fault.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	return spaces, nil
}

func (s *Service) save(space string, out *json.Encoder) error {
	for after := (crdt.Cursor{}); ; {
		page, err := s.store.Since(space, after)
		if err != nil || len(page.Entries) == 0 {
			return err
		}
		if err := out.Encode(savedPage{Space: space, Entries: page.Entries}); err != nil {
			return err
		}
		after = page.Next
	}
}

// takeRestored takes in what a restore has left. The store is a new replica, so its edits overwrite
// nothing that the old one wrote after the backup. Merging can be repeated, should this be cut short.
func (s *Service) takeRestored() error {
	path := filepath.Join(s.catalog.Dir(), catalog.AnnexFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := errors.Join(s.takeSaved(json.NewDecoder(file)), file.Close()); err != nil {
		return fmt.Errorf("restoring what is in %s: %w", path, err)
	}
	return os.Remove(path)
}

func (s *Service) takeSaved(in *json.Decoder) error {
	var tally crdt.Merged
	for {
		var page savedPage
		if err := in.Decode(&page); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if page.Bundle != nil {
			if err := s.setBundleAside(page.Bundle, in); err != nil {
				return err
			}
		} else if err := s.store.Merge(page.Space, page.Entries, &tally); err != nil {
			return err
		}
	}
	if tally.Refused > 0 {
		return fmt.Errorf("%d were refused, such as %s", tally.Refused, tally.Reason)
	}
	return nil
}

// setBundleAside writes the pieces that end an annex to a file, for the checks that every start makes.
func (s *Service) setBundleAside(first []byte, rest *json.Decoder) error {
	if err := os.MkdirAll(s.path(bundlesFolder), 0o750); err != nil {
		return err
	}
	staged := s.path(inboxFolder, restoredBundle)
	err := durable.ReplaceWith(staged, func(file *os.File) error {
		for page := (savedPage{Bundle: first}); ; {
			if _, err := file.Write(page.Bundle); err != nil || !rest.More() {
				return err
			}
			page.Bundle = nil
			if err := rest.Decode(&page); err != nil {
				return err
			}
		}
	})
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(staged, s.path(bundlesFolder, restoredBundle)), durable.SyncDir(s.path(bundlesFolder)))
}

func (s *Service) unpackRestored(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	if err := errors.Join(s.receiveStream(file, s.checkRecipient), file.Close()); err != nil {
		return err
	}
	return os.Remove(path)
}
