package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/wire"
)

func newDirectWritesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "writes --dataset NAME [--forget COMMIT]",
		Short: "At an enclave, print the writes that were not actions, as a SPARQL update",
		Long: "Only actions reach the core, and a bundle's data replaces what any other write has done. A copy of each such\n" +
			"write is kept. Review the update that this prints, and give it to 'ontic update' at the core.",
		Args: cobra.NoArgs,
	}
	var through string
	var out output
	registerNonEmpty(cmd, &through, "forget", "delete the copies of the replaced writes up to this `commit`")
	out.register(cmd)
	return onDataset(cmd, func(d *client.Dataset, _ []string) error {
		if through != "" {
			answer, err := d.ForgetDirectWrites(cmd.Context(), through)
			if err != nil {
				return err
			}
			return out.print(cmd, answer, false, func(io.Writer) error { return printf(cmd, "Forgot %d direct writes\n", answer.Forgotten) })
		}
		all := wire.DirectWritePage{Writes: []wire.DirectWrite{}}
		for more := true; more; more = all.Next != "" {
			page, err := d.DirectWrites(cmd.Context(), all.Next)
			if err != nil {
				return err
			}
			all.Writes, all.Next = append(all.Writes, page.Writes...), page.Next
		}
		return out.print(cmd, all, false, func(w io.Writer) error { return printDirectWrites(w, all.Writes) })
	})
}

func printDirectWrites(w io.Writer, writes []wire.DirectWrite) error {
	for _, write := range writes {
		c, state := write.Commit, "still in the data"
		if write.Replaced {
			state = "replaced by a bundle"
		}
		fmt.Fprintln(w, printable(fmt.Sprintf("# Commit %s by %s at %s, %s", c.ID, cmp.Or(c.Actor, "unknown writers"), formatTime(c.Time), state)))
		if err := cmp.Or(printDataOperation(w, "DELETE", write.Removed), printDataOperation(w, "INSERT", write.Added)); err != nil {
			return err
		}
	}
	return nil
}

func printDataOperation(w io.Writer, verb, nquads string) error {
	if nquads == "" {
		return nil
	}
	fmt.Fprintln(w, verb, "DATA {")
	err := rdfio.NewReader(strings.NewReader(nquads), rdfio.NQuads, rdfio.Options{Name: "a direct write"}).Each(func(q rdf.Quad) error {
		line := string(rdf.Quad{S: q.S, P: q.P, O: q.O}.Append(nil))
		if !q.G.IsZero() {
			line = fmt.Sprintf("GRAPH %v { %s }", q.G, line)
		}
		_, err := fmt.Fprintln(w, " ", line)
		return err
	})
	fmt.Fprintln(w, "} ;")
	return err
}
