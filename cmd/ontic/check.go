package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/agent/eval"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/validation/report"
)

// listedLines is how many warnings, or wrong rows of one question, the text output lists.
const listedLines = 20

type checkFlags struct {
	data   []string
	format string
	strict bool
	input  inputFlags
}

func newCheckCommand() *cobra.Command {
	flags := checkFlags{input: defaultInputFlags()}
	cmd := &cobra.Command{
		Use:   "check PACKAGE...",
		Short: "Lint an ontology package, validate its sample data, and run its questions, policy tests and cases",
		Long: "Lint an ontology package, validate its sample data, ask its competency questions, and run its Rego tests and its cases, without a server or a model.\n\n" +
			"The exit status is 1 for a violation, a wrong answer or a failed test or case, and 2 if a file, shape, query, policy or case is ill-formed.",
		Example: "  ontic check examples/commerce\n  ontic check Brick.ttl --data building.ttl",
		Args:    cobra.MinimumNArgs(1),
		RunE:    flags.run,
	}
	flags.input.contexts.register(cmd)
	set := cmd.Flags()
	set.StringArrayVar(&flags.data, "data", nil, "`file` or folder to use instead of the package's data folder; repeats")
	set.StringVar(&flags.format, "format", string(report.Text), "`format` of the findings: text or json")
	set.BoolVar(&flags.strict, "strict", false, "also fail on a warning, or if no focus node was checked")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, paths []string) error {
	format := report.Format(f.format)
	if format != report.Text && format != report.JSON {
		return usageError(cmd, fmt.Errorf("unknown --format %q: use text or json", f.format))
	}
	pkg, err := ontology.ReadWith(f.input.contexts.contexts(), paths...)
	if err != nil {
		return err
	}
	findings, err := f.check(cmd, pkg, paths)
	if err != nil {
		return err
	}
	checks, err := eval.LoadChecks(pkg, paths)
	if err != nil {
		return err
	}
	ofEscalations, err := checks.CheckEscalations(pkg)
	if err != nil {
		return err
	}
	findings.Warnings = append(findings.Warnings, slices.Concat(checks.Warnings(), ofEscalations)...)
	tests, err := policy.RunTests(cmd.Context(), pkg)
	if err != nil {
		return err
	}
	cases, err := f.runCases(cmd, checks, findings)
	if err != nil {
		return err
	}
	doubtful := len(findings.Warnings) > 0 || findings.Report.Count(report.Warning) > 0 || findings.Report.FocusNodes == 0
	passed := findings.Passed() && !slices.ContainsFunc(tests, policy.TestOutcome.Failed) &&
		!slices.ContainsFunc(cases, func(c eval.Outcome) bool { return !c.Passed }) && (!f.strict || !doubtful)
	if format == report.JSON {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
			Passed bool `json:"passed"`
			*ontology.Findings
			Tests []policy.TestOutcome `json:"policyTests"`
			Cases []eval.Outcome       `json:"cases"`
		}{passed, findings, tests, cases})
	} else if err = writeFindings(cmd.OutOrStdout(), findings); err == nil {
		err = cmp.Or(writePolicyTests(cmd.OutOrStdout(), tests), writeCases(cmd.OutOrStdout(), cases))
	}
	if err == nil && !passed {
		return errRefused
	}
	return err
}

func (f *checkFlags) check(cmd *cobra.Command, pkg *ontology.Package, paths []string) (*ontology.Findings, error) {
	printNotes(cmd.ErrOrStderr(), pkg.PassedOver()...)
	warnings, err := lintCarriedFiles(pkg)
	if err != nil {
		return nil, err
	}
	files := newDocumentCache(newInput(cmd, f.input))
	files.packaged = pkg.Contexts()
	sources, err := files.find(f.dataPaths(cmd, paths))
	if err != nil {
		return nil, err
	}
	data, locator, err := files.load(sources)
	if err != nil {
		return nil, err
	}
	spinner := startProgress(cmd.ErrOrStderr(), "Checking", 0)
	defer spinner.stop()
	findings, err := pkg.Check(cmd.Context(), data)
	if err != nil {
		return nil, err
	}
	findings.Warnings = slices.Insert(findings.Warnings, 0, warnings...)
	if err := locator.Locate(findings.Report); err != nil {
		return nil, err
	}
	files.prefixes.Merge(findings.Report.Prefixes)
	findings.Report.Prefixes = &files.prefixes
	return findings, nil
}

