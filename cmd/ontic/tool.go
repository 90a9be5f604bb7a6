package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/wire"
)

func newToolCommand() *cobra.Command {
	return group("tool", "List and call the agent tools", newToolListCommand(), newToolCallCommand())
}

func newToolListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tools that the token has; as JSON, with their schemas", Args: cobra.NoArgs}
	dialect := schemasFlag(cmd)
	list := func(d *client.Dataset, ctx context.Context) ([]wire.ToolDefinition, error) {
		return d.WithSchemas(*dialect).Tools(ctx)
	}
	return onDataset(cmd, listing(cmd, list, "NAME READ-ONLY TITLE", func(t wire.ToolDefinition) []string {
		return []string{t.Name, strconv.FormatBool(t.Annotations.ReadOnly), t.Title}
	}))
}

func schemasFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("schemas", "", "write the input schemas in this `dialect`: openai-strict or gemini")
}

func newToolCallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "call TOOL [JSON]", Short: "Call a tool and print its answer", Args: cobra.RangeArgs(1, 2),
		Example: `  ontic tool call --dataset commerce get_object '{"object_type": "Order", "object_id": "ord-4821"}'`,
	}
	return onDatasetAsJSON(cmd, func(d *client.Dataset, args []string) (json.RawMessage, error) {
		return d.CallTool(cmd.Context(), args[0], json.RawMessage(cmp.Or(args[1:]...)))
	})
}

func newMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp --dataset NAME",
		Short: "Serve a dataset's tools over MCP on standard input and output",
		Long: "Serve a dataset's tools over MCP on standard input and output, by calling its server.\n" +
			"ONTIC_TOKEN must hold the agent's own token. Your server's admin token is never used in its place.",
		Args: cobra.NoArgs,
	}
	toolsets := cmd.Flags().StringSlice("toolset", nil, "give only the tools of the toolsets with these `names`")
	dialect := schemasFlag(cmd)
	return onDatasetAsAgent(cmd, func(d *client.Dataset, _ []string) error {
		d = d.WithToolsets(*toolsets...).WithSchemas(*dialect)
		if _, err := d.Tools(cmd.Context()); err != nil { // a client shows why its server would not start
			return err
		}
		return tools.ServeStdio(cmd.Context(), d)
	})
}

// onDatasetAsAgent is onDataset for a command that hands the credential to a model, which must not
// become the local admin merely because no token was given.
func onDatasetAsAgent(cmd *cobra.Command, run func(d *client.Dataset, args []string) error) *cobra.Command {
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		if strings.TrimSpace(os.Getenv("ONTIC_TOKEN")) == "" {
			return errors.New("set ONTIC_TOKEN to the agent's own token, from: ontic token create --actor ID --role ROLE")
		}
		return run(d, args)
	})
}
