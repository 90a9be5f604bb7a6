package main

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

// inferenceFlags turn inference on where no package's manifest does.
type inferenceFlags struct{ rules, rdfs, owl bool }

func (f *inferenceFlags) register(cmd *cobra.Command, rulesOf string) {
	cmd.Flags().BoolVar(&f.rules, "rules", false, "first apply the sh:rule and sh:values of "+rulesOf)
	cmd.Flags().BoolVar(&f.rdfs, "rdfs", false, "first apply RDFS inference")
	cmd.Flags().BoolVar(&f.owl, "owl", false, "first apply OWL 2 RL inference")
}

func (f inferenceFlags) isOn() bool { return f.rules || f.rdfs || f.owl }

func (f inferenceFlags) options(prefixes *rdf.Prefixes) shapes.Options {
	return shapes.Options{Prefixes: prefixes, Rules: f.rules, RDFS: f.rdfs, OWL: f.owl}
}

// inferFromFiles returns some files' data with what follows from it. Any rules are among the data.
func (f inferenceFlags) inferFromFiles(cmd *cobra.Command, data *graph.Snapshot, prefixes *rdf.Prefixes) (*graph.Snapshot, *shapes.Model, *reason.Reasoner, error) {
	var quads []rdf.Quad
	if f.rules {
		for q := range data.All() {
			quads = append(quads, data.Decode(q))
		}
	}
	model, err := shapes.Compile(quads, f.options(prefixes))
	if err != nil {
		return nil, nil, nil, err
	}
	reasoner := reason.New(model)
	closure, err := await(cmd, "Inferring", func() (*graph.Snapshot, error) { return reasoner.Closure(cmd.Context(), data) })
	return closure, model, reasoner, err
}

type whyCommand struct {
	*cobra.Command
	dataset, asOf, format string
	data                  []string
	input                 inputFlags
	inference             inferenceFlags
}

func newWhyCommand() *cobra.Command {
	w := &whyCommand{Command: &cobra.Command{
		Use:   "why (--dataset NAME | --data FILE...) SUBJECT PREDICATE OBJECT",
		Short: "Show the rules and premises of an inferred triple; exit 1 if it does not hold",
		Example: "  ontic why --dataset campus ex:room12 ex:partOf ex:mainSite\n" +
			"  ontic why --owl --data family.ttl :ana a :Parent",
		Args: cobra.ExactArgs(3),
	}}
	w.RunE = func(cmd *cobra.Command, terms []string) error { return w.run(cmd.Context(), terms) }
	flags := w.Flags()
	flags.StringVar(&w.dataset, datasetFlag, "", "`name` of a server's dataset")
	flags.StringVar(&w.asOf, "as-of", "", "read the dataset as of a `commit` ID or RFC 3339 time")
	flags.StringArrayVar(&w.data, "data", nil, "`file` or folder with the data and its ontology; repeats")
	flags.StringVar(&w.format, "format", "text", "`format`: text or json")
	w.input.register(w.Command)
	w.inference.register(w.Command, "the files")
	return w.Command
}

func (w *whyCommand) run(ctx context.Context, terms []string) error {
	var explain func(context.Context, []string) (*report.Explanation, error)
	switch {
	case w.format != "text" && w.format != "json":
		return usageError(w.Command, errors.New("--format must be text or json"))
	case w.dataset != "" && len(w.data) == 0 && !w.inference.isOn():
		explain = w.askServer
	case w.dataset == "" && w.asOf == "" && len(w.data) > 0 && w.inference.isOn():
		explain = w.askFiles
	default:
		return usageError(w.Command, errors.New("give either --dataset, or --data with --owl, --rdfs or --rules"))
	}
	explanation, err := explain(ctx, terms)
	if err != nil {
		return err
	}
	if w.format == "json" {
		err = printJSON(w.Command, explanation)
	} else {
		err = explanation.WriteText(w.OutOrStdout())
	}
	if explanation.Status == report.Absent {
		return cmp.Or(err, errRefused)
	}
	return err
}

func (w *whyCommand) askServer(ctx context.Context, terms []string) (*report.Explanation, error) {
	c, err := connect(w.Command)
	if err != nil {
		return nil, err
	}
	return c.Dataset(w.dataset).Why(ctx, terms[0], terms[1], terms[2], w.asOf)
}

func (w *whyCommand) askFiles(ctx context.Context, terms []string) (*report.Explanation, error) {
	in := newInput(w.Command, w.input)
	sources, err := in.find(w.data)
	if err != nil {
		return nil, err
	}
	data, err := in.snapshot(sources, func(s source, p *progress, load *graph.Load) error { return in.visit([]source{s}, p, load.Add) })
	if err != nil {
		return nil, err
	}
	triple, err := reason.ParseTriple(&in.prefixes, terms[0], terms[1], terms[2])
	if err != nil {
		return nil, err
	}
	closure, model, reasoner, err := w.inference.inferFromFiles(w.Command, data, &in.prefixes)
	if err != nil {
		return nil, err
	}
	explanation, err := reasoner.Explain(ctx, closure, triple)
	explanation.Prefixes = maps.Collect(model.Prefixes.All())
	return explanation, err
}
