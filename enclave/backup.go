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
	"github.com/onticdb/ontic/internal/fault"
)

// A savedPage is one line of a backup's annex.
type savedPage struct {
	Space   string       `json:"space"`
	Entries []crdt.Entry `json:"entries"`
}

// Backup writes the catalog's backup, with the annotations that this member and all those within
// its reach have. A service that starts on the restored directory takes them in.
func (s *Service) Backup(ctx context.Context, w io.Writer) error {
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
		for _, space := range spaces {
			if err := s.save(space, json.NewEncoder(annex)); err != nil {
				return err
			}
		}
		return nil
	})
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
		if err := out.Encode(savedPage{space, page.Entries}); err != nil {
			return err
		}
		after = page.Next
	}
}

// mergeRestored merges what a restore has left. The store is a new replica, so its edits overwrite
// nothing that the old one wrote after the backup. Merging can be repeated, should this be cut short.
func (s *Service) mergeRestored() error {
	path := filepath.Join(s.catalog.Dir(), catalog.AnnexFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := errors.Join(s.mergeSaved(json.NewDecoder(file)), file.Close()); err != nil {
		return fmt.Errorf("restoring the annotations in %s: %w", path, err)
	}
	return os.Remove(path)
}

func (s *Service) mergeSaved(in *json.Decoder) error {
	var tally crdt.Merged
	for {
		var page savedPage
		if err := in.Decode(&page); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := s.store.Merge(page.Space, page.Entries, &tally); err != nil {
			return err
		}
	}
	if tally.Refused > 0 {
		return fmt.Errorf("%d were refused, such as %s", tally.Refused, tally.Reason)
	}
	return nil
}
