package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
)

func newBundleCommand() *cobra.Command {
	return group("bundle", "Make and check signed bundles for enclaves", newKeygenCommand(), newBundleCreateCommand(), newBundleVerifyCommand())
}

// bundleFlags are the flags of `ontic bundle create`.
type bundleFlags struct {
	signingFlags
	manifest bundle.Manifest
	files    []string
	noData   bool
}

func newBundleCreateCommand() *cobra.Command {
	var b bundleFlags
	cmd := &cobra.Command{
		Use:   "create PACKAGE --key FILE --out FILE",
		Short: "Write a signed bundle of a package, its policy and its tools",
		Long: "Write a signed bundle. This needs no server, except with --dataset: the core then adds the fates of\n" +
			"the enclave's actions, and the data and annotations that the enclave may read.",
		Example: "  ontic bundle create ./rail --key core.key --out north.bundle --enclave north --dataset rail --file weights.gguf",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return b.run(cmd, args[0]) },
	}
	b.register(cmd)
	flags := cmd.Flags()
	registerNonEmpty(cmd, &b.manifest.Enclave, "enclave", "`name` of the only enclave that may install it")
	flags.StringVar(&b.manifest.Dataset, datasetFlag, "", "`name` of the core's dataset to take fates and data from; needs --enclave")
	flags.BoolVar(&b.noData, "no-data", false, "with --dataset, leave out the data snapshot")
	flags.StringArrayVar(&b.files, "file", nil, "`path` of a file or folder to carry as it is; repeats")
	flags.Uint64Var(&b.manifest.Serial, "serial", 0, "`number` that orders bundles (default the time in milliseconds)")
	return cmd
}

func (b *bundleFlags) run(cmd *cobra.Command, path string) error {
	m := &b.manifest
	if m.Dataset != "" && m.Enclave == "" {
		return usageError(cmd, errors.New("--dataset needs --enclave, whose terms say what the bundle may carry"))
	}
	m.Kind, m.Created = bundle.Bundle, time.Now().UTC().Truncate(time.Millisecond)
	if m.Serial == 0 {
		m.Serial = uint64(m.Created.UnixMilli())
	}
	pkg, err := ontology.Read(path)
	if err != nil {
		return err
	}
	if err := b.write(cmd, m, func(w *bundle.Writer) error { return b.fill(cmd, w, pkg) }); err != nil {
		return err
	}
	if m.Dataset != "" && !b.noData && !enclave.HasData(m) {
		warn(cmd, "the bundle carries no data, as the enclave's terms have no readAs")
	}
	return printf(cmd, "Wrote %s: %s\n", printable(b.out), describeArchive(m))
}

func (b *bundleFlags) fill(cmd *cobra.Command, w *bundle.Writer, pkg *ontology.Package) error {
	if err := warnAboutPackage(cmd, pkg); err != nil {
		return err
	}
	actions, err := contracts.Compile(pkg)
	if err != nil {
		return err
	}
	definitions, err := json.MarshalIndent(tools.Manifest(actions), "", "  ")
	if err != nil {
		return err
	}
	if err := enclave.AddPackage(w, &b.manifest, pkg, definitions); err != nil {
		return err
	}
	if m := &b.manifest; m.Dataset != "" {
		c, err := connect(cmd)
		if err != nil {
			return err
		}
		briefing := enclave.Briefing{Enclave: m.Enclave, Ontology: pkg.Hash(), NoData: b.noData}
		if err := c.Dataset(m.Dataset).Brief(cmd.Context(), briefing, w.AddStream); err != nil {
			return err
		}
	}
	for _, file := range b.files {
		if err := enclave.AddFiles(w, file); err != nil {
			return err
		}
	}
	return nil
}

func describeArchive(m *bundle.Manifest) string {
	var size int64
	for _, part := range m.Parts {
		size += part.Size
	}
	content := fmt.Sprintf("%d parts, %s", len(m.Parts), humanize.IBytes(uint64(size)))
	if m.Kind == bundle.Delta {
		return printable(fmt.Sprintf("delta from enclave %s; %s", m.Enclave, content))
	}
	audience := "any enclave"
	if m.Enclave != "" {
		audience = "enclave " + m.Enclave
	}
	return printable(fmt.Sprintf("bundle %d for %s; ontology %s; %s", m.Serial, audience, shortHash(m.Ontology.Hash), content))
}

func newBundleVerifyCommand() *cobra.Command {
	var keyFiles []string
	var out output
	cmd := &cobra.Command{
		Use:   "verify FILE --pub FILE",
		Short: "Check the signature and every part of a bundle or a delta",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			keys, err := bundle.ReadPublicKeys(keyFiles)
			if err != nil {
				return withoutOperation(err)
			}
			verified, err := await(cmd, "Verifying", func() (*bundle.Verified, error) { return bundle.Verify(args[0], keys) })
			if err != nil {
				return withoutOperation(err)
			}
			if out.json {
				return printJSON(cmd, verified)
			}
			return printf(cmd, "Good signature by key %s: %s\n", verified.Key, describeArchive(&verified.Manifest))
		},
	}
	cmd.Flags().StringArrayVar(&keyFiles, "pub", nil, "`file` of a trusted public key; repeats")
	mustRequire(cmd, "pub")
	out.register(cmd)
	return cmd
}
