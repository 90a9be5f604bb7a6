package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/raftstore"
)

// release is set by the linker in deploy/release.
var release string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the format of the data that it writes",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return printf(cmd, "ontic %s\n", version()) },
	}
}

func version() string {
	name := release
	if info, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, info.Main.Version)
	}
	return fmt.Sprintf("%s, data format %d, %s %s/%s",
		cmp.Or(name, "(devel)"), raftstore.FormatVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
