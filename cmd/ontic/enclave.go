package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/wire"
)

func newEnclaveCommand() *cobra.Command {
	return group("enclave", "Carry bundles into a disconnected site, and deltas out of it",
		newEnclaveInitCommand(), newInstallCommand(), newEnclaveStatusCommand(), newEnclaveExportCommand(), newEnclaveImportCommand(), newFatesCommand(),
		newDirectWritesCommand())
}

// sending returns a request that sends the archive named by its argument, with its signature.
func sending[T any](cmd *cobra.Command, label string, send func(*client.Dataset, context.Context, io.Reader, []byte) (T, error)) func(*client.Dataset, []string) (T, error) {
	return func(d *client.Dataset, args []string) (answer T, _ error) {
		file, err := os.Open(args[0])
		if err != nil {
			return answer, withoutOperation(err)
		}
		defer file.Close()
		signature, err := bundle.ReadSignature(args[0])
		if err != nil {
			return answer, withoutOperation(err)
		}
		return await(cmd, label, func() (T, error) { return send(d, cmd.Context(), file, signature) })
	}
}

func newInstallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "install BUNDLE --dataset NAME", Short: "At an enclave, verify and install a bundle", Args: cobra.ExactArgs(1)}
	request := sending(cmd, "Installing", (*client.Dataset).InstallBundle)
	return onDataset(cmd, printing(cmd, request, func(_ io.Writer, installed enclave.Installed) error {
		if installed.Repeated {
			return printf(cmd, "Nothing to change: bundle %d is already installed\n", installed.Serial)
		}
		warnAboutInstallation(cmd, installed)
		return printf(cmd, "Installed bundle %d. Local actions: %d accepted by the core, %d dropped, %d kept\n",
			installed.Serial, installed.Accepted, installed.Dropped, installed.Kept)
	}))
}

// warnAboutInstallation tells what a bundle has done that somebody must attend to.
func warnAboutInstallation(cmd *cobra.Command, installed enclave.Installed) {
	if installed.Forgotten > 0 {
		warn(cmd, fmt.Sprintf("the core has gone back, as after a restore: it no longer has %d actions that it had accepted. They are kept; export a delta to offer them again", installed.Forgotten))
	}
	if installed.ReplacedWrites > 0 {
		warn(cmd, fmt.Sprintf("the bundle's data replaced %d direct writes, which are not actions and never reached the core; 'ontic enclave writes' prints them", installed.ReplacedWrites))
	}
	if merged := installed.Annotations; merged.Undone > 0 {
		warn(cmd, fmt.Sprintf("the core refused %d annotations made here, which no longer count (the first: %s)", merged.Undone, merged.Reason))
	}
	if len(installed.Withdrawn) > 0 {
		warn(cmd, "the core has withdrawn "+strings.Join(installed.Withdrawn, ", ")+". The history now begins with this bundle; earlier backups still hold that data")
	}
}

func newEnclaveStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status --dataset NAME", Short: "At an enclave, show its bundle and what became of its actions", Args: cobra.NoArgs}
	request := func(d *client.Dataset, _ []string) (enclave.Status, error) { return d.EnclaveStatus(cmd.Context()) }
	return onDataset(cmd, printing(cmd, request, func(w io.Writer, status enclave.Status) error {
		fmt.Fprintln(w, printable(fmt.Sprintf("Enclave %s runs bundle %d of %s, signed by key %s",
			status.Enclave, status.Bundle.Serial, formatTime(status.Bundle.Created), status.Bundle.Key)))
		if status.Unverified {
			fmt.Fprintln(w, "This member has no verified copy of it, so it runs no action: install that bundle or a newer one")
		}
		if status.DirectWrites+status.ReplacedWrites > 0 {
			fmt.Fprintf(w, "Direct writes: %d that the next bundle with data will replace, %d replaced; 'ontic enclave writes' prints them\n",
				status.DirectWrites, status.ReplacedWrites)
		}
		if err := printFates(w, status.Actions); err != nil || len(status.RefusedAnnotations) == 0 {
			return err
		}
		return printTable(w, "REFUSED NAME OBJECT ACTOR REASON", status.RefusedAnnotations, func(r crdt.Refused) []string {
			return []string{r.Kind, r.Name, r.Object, r.Actor, r.Reason}
		})
	}))
}

