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
		newEnclaveInitCommand(), newInstallCommand(), newEnclaveStatusCommand(), newEnclaveExportCommand(), newEnclaveImportCommand(), newFatesCommand())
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
		return printf(cmd, "Installed bundle %d. Local actions: %d accepted by the core, %d dropped, %d kept\n",
			installed.Serial, installed.Accepted, installed.Dropped, installed.Kept)
	}))
}

func newEnclaveStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status --dataset NAME", Short: "At an enclave, show its bundle and what became of its actions", Args: cobra.NoArgs}
	request := func(d *client.Dataset, _ []string) (enclave.Status, error) { return d.EnclaveStatus(cmd.Context()) }
	return onDataset(cmd, printing(cmd, request, func(w io.Writer, status enclave.Status) error {
		fmt.Fprintln(w, printable(fmt.Sprintf("Enclave %s runs bundle %d of %s, signed by key %s",
			status.Enclave, status.Bundle.Serial, formatTime(status.Bundle.Created), status.Bundle.Key)))
		return printFates(w, status.Actions)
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
	request := sending(cmd, "Importing", (*client.Dataset).ImportDelta)
	return onDataset(cmd, printing(cmd, request, func(w io.Writer, report enclave.Report) error {
		if err := printFates(w, report.Actions); err != nil {
			return err
		}
		return printf(cmd, "From enclave %s: %d actions newly judged, %s\n",
			printable(report.Enclave), report.Judged, describeMerge(report.Annotations))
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
