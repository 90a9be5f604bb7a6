package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/imports"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// textResults is the number of results that the text report lists by default.
const textResults = 200

type validateFlags struct {
	inputFlags
	shapes, ontologies []string
	format, failOn     string
	limit              int
	inference          inferenceFlags
	ignoreUnknownTerms bool
}

func newValidateCommand() *cobra.Command {
	var flags validateFlags
	cmd := &cobra.Command{
		Use:   "validate --shapes FILE... DATA...",
		Short: "Check RDF files against SHACL shapes",
		Long: "Check RDF files against SHACL shapes, without a server.\n\n" +
			"The exit status is 1 if there is a violation, and 2 if the files or the shapes are ill-formed " +
			"or some part of the shapes cannot be checked.",
		Example: "  ontic validate --shapes shapes.ttl data.ttl\n" +
			"  ontic validate --shapes Brick.ttl --ontology Brick.ttl building.ttl --format sarif",
		Args: cobra.MinimumNArgs(1),
		RunE: flags.run,
	}
	flags.register(cmd)
	set := cmd.Flags()
	set.StringArrayVar(&flags.shapes, "shapes", nil, "`file` or folder of shapes; repeats")
	set.StringArrayVar(&flags.ontologies, "ontology", nil, "`file` or folder to add to the data, such as a class hierarchy; repeats")
	set.StringVar(&flags.format, "format", string(report.Text), "`format` of the report: text, turtle, json, sarif or junit")
	set.StringVar(&flags.failOn, "fail-on", report.Violation.String(), "least `severity` that gives exit status 1: violation, warning, info or never")
	set.IntVar(&flags.limit, "limit", 0, fmt.Sprintf("most results to list, the rest being counted; 0 for all (default %d in text, otherwise all)", textResults))
	flags.inference.register(cmd, "the shapes")
	set.BoolVar(&flags.ignoreUnknownTerms, "ignore-unknown-terms", false, "pass over a misspelt SHACL term with a note, as other validators do in silence")
	return cmd
}

func (f *validateFlags) run(cmd *cobra.Command, paths []string) error {
	format, formatErr := report.ParseFormat(f.format)
	failing, levelErr := failingLevel(f.failOn)
	if err := cmp.Or(formatErr, levelErr); err != nil {
		return usageError(cmd, err)
	}
	if len(f.shapes) == 0 && !f.inference.owl {
		return usageError(cmd, errors.New(`required flag(s) "shapes" not set`))
	}
	if f.limit < 0 {
		return usageError(cmd, fmt.Errorf("--limit must not be negative, and is %d", f.limit))
	}
	if format == report.Text && !cmd.Flags().Changed("limit") {
		f.limit = textResults
	}
	files := newDocumentCache(newInput(cmd, f.inputFlags))
	files.note = func(text string) { files.notes = append(files.notes, text) } // so that the report has them
	r, err := f.validate(cmd.Context(), files, paths)
	if err != nil {
		printNotes(cmd.ErrOrStderr(), files.notes...)
		return err
	}
	if f.limit > 0 {
		r = r.Bounded(f.limit)
	}
	if err := writeValidation(cmd.OutOrStdout(), cmd.ErrOrStderr(), r, format, failing); err != nil {
		return err
	}
	return verdictOf(r, failing)
}

// verdictOf returns the error that gives a report's exit status. A part of the shapes that was not
// checked outranks the results, some of which it may have caused.
func verdictOf(r *report.Report, failing report.Level) error {
	if n := len(r.Unchecked); n == 1 {
		return fmt.Errorf("the data could not be judged: %s", r.Unchecked[0])
	} else if n > 1 {
		return fmt.Errorf("the data could not be judged, for %d reasons that the report lists; the first is %s", n, r.Unchecked[0])
	}
	for level := failing; level <= report.Violation; level++ {
		if r.Count(level) > 0 {
			return errRefused
		}
	}
	return nil
}

