package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/enclave/crdt"
)

func newAnnotationCommand() *cobra.Command {
	return group("annotation", "Read and edit an object's tags, notes and counters, which need no quorum",
		annotationCommand("get TYPE ID", "Show an object's annotations", cobra.ExactArgs(2), nil),
		annotationCommand("tag TYPE ID TAG...", "Add tags", cobra.MinimumNArgs(3), func(tags []string) (crdt.Edit, error) {
			return crdt.Edit{AddTags: tags}, nil
		}),
		annotationCommand("untag TYPE ID TAG...", "Remove tags", cobra.MinimumNArgs(3), func(tags []string) (crdt.Edit, error) {
			return crdt.Edit{RemoveTags: tags}, nil
		}),
		annotationCommand("note TYPE ID NAME TEXT", "Set a note; an empty text erases it", cobra.ExactArgs(4), func(args []string) (crdt.Edit, error) {
			return crdt.Edit{Notes: map[string]string{args[0]: args[1]}}, nil
		}),
		annotationCommand("count TYPE ID NAME [AMOUNT]", "Add 1, or an amount, to a counter; put -- before a negative one", cobra.RangeArgs(3, 4), countEdit),
	)
}

func countEdit(args []string) (_ crdt.Edit, err error) {
	amount := int64(1)
	if len(args) > 1 {
		if amount, err = strconv.ParseInt(args[1], 10, 64); err != nil {
			return crdt.Edit{}, fmt.Errorf("the amount must be a whole number, not %q", args[1])
		}
	}
	return crdt.Edit{Counters: map[string]int64{args[0]: amount}}, nil
}

// annotationCommand makes the edit, if any, that the arguments after the ID give, and prints the result.
func annotationCommand(use, short string, count cobra.PositionalArgs, editOf func([]string) (crdt.Edit, error)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: count}
	request := func(d *client.Dataset, args []string) (enclave.Annotations, error) {
		target := enclave.Target{Type: args[0], ID: args[1]}
		if editOf == nil {
			return d.Annotations(cmd.Context(), target)
		}
		edit, err := editOf(args[2:])
		if err != nil {
			return enclave.Annotations{}, err
		}
		return d.Annotate(cmd.Context(), target, enclave.Annotate{AnnotationEdit: edit})
	}
	return onDataset(cmd, printing(cmd, request, func(w io.Writer, annotations enclave.Annotations) error {
		return printTable(w, "KIND NAME VALUE BY", annotationRows(annotations.AnnotationState), slices.Clone)
	}))
}

func annotationRows(state crdt.State) (rows [][]string) {
	for _, tag := range state.Tags {
		rows = append(rows, []string{"tag", tag, "", ""})
	}
	for _, name := range slices.Sorted(maps.Keys(state.Notes)) {
		note := state.Notes[name]
		rows = append(rows, []string{"note", name, note.Text, note.Actor + " at " + note.Site})
	}
	for _, name := range slices.Sorted(maps.Keys(state.Counters)) {
		rows = append(rows, []string{"counter", name, strconv.FormatInt(state.Counters[name], 10), ""})
	}
	for _, refused := range state.Refused {
		rows = append(rows, []string{"refused " + refused.Kind, refused.Name, "the core refused it: " + refused.Reason, refused.Actor})
	}
	return rows
}
