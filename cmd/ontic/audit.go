package main

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/strictjson"
)

func newAuditCommand() *cobra.Command {
	head := &cobra.Command{Use: "head", Short: "Print the signed head of the chain, to keep elsewhere", Args: cobra.NoArgs}
	return group("audit", "Read, export and verify the audit log",
		newAuditListCommand(), newAuditExportCommand(), newAuditVerifyCommand(), newAuditEraseCommand(), newAuditRetainCommand(),
		onDatasetAsJSON(head, func(d *client.Dataset, _ []string) (actions.Head, error) { return d.AuditHead(head.Context()) }))
}

func registerTime(cmd *cobra.Command, moment *time.Time, flag, usage string) {
	cmd.Flags().Func(flag, usage, func(text string) (err error) {
		if *moment, err = time.Parse(time.RFC3339, text); err != nil {
			return errors.New("it must be a time such as 2026-01-31T09:00:00Z")
		}
		return nil
	})
}

func registerAuditFilter(cmd *cobra.Command) *actions.AuditFilter {
	var f actions.AuditFilter
	registerSubject(cmd, &f.Actor, &f.Action, &f.Object)
	cmd.Flags().StringVar(&f.Request, "request", "", "only the request with this `ID`")
	cmd.Flags().StringVar(&f.Kind, "kind", "", "only this `kind` of event, such as refusal")
	cmd.Flags().StringVar(&f.State, "state", "", "only events that left a request in this `state`")
	cmd.Flags().Uint64Var(&f.After, "after", 0, "start after the event with this `number`")
	registerTime(cmd, &f.Since, "since", "only from this `time` on")
	registerTime(cmd, &f.Until, "until", "only before this `time`")
	return &f
}

func newAuditListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the events that you may read, oldest first", Args: cobra.NoArgs}
	filter := registerAuditFilter(cmd)
	cmd.Flags().IntVar(&filter.Limit, "limit", 0, "the most to print (default 100)")
	request := func(d *client.Dataset, _ []string) (actions.AuditPage, error) { return d.Audit(cmd.Context(), *filter) }
	list := printing(cmd, request, func(w io.Writer, page actions.AuditPage) error {
		if page.Next != 0 {
			defer fmt.Fprintln(cmd.ErrOrStderr(), "For more, add --after", page.Next)
		}
		return printEvents(w, page.Entries)
	})
	return onDataset(cmd, followable(cmd, "limit", list, func(d *client.Dataset) error { return followAudit(cmd, d, *filter) }))
}

const eventHeadings = "N TIME KIND ACTOR ACTION OBJECT REQUEST STATE NOTE"

func printEvents(w io.Writer, entries []actions.Entry) (err error) {
	events := make([]actions.Event, len(entries))
	for i := range entries {
		if events[i], err = entries[i].Decode(); err != nil {
			return err
		}
	}
	return printTable(w, eventHeadings, events, eventRow)
}

func eventRow(e actions.Event) []string {
	return []string{
		strconv.FormatUint(e.Sequence, 10), formatTime(e.Time), string(e.Kind), e.Actor, e.Action,
		cmp.Or(e.Object, &actions.ObjectRef{}).ID, e.Request, string(e.State), cmp.Or(string(e.Error), e.Note, string(e.Fate)),
	}
}

func newAuditExportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print the events that you may read, as JSON lines", Args: cobra.NoArgs}
	filter := registerAuditFilter(cmd)
	return onDataset(cmd, func(d *client.Dataset, _ []string) error {
		return printAnswer(cmd, "exporting", func() (io.ReadCloser, error) { return d.ExportAudit(cmd.Context(), *filter) })
	})
}

func newAuditVerifyCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "verify (--dataset NAME | EXPORT --head FILE --key KEY)",
		Short: "Check the audit chain on the server, or a whole export without one",
		Args:  cobra.MaximumNArgs(1),
	}
	out.register(cmd)
	name := cmd.Flags().String(datasetFlag, "", "`name` of the dataset")
	head := cmd.Flags().String("head", "", "`file` that 'ontic audit head' printed")
	key := cmd.Flags().String("key", "", "the `publicKey` of a head that you trust, in base64")
	verify := func(args []string) (actions.Verification, error) {
		switch {
		case *name == "" && len(args) == 1 && *head != "" && *key != "":
			return verifyExport(cmd, args[0], *head, *key)
		case *name == "" || len(args) > 0 || *head+*key != "":
			return actions.Verification{}, usageError(cmd, errors.New("give either --dataset, or an export with --head and --key"))
		}
		c, err := connect(cmd)
		if err != nil {
			return actions.Verification{}, err
		}
		return c.Dataset(*name).VerifyAudit(cmd.Context())
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		verdict, err := await(cmd, "Verifying", func() (actions.Verification, error) { return verify(args) })
		if err != nil {
			return err
		}
		return out.print(cmd, verdict, !verdict.Valid, func(io.Writer) error { return printf(cmd, "%s\n", describeVerification(verdict)) })
	}
	return cmd
}

func verifyExport(cmd *cobra.Command, export, headFile, encodedKey string) (none actions.Verification, _ error) {
	key, err := base64.StdEncoding.DecodeString(encodedKey)
	if err != nil {
		return none, errors.New("--key must be a head's publicKey, in base64")
	}
	text, err := os.ReadFile(headFile)
	if err != nil {
		return none, withoutOperation(err)
	}
	var head actions.Head
	if err := strictjson.Decode(text, &head); err != nil {
		return none, fmt.Errorf("%s is not the head of an audit chain: %w", headFile, err)
	}
	if export == stdinPath {
		return actions.VerifyExport(cmd.InOrStdin(), head, key)
	}
	file, err := os.Open(export)
	if err != nil {
		return none, withoutOperation(err)
	}
	defer file.Close()
	return actions.VerifyExport(file, head, key)
}

func describeVerification(v actions.Verification) string {
	switch {
	case !v.Valid:
		return "The audit chain is broken: " + printable(v.Problem)
	case v.Unsigned > 0:
		return fmt.Sprintf("The audit chain is intact up to the head, at event %d; it does not vouch for the %d after it", v.Events-v.Unsigned, v.Unsigned)
	default:
		return fmt.Sprintf("The audit chain is intact: %d events, %d with their arguments erased", v.Events, v.Erased)
	}
}

func newAuditEraseCommand() *cobra.Command {
	var before time.Time
	cmd := &cobra.Command{Use: "erase --before TIME", Short: "Erase the arguments of earlier events, keeping the chain whole", Args: cobra.NoArgs}
	registerTime(cmd, &before, "before", "the `time` from which arguments are kept")
	mustRequire(cmd, "before")
	return onDataset(cmd, func(d *client.Dataset, _ []string) error {
		events, err := await(cmd, "Erasing", func() (int, error) { return d.EraseArguments(cmd.Context(), before) })
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Erased the arguments of %d events\n", events)
		}
		return err
	})
}

func newAuditRetainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "retain DURATION", Short: "Erase arguments once they are this old, such as 2160h; 0 keeps them", Args: cobra.ExactArgs(1)}
	return onControls(cmd, func(d *client.Dataset, args []string) (actions.Controls, error) {
		keep, err := time.ParseDuration(args[0])
		if err != nil {
			return actions.Controls{}, fmt.Errorf("%q is not a duration such as 2160h", args[0])
		}
		return d.SetRetention(cmd.Context(), keep)
	})
}
