package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/validation/report"
)

const (
	serverFlag    = "server"
	caFlag        = "ca-cert"
	datasetFlag   = "dataset"
	localFlag     = "local"
	minCommitFlag = "min-commit"
)

// connect returns a client for the server that the command names. The token is the environment's,
// or else that of this user's own server at that very address.
func connect(cmd *cobra.Command) (*client.Client, error) {
	c, err := newClient(cmd)
	if err != nil {
		return nil, err
	}
	local := cmd.Flag(localFlag).Value.String() == "true"
	return c.WithFreshness(dataset.Freshness{Local: local, AtLeast: cmd.Flag(minCommitFlag).Value.String()}), nil
}

func newClient(cmd *cobra.Command) (*client.Client, error) {
	server := cmp.Or(cmd.Flag(serverFlag).Value.String(), os.Getenv("ONTIC_SERVER"), defaultAddress)
	address, err := client.ParseServer(server)
	if err != nil {
		return nil, err
	}
	token := strings.TrimSpace(os.Getenv("ONTIC_TOKEN"))
	if token == "" {
		if local, secret, ok := discover(address); ok {
			server, token = local, secret
		}
	}
	caFile := cmp.Or(cmd.Flag(caFlag).Value.String(), os.Getenv("ONTIC_CA_CERT"))
	if caFile == "" {
		return client.New(server, token)
	}
	ca, err := os.ReadFile(caFile)
	if err != nil {
		return nil, withoutOperation(err)
	}
	return client.New(server, token, client.WithCA(ca))
}

// onServer makes run the work of a command that talks to a server.
func onServer(cmd *cobra.Command, run func(c *client.Client, args []string) error) *cobra.Command {
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		c, err := connect(cmd)
		if err != nil {
			return err
		}
		return run(c, args)
	}
	return cmd
}

// onDataset makes run the work of a command on the dataset that --dataset names.
func onDataset(cmd *cobra.Command, run func(d *client.Dataset, args []string) error) *cobra.Command {
	name := cmd.Flags().String(datasetFlag, "", "`name` of the dataset")
	mustRequire(cmd, datasetFlag)
	return onServer(cmd, func(c *client.Client, args []string) error { return run(c.Dataset(*name), args) })
}

// await shows a spinner while a request is out.
func await[T any](cmd *cobra.Command, label string, request func() (T, error)) (T, error) {
	p := startProgress(cmd.ErrOrStderr(), label, 0)
	defer p.stop()
	return request()
}

// printAnswer copies a server's answer to standard output.
func printAnswer(cmd *cobra.Command, label string, request func() (io.ReadCloser, error)) error {
	p := startProgress(cmd.ErrOrStderr(), label, 0)
	defer p.stop()
	answer, err := request()
	if err != nil {
		return err
	}
	defer answer.Close()
	_, err = io.Copy(p.until(cmd.OutOrStdout()), answer)
	return err
}

// An output is the --format of a command that prints a record or a list.
type output struct{ json bool }

func (o *output) register(cmd *cobra.Command) { cmd.Flags().Var(o, "format", "text or json") }

func (o *output) Type() string { return "format" }

func (o *output) String() string {
	if o.json {
		return "json"
	}
	return "text"
}

func (o *output) Set(name string) error {
	if name != "text" && name != "json" {
		return errors.New("it must be text or json")
	}
	o.json = name == "json"
	return nil
}

func printJSON[T any](cmd *cobra.Command, value T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printResult reports a write, with its warnings as diagnostics.
func (o *output) printResult(cmd *cobra.Command, result dataset.Result) error {
	if o.json {
		return printJSON(cmd, result)
	}
	if result.Report != nil {
		if err := result.Report.Write(cmd.ErrOrStderr(), report.Text); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), describeResult(result))
	return err
}

func describeResult(result dataset.Result) string {
	if !result.Changed {
		return "Nothing changed; the latest commit is " + result.Commit.ID
	}
	text := fmt.Sprintf("Commit %s: %d added, %d removed", result.Commit.ID, result.Added, result.Removed)
	if c := result.Commit; c.Kind != "" {
		text += fmt.Sprintf(" (%s, authority %s)", c.Kind, c.Authority)
	}
	return text
}
