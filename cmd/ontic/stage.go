package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/terminal"
)

func newStageCommand() *cobra.Command {
	show := &cobra.Command{Use: "show", Short: "Show the stages, the shadow agreement and the kill switch", Args: cobra.NoArgs}
	resume := &cobra.Command{Use: "resume", Short: "Reset the kill switch", Args: cobra.NoArgs}
	id := resume.Flags().String("id", "", "only if the suspension still has this `ID`, which 'stage show' gives")
	return group("stage", "Roll actions out in stages, and stop them",
		onControls(show, func(d *client.Dataset, _ []string) (actions.Controls, error) { return d.Controls(show.Context()) }),
		newStageSetCommand(), newSuspendCommand(),
		onControls(resume, func(d *client.Dataset, _ []string) (actions.Controls, error) {
			return d.ResumeIf(resume.Context(), *id)
		}))
}

func newStageSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set (read_only | shadow | supervised | approved | autonomous | inherit)", Short: "Set the stage of the dataset, or of one action", Args: cobra.ExactArgs(1),
	}
	action := cmd.Flags().String("action", "", "`name` of the action (default: all that have no stage of their own)")
	return onControls(cmd, func(d *client.Dataset, args []string) (actions.Controls, error) {
		return d.SetStage(cmd.Context(), *action, actions.Stage(args[0]))
	})
}

func newSuspendCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "suspend --owner NAME", Short: "Throw the kill switch, which stops all execution", Args: cobra.NoArgs}
	owner := cmd.Flags().String("owner", "", "`name` of who answers for it")
	reason := cmd.Flags().String("reason", "", "`text` that refused callers are given")
	mustRequire(cmd, "owner")
	return onControls(cmd, func(d *client.Dataset, _ []string) (actions.Controls, error) {
		return d.Suspend(cmd.Context(), *owner, *reason)
	})
}

// onControls makes a command print the controls as it leaves them.
func onControls(cmd *cobra.Command, run func(*client.Dataset, []string) (actions.Controls, error)) *cobra.Command {
	return onDataset(cmd, printing(cmd, run, printControls))
}

func printControls(w io.Writer, c actions.Controls) error {
	if s := c.Suspension; s != nil {
		notice := fmt.Sprintf("Suspended by %s at %s; the owner is %s. %s", s.Actor, formatTime(s.Time), s.Owner, s.Reason)
		fmt.Fprintln(w, terminal.Escape(notice, ""))
		for _, also := range s.Also {
			notice := fmt.Sprintf("Also by %s at %s; the owner is %s. %s", also.Actor, formatTime(also.Time), also.Owner, also.Reason)
			fmt.Fprintln(w, terminal.Escape(notice, ""))
		}
		if s.ID != "" && (c.Core == nil || c.Core.Suspension == nil) {
			fmt.Fprintln(w, "To lift this and nothing newer, give 'ontic stage resume' --id", printable(s.ID))
		}
	}
	if core := c.Core; core != nil && core.Suspension != nil {
		fmt.Fprintln(w, "The kill switch is thrown at the core, and only a new bundle lifts that")
	} else if core != nil {
		fmt.Fprintln(w, "Each stage is the stricter of this enclave's and the core's")
	}
	if c.KeepArgumentsSeconds > 0 {
		fmt.Fprintln(w, "Arguments are erased after", time.Duration(c.KeepArgumentsSeconds)*time.Second)
	}
	const others = "*"
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.Stages)), maps.Keys(c.Shadow))
	slices.Sort(names)
	return printTable(w, "ACTION STAGE AGREED DISAGREED", append(slices.Compact(names), others), func(name string) []string {
		row := []string{name, string(cmp.Or(c.Stages[name], c.Stage)), "", ""}
		if tally, reviewed := c.Shadow[name]; reviewed {
			row[2], row[3] = strconv.Itoa(tally.Agreed), strconv.Itoa(tally.Disagreed)
		}
		return row
	})
}
