package main

import (
	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
)

func newUpdateCommand() *cobra.Command {
	var t queryText
	var update client.Update
	var out output
	cmd := &cobra.Command{
		Use:     "update --dataset NAME (TEXT | --file FILE)",
		Short:   "Commit a SPARQL update",
		Example: "  ontic update --dataset campus 'DELETE WHERE { <urn:sensor:7> ?p ?o }'",
	}
	t.register(cmd)
	out.register(cmd)
	registerDryRun(cmd, &update.DryRun)
	registerNonEmpty(cmd, &update.IfCommit, "if-commit", "refuse unless this `ID` is still the latest commit's")
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		if err := t.read(cmd, args); err != nil {
			return err
		}
		update.Text, update.Base = t.content, t.base
		result, err := await(cmd, "Updating", func() (dataset.Result, error) { return d.Update(cmd.Context(), update) })
		if err != nil {
			return out.printRefused(cmd, t.locate(err))
		}
		return out.printResult(cmd, result)
	})
}
