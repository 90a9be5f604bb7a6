package main

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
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
