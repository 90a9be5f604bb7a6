package dataset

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

	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
)

// A backup is this line; then for each shard, the catalog first, a line with its number and its
// export in HTTP's chunked coding; then any annex in the same form, numbered 0;
// then the SHA-256 of all that.
const backupHeader = backupMagic + "1\n"

const backupMagic = "Ontic backup "

// AnnexFile is where, in the data directory, [Restore] puts a backup's annex.
const AnnexFile = "restored.annex"

const (
	annexNumber = 0
	exportCall  = "export"
	// restoringNote is set from the start of a restore until its end.
	restoringNote = "restoring"
)

// Backup writes all datasets with their history and control records, and the tokens, while other
// work goes on. Each dataset is as one commit left it, no older than the call.
func (c *Catalog) Backup(ctx context.Context, w io.Writer) error {
	return c.BackupWithAnnex(ctx, w, nil)
}

// BackupWithAnnex is [Catalog.Backup] with whatever annex writes, for state that is kept outside Raft.
func (c *Catalog) BackupWithAnnex(ctx context.Context, w io.Writer, annex func(io.Writer) error) error {
	if err := c.Refresh(ctx); err != nil {
		return err
	}
	hash := sha256.New()
	out := io.MultiWriter(w, hash)
	if _, err := io.WriteString(out, backupHeader); err != nil {
		return err
	}
	// A dataset made after this moment may be in the catalog's export, and a restore leaves it out.
	for _, desc := range c.contents.Load().shards() {
		if err := writeSection(out, desc.Shard, func(w io.Writer) error { return c.export(ctx, desc, w) }); err != nil {
			return err
		}
	}
	if annex != nil {
		if err := writeSection(out, annexNumber, annex); err != nil {
			return err
		}
	}
	_, err := w.Write(hash.Sum(nil))
	return err
}

func writeSection(out io.Writer, number uint64, write func(io.Writer) error) error {
	if _, err := fmt.Fprintln(out, number); err != nil {
		return err
	}
	chunks := httputil.NewChunkedWriter(out)
	if err := write(chunks); err != nil {
		return interrupted(err)
	}
	return chunks.Close()
}

func (c *Catalog) export(ctx context.Context, desc *descriptor, w io.Writer) error {
	if desc.Shard == catalogShard {
		return c.shard.Export(ctx, w)
	}
	to, err := c.Locate(desc.Name, NeedsReplica)
	if err != nil {
		return err
	}
	if to == nil {
		return c.exportHere(ctx, desc.Shard, w)
	}
	stream, err := peer.CallStream(ctx, c.node.Endpoint(), *to, exportCall, desc.Shard)
	if err != nil {
		return err
	}
	defer stream.Close()
	_, err = io.Copy(w, stream)
	return err
}

func (c *Catalog) exportHere(ctx context.Context, shard uint64, w io.Writer) error {
	d := c.contents.Load().running[shard]
	if d == nil {
		return fault.New(fault.Unavailable, "a dataset was dropped or moved during the backup")
	}
	return d.shard.Export(ctx, w)
}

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
		case catalogShard:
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
		err := node.Import(ctx, catalogShard, export, func(records raftstore.Records) (deletions []raftstore.Record, err error) {
			deletions, names, err = detach(records, restored)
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
func detach(records raftstore.Records, restored map[uint64]bool) (deletions []raftstore.Record, names []string, err error) {
	descriptors, err := scanJSON[descriptor](records, descriptorKeys)
	for _, desc := range descriptors {
		if restored[desc.Shard] {
			names = append(names, desc.Name)
		} else {
			deletions = append(deletions, raftstore.Record{Key: desc.key()})
		}
	}
	err = errors.Join(err, records.Scan(clusterKeys, func(record raftstore.Record) error {
		deletions = append(deletions, raftstore.Record{Key: record.Key})
		return nil
	}))
	return deletions, names, err
}
