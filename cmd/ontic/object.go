package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/wire"
)

func newObjectCommand() *cobra.Command {
	return group("object", "Read and write typed objects as JSON",
		newObjectTypesCommand(), newObjectGetCommand(), newObjectSearchCommand(), newObjectResolveCommand(),
		newObjectLinksCommand(), newObjectAggregateCommand(),
		newObjectWriteCommand(objects.Put, "Create an object, or replace its fields"),
		newObjectWriteCommand(objects.Patch, "Set some of an object's fields; null clears one"),
		newObjectWriteCommand(objects.Delete, "Delete an object and the links to it"),
		newObjectBatchCommand())
}

// onDatasetAsJSON makes a command print the JSON answer to a request.
func onDatasetAsJSON[T any](cmd *cobra.Command, request func(d *client.Dataset, args []string) (T, error)) *cobra.Command {
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		answer, err := request(d, args)
		if err != nil {
			return err
		}
		return printJSON(cmd, answer)
	})
}

// onObjectRead is onDatasetAsJSON with one more member in the answer, read_at, as the tool for that read gives it.
func onObjectRead[T any](cmd *cobra.Command, request func(d *client.Dataset, args []string) (T, error)) *cobra.Command {
	return onDatasetAsJSON(cmd, func(d *client.Dataset, args []string) (json.RawMessage, error) {
		var readAt string
		answer, err := request(d.OnCommit(func(id string) { readAt = id }), args)
		if err != nil {
			return nil, err
		}
		return tools.WithReadAt(answer, readAt)
	})
}

func registerNames(cmd *cobra.Command, names *objects.Names, flag, usage string) {
	cmd.Flags().StringSliceVar((*[]string)(names), flag, nil, usage)
}

func registerFields(cmd *cobra.Command, fields *objects.Names) {
	registerNames(cmd, fields, "fields", "`names` of the properties and links to give")
}

func registerFilter(cmd *cobra.Command, filter *json.RawMessage) {
	cmd.Flags().Func("filter", "`JSON` conditions, such as {\"total\": {\"gt\": 100}}", func(text string) error {
		*filter = json.RawMessage(text)
		return nil
	})
}

func registerSelection(cmd *cobra.Command, filter *json.RawMessage, orderBy *objects.Names, limit *int) {
	registerFilter(cmd, filter)
	registerNames(cmd, orderBy, "order-by", "`names` to sort by, with - before those that descend")
	cmd.Flags().IntVar(limit, "limit", objects.DefaultLimit, "the most to print")
}

func registerCursor(cmd *cobra.Command, cursor *string) {
	cmd.Flags().StringVar(cursor, "cursor", "", "the next_cursor of the previous page")
}

func newObjectTypesCommand() *cobra.Command {
	var r objects.DescribeRequest
	cmd := &cobra.Command{Use: "types [TYPE]", Short: "Describe the object types, or one in full", Args: cobra.MaximumNArgs(1)}
	cmd.Flags().StringVar(&r.Search, "search", "", "`words` that the names must hold")
	registerCursor(cmd, &r.Cursor)
	return onObjectRead(cmd, func(d *client.Dataset, args []string) (objects.Description, error) {
		r.Type = cmp.Or(args...)
		return d.ObjectTypes(cmd.Context(), r)
	})
}

func newObjectGetCommand() *cobra.Command {
	var r objects.GetRequest
	cmd := &cobra.Command{Use: "get TYPE ID", Short: "Print an object", Args: cobra.ExactArgs(2)}
	registerFields(cmd, &r.Fields)
	return onObjectRead(cmd, func(d *client.Dataset, args []string) (objects.Object, error) {
		r.Type, r.ID = args[0], args[1]
		return d.Object(cmd.Context(), r)
	})
}

func newObjectSearchCommand() *cobra.Command {
	var r objects.SearchRequest
	cmd := &cobra.Command{
		Use: "search TYPE", Short: "Print a page of the objects that meet a filter", Args: cobra.ExactArgs(1),
		Long:    "Print a page of the objects that meet a filter.\n\n" + wire.FilterHelp,
		Example: `  ontic object search --dataset commerce Order --filter '{"customer": {"tier": "gold"}}' --order-by -total`,
	}
	registerSelection(cmd, &r.Filter, &r.OrderBy, &r.Limit)
	registerFields(cmd, &r.Fields)
	registerCursor(cmd, &r.Cursor)
	registerRanking(cmd, &r)
	return onObjectRead(cmd, func(d *client.Dataset, args []string) (objects.Page, error) {
		r.Type = args[0]
		return d.SearchObjects(cmd.Context(), r)
	})
}

