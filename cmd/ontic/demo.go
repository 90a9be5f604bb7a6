package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/examples/commerce/warehouse"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sources"
)

const (
	demoDataset   = "commerce"
	warehouseFile = "warehouse.db"
)

func newDemoCommand() *cobra.Command {
	s := &server{folder: "demo"}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the server with the commerce example, its mock carrier and its warehouse database",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, s) },
	}
	s.register(cmd)
	return cmd
}

func runDemo(cmd *cobra.Command, s *server) error {
	listener, err := listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	mock := &http.Server{Handler: carrier.New(), ReadHeaderTimeout: time.Minute}
	go func() { _ = mock.Serve(listener) }() // until Close; should it fail sooner, requests say that the carrier is down
	defer mock.Close()
	carrierURL := "http://" + listener.Addr().String()
	s.services = map[string]actions.HTTPService{carrier.Service: {URL: carrierURL}}
	s.sources = map[string]sources.Location{warehouse.Source: {URL: "sqlite:" + warehouseFile, Write: true, Datasets: []string{demoDataset}}}
	demo := newDemoActors()
	s.demo = demo.actors
	s.prepare = func(ctx context.Context, catalog *dataset.Catalog, url, dataDir string) error {
		if err := warehouse.Create(ctx, filepath.Join(dataDir, warehouseFile)); err != nil {
			return fmt.Errorf("making the example's warehouse database: %w", err)
		}
		if err := installExample(ctx, catalog); err != nil {
			return fmt.Errorf("installing the example: %w", err)
		}
		if err := demo.createTokens(ctx, catalog); err != nil {
			return fmt.Errorf("making the example's actors: %w", err)
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), demoGuide(url, demo.link(url), carrierURL, dataDir))
		return err
	}
	return s.run(cmd)
}

// installExample adds whichever of the data and the ontology is missing, so a restart keeps what the
// user has changed and finishes a first start that was cut short.
func installExample(ctx context.Context, catalog *dataset.Catalog) error {
	pkg, err := commerce.Package()
	if err != nil {
		return err
	}
	write := dataset.Write{Actor: "demo"}
	d, err := catalog.Get(demoDataset)
	switch {
	case fault.Is(err, fault.NotFound):
		_, err = catalog.Load(ctx, demoDataset, dataset.Load{Write: write, Documents: slices.Values([]dataset.Document{commerce.Data})})
	case err == nil:
		if info, err := d.Describe(ctx); err != nil || info.Ontology != nil {
			return err
		}
	}
	if err == nil {
		_, err = catalog.Apply(ctx, demoDataset, dataset.Apply{Write: write, Package: pkg})
	}
	return err
}

// demoGuide says what to try next, in commands that can be pasted into a POSIX shell.
func demoGuide(url, consoleLink, carrierURL, dataDir string) string {
	server, tokenFile := "", filepath.Join(dataDir, adminTokenFile)
	if url != "http://"+defaultAddress || os.Getenv("ONTIC_SERVER") != "" {
		server = " --server " + shellQuote(url)
	}
	token := "$(cat " + shellQuote(tokenFile) + ")"
	if _, err := os.Stat(tokenFile); err != nil {
		token = "$" + adminTokenVariable
	}
	return strings.NewReplacer(
		"{url}", url, "{ontic}", invocation(), "{server}", server, "{target}", "--dataset "+demoDataset+server, "{token}", token,
		"{console}", consoleLink, "{carrier}", carrierURL, "{mcp}", url+"/v1/datasets/"+demoDataset+"/mcp",
		"{warehouse}", filepath.Join(dataDir, warehouseFile), "{endpoint}", shellQuote(url+"/v1/datasets/"+demoDataset+"/sparql"),
		"{query}", shellQuote(commerce.LateOrdersQuery), "{update}", shellQuote(commerce.RefusedUpdate),
	).Replace(`Ontic is serving the dataset "` + demoDataset + `" at {url}. Ctrl-C stops it.

Open the console. This link signs you in, and lets you switch among the example's actors:
  {console}

Or try these in another terminal.

Which orders will be late?
  {ontic} query {target} {query}

A write that breaks the ontology is refused whole, with the reason:
  {ontic} update {target} {update}

The shapes that are enforced:
  {ontic} ontology show {target}

Any SPARQL client can ask too:
  curl -H "Authorization: Bearer {token}" -H 'Accept: text/csv' --data-urlencode query={query} {endpoint}

Be an agent: a support lead in Korea, who may spend 25. Read the late order, and buy an upgrade for 18:
  LEAD=$({ontic} token create{server} --actor lead --role support-lead --attr region=KR --attr approvalLimit=25)
  ONTIC_TOKEN=$LEAD {ontic} tool call {target} get_object '{"object_type": "Order", "object_id": "ord-4821"}'
  ONTIC_TOKEN=$LEAD {ontic} request propose {target} expedite_shipment ord-4821 --key first --params '{"orderId": "ord-4821", "orderVersion": 1, "targetService": "two_day", "reason": "The carrier missed the pickup."}'

Repeat the last command: the mock carrier's ledger, at {carrier}/ledger, still has one purchase.
"next_day" costs 42 and waits for an approver; see docs/agents.md.

Stock is synced from the SQLite file {warehouse}, and a count writes back to it:
  ONTIC_TOKEN=$LEAD {ontic} request propose {target} record_stock_count stk-icn-cbl-905 --key count --params '{"counted": 138}'

Give a model the same tools over MCP, at {mcp} with $LEAD as its bearer token, or on standard input and output:
  ONTIC_TOKEN=$LEAD {ontic} mcp {target}
`)
}

// invocation is how the user can run this program again.
func invocation() string {
	self, err := os.Executable()
	if err != nil {
		return "ontic"
	}
	if onPath, err := exec.LookPath("ontic"); err == nil && sameFile(onPath, self) {
		return "ontic"
	}
	if _, err := os.Stat("cmd/ontic"); err == nil && strings.Contains(self, "go-build") {
		return "go run ./cmd/ontic"
	}
	return shellQuote(self)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
