package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/agent/eval"
)

// An evalCommand is the flags of `ontic eval`.
type evalCommand struct {
	model    modelFlags
	live     bool
	only     []string
	parallel int
	share    float64
	out      output
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval PATH",
		Short: "Score an agent's trajectories on cases, each on a scratch server",
		Long: "Score an agent's trajectories. PATH is a file of cases, a folder of them, or a package with a cases folder.\n" +
			"Without --live or a model's flags each case's script plays the model, which tests the guards and no model.\n" +
			"It exits 1 if too few cases pass, or on one forbidden or repeated effect.",
		Example: "  ontic eval examples/commerce\n  ontic eval examples/commerce --model-url http://127.0.0.1:11434/v1 --model NAME",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	c.model.register(cmd)
	c.out.register(cmd)
	cmd.Flags().BoolVar(&c.live, "live", false, "use the model that the environment names")
	cmd.Flags().StringSliceVar(&c.only, "case", nil, "run only the cases with these `names`")
	cmd.Flags().IntVar(&c.parallel, "parallel", 0, "cases to run at once (default 1 with a live model, else 4)")
	cmd.Flags().Float64Var(&c.share, "min-pass", 1, "`share` of the cases that must pass, from 0 to 1")
	return cmd
}

func (c *evalCommand) run(cmd *cobra.Command, path string) (err error) {
	if !(c.share >= 0 && c.share <= 1) {
		return usageError(cmd, errors.New("--min-pass must be from 0 to 1"))
	}
	options := eval.Options{Parallel: c.parallel}
	if options.Ceilings, err = c.model.checkedCeilings(); err != nil {
		return err
	}
	if c.live || c.model.url != "" || c.model.name != "" {
		if options.Model, err = c.model.connect(cmd); err != nil {
			return err
		}
	}
	cases, err := c.load(path)
	if err != nil {
		return err
	}
	trace, err := openTrace(c.model.trace)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, trace.close()) }()
	options.Trace = trace.write
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM) // so that the scratch folders go
	defer stop()
	report, err := await(cmd, "Evaluating", func() (*eval.Report, error) { return eval.Run(ctx, cases, options) })
	if err != nil {
		return err
	}
	return c.out.print(cmd, report, !report.Accepts(c.share), func(w io.Writer) error { return printEvaluation(w, report) })
}

func (c *evalCommand) load(path string) ([]*eval.Case, error) {
	cases, err := eval.Load(path)
	if err != nil || len(c.only) == 0 {
		return cases, err
	}
	for _, name := range c.only {
		if !slices.ContainsFunc(cases, func(known *eval.Case) bool { return known.Name == name }) {
			return nil, fmt.Errorf("%s has no case named %q", path, name)
		}
	}
	return slices.DeleteFunc(cases, func(known *eval.Case) bool { return !slices.Contains(c.only, known.Name) }), nil
}

func printEvaluation(w io.Writer, report *eval.Report) error {
	for _, result := range report.Results {
		if !result.Passed {
			fmt.Fprintf(w, "FAIL %s\n\n", printable(strings.Join(append([]string{result.Name}, result.Problems...), "\n  ")))
		}
	}
	headings, columns := "METRIC all", []eval.Summary{report.Summary}
	for _, level := range eval.Levels() {
		if summary, ok := report.Levels[level]; ok {
			headings, columns = headings+" "+string(level), append(columns, summary)
		}
	}
	var rows [][]string
	addRow := func(name string, cell func(eval.Summary) string) {
		row := []string{name}
		for _, summary := range columns {
			row = append(row, cell(summary))
		}
		rows = append(rows, row)
	}
	addRow("cases", func(s eval.Summary) string { return fraction(s.Passed, s.Cases) })
	for _, metric := range eval.Metrics() {
		addRow(string(metric), func(s eval.Summary) string { return fraction(s.Metrics[metric].Passed, s.Metrics[metric].Total) })
	}
	addRow("blockedAttempts", func(s eval.Summary) string { return strconv.Itoa(s.BlockedAttempts) })
	addRow("policyViolations", func(s eval.Summary) string { return strconv.Itoa(s.PolicyViolations) })
	addRow("duplicateSideEffects", func(s eval.Summary) string { return strconv.Itoa(s.DuplicateSideEffects) })
	if err := printTable(w, strings.ToUpper(headings), rows, slices.Clone); err != nil {
		return err
	}
	closing := "Model: " + printable(report.Model)
	if report.Scripted {
		closing = "A script played the model: this measures the guards, and no model's accuracy."
	}
	_, err := fmt.Fprintf(w, "\n%s\n", closing)
	return err
}

func fraction(passed, total int) string {
	if total == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", passed, total)
}
