package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

func newApplyCommand() *cobra.Command {
	var flags installFlags
	cmd := &cobra.Command{
		Use:     "apply --dataset NAME PATH...",
		Short:   "Install a package or shapes files as the next ontology version",
		Example: "  ontic apply --dataset campus shapes.ttl --dry-run\n  ontic apply --dataset shop ./package --migration rename.ru",
		Args:    cobra.MinimumNArgs(1),
	}
	flags.register(cmd)
	owl := cmd.Flags().Bool("owl", false, "turn OWL 2 RL inference on, as owl: true does in a package")
	input := defaultInputFlags()
	input.contexts.register(cmd)
	return onDataset(cmd, func(d *client.Dataset, paths []string) error {
		pkg, err := readPackage(cmd, input, paths)
		if err != nil {
			return err
		}
		if *owl {
			pkg = pkg.WithOWL()
		}
		if err := warnAboutPackage(cmd, pkg); err != nil {
			return err
		}
		return flags.install(cmd, func(a client.Apply) (dataset.Applied, error) { return d.Apply(cmd.Context(), pkg, a) })
	})
}

func readPackage(cmd *cobra.Command, input inputFlags, paths []string) (*ontology.Package, error) {
	if !slices.Contains(paths, stdinPath) {
		return ontology.ReadWith(input.contexts.contexts(), paths...)
	}
	if len(paths) > 1 {
		return nil, usageError(cmd, errors.New("standard input cannot be applied together with files"))
	}
	in := newInput(cmd, input)
	sources, err := in.find(paths)
	if err != nil {
		return nil, err
	}
	quads, err := in.quads(sources)
	if err != nil {
		return nil, err
	}
	return ontology.FromQuads(quads, &in.prefixes), nil
}

// installFlags are what apply and rollback share.
type installFlags struct {
	apply     client.Apply
	migration queryText
	out       output
}

func (f *installFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.apply.AcceptExisting, "accept-existing", false, "install although existing data violates the shapes; new violations are still refused")
	cmd.Flags().BoolVar(&f.apply.RemovePolicy, "remove-policy", false, "install without a policy although there is one now, so that every token in scope reads all the data")
	cmd.Flags().BoolVar(&f.apply.DryRun, "dry-run", false, "show what would change and which data would break, and change nothing")
	cmd.Flags().StringVar(&f.migration.file, "migration", "", "`file` with a SPARQL update to run in the same commit")
	cmd.Flags().DurationVar(&f.apply.Wait, "wait", 0, "how long to wait for the executing requests that the version affects (default 30s)")
	f.out.register(cmd)
}

func (f *installFlags) install(cmd *cobra.Command, request func(client.Apply) (dataset.Applied, error)) error {
	if f.migration.file != "" {
		if err := f.migration.read(cmd, nil); err != nil {
			return err
		}
		f.apply.Migration = f.migration.content
	}
	applied, err := await(cmd, "Validating", func() (dataset.Applied, error) { return request(f.apply) })
	if err != nil {
		return f.migration.locate(err)
	}
	if f.migration.file != "" && applied.Version.Commit != "" && !applied.Changed {
		warn(cmd, f.migration.file+" is not run, as a migration runs only with a new version; 'ontic update' runs it alone")
	}
	return f.out.print(cmd, applied, applied.WouldRefuse, func(io.Writer) error { return printApplied(cmd, applied) })
}

func printApplied(cmd *cobra.Command, applied dataset.Applied) error {
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	warn(cmd, applied.Warnings...)
	reportTo := stderr
	if applied.DryRun { // whose result is the difference and the report
		reportTo = stdout
		if err := printDiff(stdout, applied.Diff); err != nil {
			return err
		}
	}
	if m := applied.Migration; m != nil {
		fmt.Fprintf(stdout, "Migration: %d would be added, %d removed\n", m.Added, m.Removed)
		printSample(stdout, *m)
	}
	printWidenings(reportTo, applied.Widens)
	printAffected(reportTo, "Waits for these requests under way:", applied.WaitsFor)
	printAffected(reportTo, "Ends these requests that wait for approval:", applied.Ends)
	if applied.Report != nil {
		if err := applied.Report.Write(reportTo, report.Text); err != nil {
			return err
		}
	}
	return printf(cmd, "%s\n", describeApplied(applied))
}

func printWidenings(w io.Writer, widenings []wire.Widening) {
	for _, widening := range widenings {
		fmt.Fprintln(w, printable("Widens access for "+strings.Join(widening.Readers, ", ")+":"))
		writeSome(w, "  + ", widening.Gains)
	}
}

func printAffected(w io.Writer, heading string, requests []wire.AffectedRequest) {
	if len(requests) > 0 {
		fmt.Fprintln(w, heading)
	}
	for _, r := range requests {
		fmt.Fprintln(w, printable(fmt.Sprintf("  %s %s: %s", r.ID, r.Action, r.Reason)))
	}
}

func describeApplied(applied dataset.Applied) string {
	version := fmt.Sprintf("version %d (%s)", applied.Version.Number, shortHash(applied.Version.Hash))
	switch {
	case applied.WouldRefuse:
		return "Dry run: the ontology would be refused"
	case applied.DryRun && applied.Version.Commit == "":
		return "Dry run: the ontology would be installed as " + version
	case !applied.Changed:
		return "Nothing to change: this ontology is already installed, as " + version
	default:
		return "Installed ontology " + version + " in commit " + applied.Commit.ID
	}
}

func shortHash(hash string) string {
	const digits = 12
	return hash[:min(len(hash), strings.IndexByte(hash, ':')+1+digits)]
}

func printDiff(w io.Writer, diff *ontology.Diff) error {
	_, err := io.WriteString(w, printable(diff.String()))
	return err
}
