package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/federation"
	"github.com/onticdb/ontic/sparql/results"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/validation"
)

type queryCommand struct {
	*cobra.Command
	text             queryText
	language, format string
	explain, exact   bool
	timeout          time.Duration

	dataset, asOf                 string
	asIf, asIfRequest, asIfAction string
	asIfFile                      queryText

	data, named, allowedHosts []string
	contact                   string
	input                     inputFlags
	union, strict             bool
	inference                 inferenceFlags
}

func newQueryCommand() *cobra.Command {
	q := &queryCommand{Command: &cobra.Command{
		Use:   "query [--data FILE]... [--named IRI=FILE]... [--dataset NAME] (TEXT | --file FILE)",
		Short: "Run a query over files or over a server's dataset",
		Example: "  ontic query --data building.ttl 'SELECT * { ?s a ?type } LIMIT 10'\n" +
			"  ontic query --dataset commerce --file late-orders.rq --format csv",
	}}
	q.RunE = func(_ *cobra.Command, args []string) error { return q.run(args) }
	q.text.register(q.Command)
	flags := q.Flags()
	flags.StringVar(&q.format, "format", "", "`format`: table (default), json, xml, csv or tsv; for a graph, an RDF format (default turtle)")
	flags.StringVar(&q.language, "language", "sparql", "`language` of the query: sparql, gizmo or graphql")
	flags.BoolVar(&q.explain, "explain", false, "run the query and print its plan, with estimated and actual rows")
	flags.BoolVar(&q.exact, "exact", false, "in CSV, put no apostrophe before text that a spreadsheet would run as a formula")
	flags.DurationVar(&q.timeout, "timeout", 0, "time limit, such as 30s")
	flags.StringVar(&q.dataset, datasetFlag, "", "`name` of a server's dataset")
	flags.StringVar(&q.asOf, "as-of", "", "query the dataset as of a `commit` ID or RFC 3339 time")
	registerNonEmpty(q.Command, &q.asIf, "as-if", "answer as if this SPARQL `update` had been committed, and commit nothing")
	registerNonEmpty(q.Command, &q.asIfFile.file, "as-if-file", "the same, for the update in a `file`")
	registerNonEmpty(q.Command, &q.asIfRequest, "as-if-request", "answer as if the open action request with this `ID` had succeeded")
	registerNonEmpty(q.Command, &q.asIfAction, "as-if-action", "answer as if a proposal had succeeded: the `JSON` of its action_type, object_id and params")
	q.MarkFlagsMutuallyExclusive("as-of", "as-if", "as-if-file", "as-if-request", "as-if-action")
	flags.StringArrayVar(&q.data, "data", nil, "`file` or folder to query; repeats")
	flags.StringArrayVar(&q.named, "named", nil, "`IRI=FILE` to query as a named graph; repeats")
	flags.StringVar(&q.input.from, "from", "", "`format` of the files (default: by file name; trig for -)")
	q.input.registerMaxErrors(q.Command)
	q.input.contexts.register(q.Command)
	flags.BoolVar(&q.union, "union-default-graph", false, "put the files of --named in the default graph too")
	flags.BoolVar(&q.strict, "strict-default-graph", false, "keep the named graphs of --data out of the default graph")
	q.MarkFlagsMutuallyExclusive("union-default-graph", "strict-default-graph")
	flags.StringArrayVar(&q.allowedHosts, "allow-host", nil, "`host` that SERVICE may reach in a query over files; repeats")
	flags.StringVar(&q.contact, "contact", os.Getenv("ONTIC_CONTACT"), "e-mail `address` or URL that SERVICE gives to endpoints in a query over files (default $ONTIC_CONTACT)")
	q.inference.register(q.Command, "the files")
	return q.Command
}

func (q *queryCommand) run(args []string) error {
	if err := q.checkFlags(); err != nil {
		return usageError(q.Command, err)
	}
	if err := q.text.read(q.Command, args); err != nil {
		return err
	}
	if q.language != "sparql" {
		return q.traverse()
	}
	parsing := syntax.Options{Base: q.text.base}
	if q.dataset != "" {
		parsing.Base = cmp.Or(parsing.Base, "http://server/") // only the form matters: the server parses it again
	}
	query, err := syntax.ParseQuery(q.text.content, parsing)
	if err != nil {
		return q.text.locate(err)
	}
	format, mediaType, err := q.outputFormat(query.Form)
	if err != nil {
		return err
	}
	if q.dataset != "" {
		return q.askServer((*client.Dataset).Query, mediaType)
	}
	return q.askFiles(query, format)
}

// checkFlags refuses a flag that would be ignored.
func (q *queryCommand) checkFlags() error {
	refuse := func(reason string, names ...string) error {
		if i := slices.IndexFunc(names, q.Flags().Changed); i >= 0 {
			return fmt.Errorf("--%s %s", names[i], reason)
		}
		return nil
	}
	var err error
	switch q.language {
	case "sparql":
	case "gizmo", "graphql":
		err = refuse("applies only to SPARQL", "format", "explain", "exact", "union-default-graph", "strict-default-graph", "allow-host",
			"as-if", "as-if-file", "as-if-request", "as-if-action", "owl", "rdfs", "rules")
	default:
		err = fmt.Errorf("--language must be sparql, gizmo or graphql, not %q", q.language)
	}
	if q.dataset == "" {
		return cmp.Or(err, refuse("needs a name", datasetFlag), refuse("needs --dataset", "as-of", "as-if", "as-if-file", "as-if-request", "as-if-action", serverFlag))
	}
	return cmp.Or(err, refuse("applies to files, not to --dataset", "data", "named", "from", "context", "contact", "max-errors", "union-default-graph", "strict-default-graph", "allow-host",
		"owl", "rdfs", "rules"))
}