// runCases leaves them out if the data that they start from has violations, which are the finding to report.
func (f *checkFlags) runCases(cmd *cobra.Command, checks *eval.Checks, findings *ontology.Findings) ([]eval.Outcome, error) {
	if checks.Len() == 0 {
		return []eval.Outcome{}, nil
	} else if len(f.data) == 0 && findings.Report.Count(report.Violation) > 0 {
		printNotes(cmd.ErrOrStderr(), "the cases were not run, since the sample data has violations")
		return []eval.Outcome{}, nil
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM) // so that the scratch folders go
	defer stop()
	return await(cmd, "Running cases", func() ([]eval.Outcome, error) { return checks.Run(ctx) })
}

// lintCarriedFiles compiles both, and names the files in actions/ that are not read.
func lintCarriedFiles(pkg *ontology.Package) ([]string, error) {
	warnings, err := contracts.Lint(pkg)
	if err == nil {
		_, err = policy.Compile(pkg)
	}
	return warnings, cmp.Or(err, sources.Check(pkg))
}

// warnAboutPackage prints the warnings of `ontic check` for the commands that put a package to use,
// whose user may not have checked it.
func warnAboutPackage(cmd *cobra.Command, pkg *ontology.Package) error {
	printNotes(cmd.ErrOrStderr(), pkg.PassedOver()...)
	warnings, err := lintCarriedFiles(pkg)
	warn(cmd, warnings...)
	return err
}

func (f *checkFlags) dataPaths(cmd *cobra.Command, packages []string) (paths []string) {
	if len(f.data) > 0 {
		return f.data
	}
	for _, folder := range packages {
		path := filepath.Join(folder, ontology.DataFolder)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			continue // A package need not have sample data.
		}
		listing, err := rdfio.ListFolder(path)
		if err != nil || len(listing.Files) > 0 {
			paths = append(paths, path) // Reading it reports the error, and what is passed over.
			continue
		}
		for _, file := range listing.PassedOver {
			printNotes(cmd.ErrOrStderr(), file.String())
		}
	}
	return paths
}

func writeFindings(w io.Writer, findings *ontology.Findings) error {
	fmt.Fprintf(w, "Lint: %s\n", report.Plural(len(findings.Warnings), "warning"))
	writeSome(w, "  ", findings.Warnings)
	fmt.Fprint(w, "\nSample data:\n")
	if err := findings.Report.Bounded(textResults).Write(w, report.Text); err != nil {
		return err
	}
	fmt.Fprintln(w)
	passed := 0
	for _, outcome := range findings.Questions {
		verdict := "FAIL"
		if outcome.Passed {
			verdict = "ok  "
			passed++
		}
		fmt.Fprintln(w, verdict, printable(outcome.Name))
		writeSome(w, "     missing:    ", outcome.Missing)
		writeSome(w, "     unexpected: ", outcome.Unexpected)
	}
	_, err := fmt.Fprintf(w, "Questions: %d of %d answered as expected\n", passed, len(findings.Questions))
	return err
}

func writePolicyTests(w io.Writer, tests []policy.TestOutcome) error {
	if len(tests) == 0 {
		return nil
	}
	fmt.Fprintln(w)
	passed := 0
	for _, test := range tests {
		switch {
		case test.Passed:
			fmt.Fprintln(w, "ok  ", printable(test.Name))
			passed++
		case test.Skipped:
			fmt.Fprintln(w, "skip", printable(test.Name))
		default:
			fmt.Fprintln(w, "FAIL", printable(fmt.Sprintf("%s (%s:%d): %s", test.Name, test.File, test.Line, test.Problem)))
		}
	}
	_, err := fmt.Fprintf(w, "Policy tests: %d of %d passed\n", passed, len(tests))
	return err
}

func writeCases(w io.Writer, cases []eval.Outcome) error {
	if len(cases) == 0 {
		return nil
	}
	fmt.Fprintln(w)
	passed := 0
	for _, c := range cases {
		verdict := "FAIL"
		if c.Passed {
			verdict = "ok  "
			passed++
		}
		fmt.Fprintln(w, verdict, printable(c.Name))
		for _, problem := range c.Problems {
			fmt.Fprintln(w, "    ", printable(fmt.Sprintf("%s: line %d: %s", c.File, problem.Line, problem.Message)))
		}
	}
	_, err := fmt.Fprintf(w, "Cases: %d of %d passed\n", passed, len(cases))
	return err
}

func writeSome(w io.Writer, prefix string, lines []string) {
	for _, line := range lines[:min(len(lines), listedLines)] {
		fmt.Fprintln(w, prefix+printable(line))
	}
	if len(lines) > listedLines {
		fmt.Fprintf(w, "%sand %d more, which --format json lists\n", prefix, len(lines)-listedLines)
	}
}
