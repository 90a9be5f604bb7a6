package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/internal/durable"
)

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup --out FILE",
		Short: "Back up a running server or cluster: all datasets, their history and annotations, and the tokens",
		Args:  cobra.NoArgs,
	}
	out := cmd.Flags().String("out", "", "`file` to write; an earlier backup there is replaced only by one that is whole")
	mustRequire(cmd, "out")
	return onServer(cmd, func(c *client.Client, _ []string) error {
		size, err := await(cmd, "Backing up", func() (int64, error) { return download(cmd.Context(), c, *out) })
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s (%s) and checked its checksum\n", *out, humanize.IBytes(uint64(size)))
		}
		return err
	})
}

func download(ctx context.Context, c *client.Client, path string) (size int64, err error) {
	if err := checkReplaceable(path); err != nil {
		return 0, err
	}
	err = durable.ReplaceWith(path, func(file *os.File) error {
		backup, err := c.Backup(ctx)
		if err != nil {
			return err
		}
		defer backup.Close()
		if size, err = io.Copy(file, backup); err != nil {
			return err
		}
		return catalog.VerifyBackup(file, size)
	})
	return size, err
}

// checkReplaceable lets a backup take the place only of an earlier one, or of an empty file.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return withoutOperation(err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("--out must name a file, and %s is not one", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return withoutOperation(err)
	}
	defer file.Close()
	if info.Size() > 0 && !catalog.IsBackup(file) {
		return fmt.Errorf("%s exists and is not a backup, so it is not replaced", path)
	}
	return nil
}

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE --data-dir DIR",
		Short: "Make a new data directory from a backup; no server",
		Long: "Make a new data directory from a backup. Serve it alone, or as one member of a new cluster of any size\n" +
			"whose other members start empty. The tokens of the backup work again.",
		Args: cobra.ExactArgs(1),
	}
	dir := cmd.Flags().String("data-dir", "", "an empty or absent `folder`")
	check := cmd.Flags().Bool("check", false, "only check that the backup is whole")
	cmd.MarkFlagsOneRequired("data-dir", "check")
	cmd.MarkFlagsMutuallyExclusive("data-dir", "check")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return withoutOperation(err)
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		report, err := await(cmd, "Reading the backup", func() (string, error) {
			if *check {
				return args[0] + " is whole", catalog.VerifyBackup(file, info.Size())
			}
			names, err := catalog.Restore(cmd.Context(), *dir, file, info.Size())
			return fmt.Sprintf("Restored the tokens and these datasets into %s: [%s]", *dir, strings.Join(names, ", ")), err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return printf(cmd, "%s\n", report)
	}
	return cmd
}
