package catalog

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http/httputil"
	"os"
	"path/filepath"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
)

// IsBackup reports whether a file begins as the backups of any release do.
func IsBackup(file io.Reader) bool {
	start := make([]byte, len(backupMagic))
	_, err := io.ReadFull(file, start)
	return err == nil && string(start) == backupMagic
}

// VerifyBackup checks that a backup of some size is whole.
func VerifyBackup(backup io.ReaderAt, size int64) error {
	header := make([]byte, len(backupHeader))
	if _, err := backup.ReadAt(header, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(header) != backupHeader {
		return errors.New("it is not a backup that this release of Ontic can read")
	}
	hash, body := sha256.New(), max(size-sha256.Size, 0)
	if _, err := io.Copy(hash, io.NewSectionReader(backup, 0, body)); err != nil {
		return err
	}
	stored, err := io.ReadAll(io.NewSectionReader(backup, body, sha256.Size))
	if err == nil && !bytes.Equal(stored, hash.Sum(nil)) {
		return errors.New("the backup is damaged or cut short: its checksum does not match")
	}
	return err
}

// Restore makes a lone node's data directory from a backup, and returns the names of its datasets.
// The directory must be empty or absent, and a failure leaves it empty.
func Restore(ctx context.Context, dir string, backup io.ReaderAt, size int64) (names []string, err error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty: a restore needs a new data directory", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := VerifyBackup(backup, size); err != nil {
		return nil, err
	}
	node, err := raftstore.Open(dir, raftstore.Config{})
	if err != nil {
		return nil, err
	}
	if err = node.SetNote(restoringNote, "yes"); err == nil {
		start := int64(len(backupHeader))
		names, err = restoreShards(ctx, dir, node, io.NewSectionReader(backup, start, size-start-sha256.Size))
	}
	if err == nil {
		err = node.SetNote(restoringNote, "")
	}
	if err = errors.Join(err, node.Close()); err != nil {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
		return nil, err
	}
	return names, nil
}

// readShards visits the exports in a backup's body.
func readShards(body *io.SectionReader, visit func(shard uint64, export io.Reader) error) error {
	in := bufio.NewReaderSize(io.NewSectionReader(body, 0, body.Size()), 1<<20)
	for {
		var shard uint64
		if _, err := fmt.Fscanln(in, &shard); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		export := httputil.NewChunkedReader(in)
		if err := visit(shard, export); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, export); err != nil {
			return err
		}
	}
}

func restoreShards(ctx context.Context, dir string, node *raftstore.Node, body *io.SectionReader) (names []string, err error) {
	// The catalog comes first in the backup, but which datasets it keeps is known only after them.
	restored := map[uint64]bool{}
	err = readShards(body, func(shard uint64, export io.Reader) error {
		switch shard {
		case cluster.CatalogShard:
			return nil
		case annexNumber:
			return durable.ReplaceWith(filepath.Join(dir, AnnexFile), func(file *os.File) error {
				_, err := io.Copy(file, export)
				return err
			})
		}
		restored[shard] = true
		return node.Import(ctx, shard, export, func(raftstore.Records) ([]raftstore.Record, error) { return nil, nil })
	})
	if err != nil {
		return nil, err
	}
	done := errors.New("the catalog has been read")
	err = readShards(body, func(_ uint64, export io.Reader) error {
		err := node.Import(ctx, cluster.CatalogShard, export, func(stored raftstore.Records) (deletions []raftstore.Record, err error) {
			deletions, names, err = detach(stored, restored)
			return deletions, err
		})
		if err == nil {
			return done
		}
		return err
	})
	if errors.Is(err, done) {
		return names, nil
	}
	return nil, errors.Join(errors.New("the backup's catalog cannot be restored"), err)
}

// detach returns the deletions that take a catalog out of its cluster, and the datasets that stay.
func detach(stored raftstore.Records, restored map[uint64]bool) (deletions []raftstore.Record, names []string, err error) {
	datasets, err := records.Scan[cluster.Dataset](stored, datasetKeys)
	for _, dataset := range datasets {
		if restored[dataset.Shard] {
			names = append(names, dataset.Name)
		} else {
			deletions = append(deletions, raftstore.Record{Key: datasetKey(dataset.Shard)})
		}
	}
	ofCluster, clusterErr := cluster.Detach(stored)
	return append(deletions, ofCluster...), names, errors.Join(err, clusterErr)
}
