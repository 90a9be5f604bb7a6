package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http/httputil"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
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
	// restoringNote is set from the start of a restore until its end.
	restoringNote = "restoring"
)

// Backup writes all datasets with their history and control records, and the tokens, while other
// work goes on. Each dataset is as one commit left it, no older than the call. The annex, unless it is
// nil, writes state that is kept outside Raft.
func (c *Catalog[D]) Backup(ctx context.Context, w io.Writer, annex func(io.Writer) error) error {
	if err := c.Cluster.Refresh(ctx); err != nil {
		return err
	}
	hash := sha256.New()
	out := io.MultiWriter(w, hash)
	if _, err := io.WriteString(out, backupHeader); err != nil {
		return err
	}
	// A dataset made after this moment may be in the catalog's export, and a restore leaves it out.
	for _, dataset := range c.tables.Load().Shards() {
		if err := writeSection(out, dataset.Shard, func(w io.Writer) error { return c.export(ctx, dataset, w) }); err != nil {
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
		return fault.Interrupted(err)
	}
	return chunks.Close()
}

// export asks another member if a copy turns out to be damaged before any of it has been written.
func (c *Catalog[D]) export(ctx context.Context, dataset *cluster.Dataset, w io.Writer) error {
	if dataset.Shard == cluster.CatalogShard {
		return c.Cluster.Export(ctx, dataset.Shard, w)
	}
	out := &countingWriter{Writer: w}
	err := c.exportFromReplica(ctx, dataset, out)
	if raftstore.IsFailure(err) && out.written == 0 && c.Cluster.Clustered() {
		return c.exportFromReplica(ctx, dataset, w)
	}
	return err
}

func (c *Catalog[D]) exportFromReplica(ctx context.Context, dataset *cluster.Dataset, w io.Writer) error {
	to, err := c.Cluster.Locate(dataset.Name, cluster.NeedsReplica)
	if err != nil {
		return err
	}
	if to == nil {
		return c.Cluster.Export(ctx, dataset.Shard, w)
	}
	stream, err := c.Cluster.FetchExport(ctx, *to, dataset.Shard)
	if err != nil {
		return err
	}
	defer stream.Close()
	_, err = io.Copy(w, stream)
	return err
}

type countingWriter struct {
	io.Writer
	written int
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.written += len(p)
	return w.Writer.Write(p)
}