func (q *queryCommand) outputFormat(form algebra.Form) (name, mediaType string, _ error) {
	name = strings.ToLower(q.format)
	switch {
	case q.explain && name == "json":
		return name, "application/json", nil
	case q.explain:
		return "text", "text/plain", nil
	case form == algebra.Construct || form == algebra.Describe:
		format, err := rdfio.ParseFormat(cmp.Or(name, string(rdfio.Turtle)))
		return string(format), format.MediaType(), err
	}
	format := cmp.Or(results.Format(name), results.Table)
	if !slices.Contains(results.Formats(), format) {
		return "", "", fmt.Errorf("the answer to SELECT or ASK can be table, json, xml, csv or tsv, not %q", q.format)
	}
	return string(format), format.MediaType(), nil
}

func (q *queryCommand) askServer(ask func(*client.Dataset, context.Context, client.Query) (io.ReadCloser, error), mediaType string) error {
	c, err := connect(q.Command)
	if err != nil {
		return err
	}
	query := client.Query{Text: q.text.content, Base: q.text.base, Accept: mediaType, AsOf: q.asOf, Timeout: q.timeout, Explain: q.explain, ExactCSV: q.exact}
	if q.asIfFile.file != "" {
		if err := q.asIfFile.read(q.Command, nil); err != nil {
			return err
		}
	}
	query.AsIf, query.AsIfRequest, query.AsIfAction = cmp.Or(q.asIf, q.asIfFile.content), q.asIfRequest, q.asIfAction
	return printAnswer(q.Command, "Querying", func() (io.ReadCloser, error) { return ask(c.Dataset(q.dataset), q.Context(), query) })
}

func (q *queryCommand) askFiles(query *algebra.Query, format string) error {
	services, err := federation.NewClient(federation.Config{AllowedHosts: q.allowedHosts, Contact: q.contact})
	if err != nil {
		return err
	}
	in := newInput(q.Command, q.input)
	// The graphs of --data make the default graph, but those of --named stay out of it.
	strict := q.strict || q.Flags().Changed("union-default-graph") && !q.union
	union := q.union || !strict && len(q.named) == 0
	snapshot, err := q.readFiles(in, !strict && !union)
	if err != nil {
		return err
	}
	options := sparql.Options{UnionDefaultGraph: union, Services: services, Prefixes: &in.prefixes, ExactCSV: q.exact}
	if q.inference.isOn() {
		var model *shapes.Model
		if snapshot, model, _, err = q.inference.inferFromFiles(q.Command, snapshot, &in.prefixes); err != nil {
			return err
		}
		options.InferredGraph, options.Functions = rdf.IRI(reason.Graph), validation.New(model).Functions()
	}
	ctx, cancel := q.limited()
	defer cancel()
	answer := sparql.Query(ctx, snapshot, query, options)
	if q.explain {
		return q.printPlan(answer, format)
	}
	p := startProgress(q.ErrOrStderr(), "Querying", 0)
	defer p.stop()
	return answer.Write(p.until(q.OutOrStdout()), format)
}

func (q *queryCommand) limited() (context.Context, context.CancelFunc) {
	if q.timeout == 0 {
		return context.WithCancel(q.Context())
	}
	return context.WithTimeout(q.Context(), q.timeout)
}

func (q *queryCommand) printPlan(answer *sparql.Answer, format string) error {
	plan, err := await(q.Command, "Querying", answer.Explain)
	if err != nil {
		return err
	}
	if format == "json" {
		return printJSON(q.Command, plan)
	}
	return printf(q.Command, "%s", printable(plan.String()))
}

// readFiles reads the files into memory. With copyToDefault, the triples in the named graphs of --data
// go into the unnamed graph as well.
func (q *queryCommand) readFiles(in *input, copyToDefault bool) (*graph.Snapshot, error) {
	sources, err := in.find(q.data)
	if err != nil {
		return nil, err
	}
	for _, named := range q.named {
		iri, path := splitNamed(named)
		if !rdf.IsValidIRI(iri) || path == "" {
			return nil, fmt.Errorf("--named takes an absolute IRI, = and a file, not %q", named)
		}
		found, err := in.find([]string{path})
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			s.graph = rdf.IRI(iri)
			sources = append(sources, s)
		}
	}
	return in.snapshot(sources, func(s source, p *progress, load *graph.Load) error {
		add := load.Add
		if copyToDefault && s.graph.IsZero() {
			add = func(quad rdf.Quad) error {
				if err := load.Add(quad); err != nil || quad.G.IsZero() {
					return err
				}
				return load.Add(rdf.Quad{S: quad.S, P: quad.P, O: quad.O})
			}
		}
		return in.visit([]source{s}, p, add)
	})
}

// splitNamed splits IRI=FILE. Both may hold "=", so it takes the first split that leaves a file
// which exists, or else the last.
func splitNamed(named string) (iri, path string) {
	for i, c := range named {
		if c != '=' {
			continue
		}
		iri, path = named[:i], named[i+1:]
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	return iri, path
}