func newEnclaveExportCommand() *cobra.Command {
	var flags signingFlags
	cmd := &cobra.Command{
		Use:   "export --dataset NAME --key FILE --out FILE",
		Short: "At an enclave, write a signed delta of its annotations and actions",
		Long:  "Write a signed delta. It holds everything that the core has not yet answered, so only the latest needs to arrive.",
		Args:  cobra.NoArgs,
	}
	flags.register(cmd)
	return onDataset(cmd, func(d *client.Dataset, _ []string) error {
		status, err := d.EnclaveStatus(cmd.Context())
		if err != nil {
			return err
		}
		m := &bundle.Manifest{Kind: bundle.Delta, Created: time.Now().UTC().Truncate(time.Millisecond), Enclave: status.Enclave, Dataset: status.Dataset}
		if err := flags.write(cmd, m, func(w *bundle.Writer) error { return d.ExportDelta(cmd.Context(), w.AddStream) }); err != nil {
			return err
		}
		return printf(cmd, "Wrote %s: %s\n", printable(flags.out), describeArchive(m))
	})
}

func newEnclaveImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import DELTA --dataset NAME",
		Short: "At the core, merge a delta's annotations and judge its actions",
		Long:  "Import a delta and report each action's fate. The exit status is 0 once the delta is judged, whatever the fates.",
		Args:  cobra.ExactArgs(1),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only print the fates that an import would give")
	request := sending(cmd, "Importing", func(d *client.Dataset, ctx context.Context, archive io.Reader, signature []byte) (enclave.Report, error) {
		if *dryRun {
			return d.PreviewDelta(ctx, archive, signature)
		}
		return d.ImportDelta(ctx, archive, signature)
	})
	return onDataset(cmd, printing(cmd, request, func(w io.Writer, report enclave.Report) error {
		if err := printFates(w, report.Actions); err != nil {
			return err
		}
		if report.WentBack {
			warn(cmd, fmt.Sprintf("this core has gone back since it made the enclave's bundle, as after a restore. The delta offers %d accepted actions again; "+
				"send the enclave a new bundle, and its next delta will offer any others", report.Forgotten))
		}
		summary := fmt.Sprintf("enclave %s: %d actions newly judged, %s", printable(report.Enclave), report.Judged, describeMerge(report.Annotations))
		if report.DryRun {
			return printf(cmd, "Dry run for %s; nothing changed\n", summary)
		}
		return printf(cmd, "From %s\n", summary)
	}))
}

func newFatesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "fates --dataset NAME", Short: "At the core, show what became of each enclave's latest actions", Args: cobra.NoArgs}
	request := func(d *client.Dataset, _ []string) (wire.ImportList, error) { return d.Imports(cmd.Context()) }
	return onDataset(cmd, printing(cmd, request, func(w io.Writer, list wire.ImportList) error {
		for _, imports := range list.Enclaves {
			fmt.Fprintf(w, "Enclave %s: %d actions judged\n", printable(imports.Enclave), imports.Total)
			if err := printFates(w, imports.Actions); err != nil {
				return err
			}
		}
		return nil
	}))
}

func describeMerge(merged crdt.Merged) string {
	text := fmt.Sprintf("%d annotations merged", merged.Changed)
	if merged.Refused > 0 {
		text += fmt.Sprintf(", %d refused (the first: %s)", merged.Refused, printable(merged.Reason))
	}
	return text
}

func printFates(w io.Writer, fates []enclave.Fate) error {
	if len(fates) == 0 {
		return nil
	}
	return printTable(w, "ACTION OBJECT ACTOR FATE CORE-REQUEST REASON", fates, func(f enclave.Fate) []string {
		reason := strings.Trim(string(f.Code)+": "+f.Message, ": ")
		if f.Performed && f.Outcome == enclave.Refused {
			reason += " (its outside effect has happened, and needs undoing)"
		}
		return []string{f.Action, f.Object, f.Actor, string(f.Outcome), f.Request, reason}
	})
}