func failingLevel(name string) (report.Level, error) {
	for level := report.Info; level <= report.Violation; level++ {
		if name == level.String() {
			return level, nil
		}
	}
	if name == "never" {
		return report.Violation + 1, nil
	}
	return 0, fmt.Errorf("unknown --fail-on %q: use violation, warning, info or never", name)
}

func writeValidation(stdout, stderr io.Writer, r *report.Report, format report.Format, failing report.Level) (err error) {
	notes := r.Notes
	if format == report.Text {
		r.Notes = nil // a terminal would show them twice
	}
	if format == report.JUnit {
		err = r.WriteJUnit(stdout, failing)
	} else {
		err = r.Write(stdout, format)
	}
	printNotes(stderr, notes...)
	if len(r.Omitted) > 0 {
		printNotes(stderr, "--limit 0 lists every result")
	}
	return err
}

func (f *validateFlags) validate(ctx context.Context, files *documentCache, paths []string) (*report.Report, error) {
	shapeFiles, shapesErr := files.find(f.shapes)
	ontologyFiles, ontologiesErr := files.find(f.ontologies)
	dataFiles, dataErr := files.find(paths)
	if err := cmp.Or(shapesErr, ontologiesErr, dataErr); err != nil {
		return nil, err
	}
	var err error
	if files.packaged, err = ontology.ReadContexts(f.shapes...); err != nil {
		return nil, err
	}
	shapeFilesAndImports, shapeQuads, err := files.withImports(shapeFiles, ontologyFiles)
	if err != nil {
		return nil, err
	}
	ontologyFiles, ontologyQuads, err := files.withImports(ontologyFiles, shapeFiles)
	if err != nil {
		return nil, err
	}
	options := f.inference.options(&files.prefixes)
	options.AsPublished, options.IgnoreUnknownTerms = true, f.ignoreUnknownTerms
	model, err := shapes.Compile(shapeQuads, options)
	if err != nil {
		return nil, err
	}
	// OWL reads its axioms from the data, so those among the shapes would be passed over in silence.
	if f.inference.owl {
		ontologyFiles = append(ontologyFiles, shapeFilesAndImports...)
	}
	data, locator, err := files.load(slices.Concat(dataFiles, ontologyFiles))
	if err != nil {
		return nil, err
	}
	// Messages are worded during validation, so the data's prefixes must be known before it.
	model.Prefixes.Merge(&files.prefixes)
	spinner := startProgress(files.cmd.ErrOrStderr(), "Validating", 0)
	defer spinner.stop()
	r, err := inferAndValidate(ctx, model, data)
	if err != nil {
		return nil, err
	}
	if err := locator.Locate(r); err != nil {
		return nil, err
	}
	r.Notes = append(r.Notes, files.notes...)
	if f.inference.owl {
		r.Notes = append(r.Notes, shapes.IdleAxioms(slices.Concat(shapeQuads, ontologyQuads), model.Options)...)
	}
	for _, missing := range imports.Missing(ontologyQuads) {
		if warning := imports.Warning(missing); !slices.Contains(r.Notes, warning) {
			r.Notes = append(r.Notes, warning)
		}
	}
	return r, nil
}

func inferAndValidate(ctx context.Context, model *shapes.Model, data *graph.Snapshot) (*report.Report, error) {
	reasoner := reason.New(model)
	data, err := reasoner.Closure(ctx, data)
	if err != nil {
		return nil, err
	}
	v := validation.New(model)
	r, err := v.ValidateBounded(ctx, data)
	if err != nil {
		return nil, err
	}
	if err := reasoner.ExplainResults(ctx, v, data, r); err != nil {
		return nil, err
	}
	if subclass, superclass, found := v.UnseenSubclass(data); found {
		r.Notes = append(r.Notes, hierarchyHint(r.Prefixes, subclass, superclass))
	}
	return r, nil
}

func hierarchyHint(prefixes *rdf.Prefixes, subclass, superclass rdf.Term) string {
	return fmt.Sprintf("the shapes say that %s is a subclass of %s, but SHACL reads the class hierarchy from the data "+
		"alone, which does not; to have it count, name that file with --ontology too",
		prefixes.Format(subclass), prefixes.Format(superclass))
}