func newObjectLinksCommand() *cobra.Command {
	var r objects.LinksRequest
	cmd := &cobra.Command{Use: "links TYPE ID LINK", Short: "Print a page of the objects that one links to", Args: cobra.ExactArgs(3)}
	registerSelection(cmd, &r.Filter, &r.OrderBy, &r.Limit)
	registerFields(cmd, &r.Fields)
	registerCursor(cmd, &r.Cursor)
	return onObjectRead(cmd, func(d *client.Dataset, args []string) (objects.Page, error) {
		r.Type, r.ID, r.Link = args[0], args[1], args[2]
		return d.Links(cmd.Context(), r)
	})
}

func newObjectAggregateCommand() *cobra.Command {
	var r objects.AggregateRequest
	cmd := &cobra.Command{
		Use: "aggregate TYPE [AGGREGATE]...", Short: "Count, sum and average objects, in groups", Args: cobra.MinimumNArgs(1),
		Example: "  ontic object aggregate --dataset commerce Order count 'sum(total)' --group-by region,customer.tier",
	}
	registerSelection(cmd, &r.Filter, &r.OrderBy, &r.Limit)
	registerNames(cmd, &r.GroupBy, "group-by", "`names` of the fields to group by")
	return onObjectRead(cmd, func(d *client.Dataset, args []string) (objects.Groups, error) {
		r.Type, r.Aggregates = args[0], args[1:]
		return d.AggregateObjects(cmd.Context(), r)
	})
}

func newObjectWriteCommand(op objects.Op, summary string) *cobra.Command {
	cmd := &cobra.Command{Use: string(op) + " TYPE ID", Short: summary, Args: cobra.ExactArgs(2)}
	if op != objects.Delete {
		cmd.Use, cmd.Args = cmd.Use+" FILE", cobra.ExactArgs(3)
		cmd.Long = summary + `. The file, or - for standard input, holds {"properties": {...}, "links": {...}}.`
	}
	version := cmd.Flags().Uint64("if-version", 0, "refuse unless the object is at this `version`; 0: unless it is new")
	return onEdits(cmd, func(args []string) ([]objects.Edit, error) {
		var edit objects.Edit
		if op != objects.Delete {
			if err := readJSON(cmd, args[2], &edit); err != nil {
				return nil, err
			}
		}
		if err := edit.Address(op, args[0], args[1]); err != nil {
			return nil, err
		}
		if cmd.Flags().Changed("if-version") {
			if edit.Version != nil && *edit.Version != *version {
				return nil, fault.New(fault.StaleVersion, "%s has version %d and --if-version is %d, so both cannot hold", args[2], *edit.Version, *version)
			}
			edit.Version = version
		}
		return []objects.Edit{edit}, nil
	})
}

func newObjectBatchCommand() *cobra.Command {
	const summary = "Put, patch and delete objects in one commit"
	cmd := &cobra.Command{
		Use: "batch FILE", Short: summary, Args: cobra.ExactArgs(1),
		Long: summary + `. The file, or - for standard input, holds {"edits": [{"op", "type", "id", "version", "properties", "links"}]}.`,
	}
	return onEdits(cmd, func(args []string) ([]objects.Edit, error) {
		var batch wire.EditBatch
		err := readJSON(cmd, args[0], &batch)
		return batch.Edits, err
	})
}

// onEdits makes a command commit some edits.
func onEdits(cmd *cobra.Command, read func(args []string) ([]objects.Edit, error)) *cobra.Command {
	var out output
	var dryRun bool
	out.register(cmd)
	registerDryRun(cmd, &dryRun)
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		edits, err := read(args)
		if err != nil {
			return err
		}
		send, verb := d.EditObjects, "is"
		if dryRun {
			send, verb = d.PreviewEdits, "would be"
		}
		result, err := send(cmd.Context(), edits...)
		if err != nil {
			return err
		} else if out.json {
			return printJSON(cmd, result)
		}
		for _, object := range result.Objects {
			outcome := fmt.Sprint("at version ", object.Version)
			if object.Deleted {
				outcome = "deleted"
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), printable(object.Type+" "+object.ID), verb, outcome); err != nil {
				return err
			}
		}
		return out.printResult(cmd, result.Result)
	})
}

// readJSON decodes the one value in a file, or for "-" in standard input.
func readJSON[T any](cmd *cobra.Command, path string, value *T) (err error) {
	var text []byte
	if path == stdinPath {
		text, err = io.ReadAll(cmd.InOrStdin())
	} else {
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return withoutOperation(err)
	}
	if err := strictjson.Decode(text, value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
