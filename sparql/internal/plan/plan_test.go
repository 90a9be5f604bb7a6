package plan_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
	"github.com/onticdb/ontic/sparql/syntax"
)

var rewrite = flag.Bool("rewrite", false, "write the plans into testdata, to be reviewed as a diff")

const prologue = "PREFIX : <urn:shop:> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>\n"

// shop returns 2,000 orders of 200 customers in 4 regions. Ten orders are late, and each has one of 100
// products, whose 31 categories form a binary tree. Two named graphs hold 20 reviews each.
func shop(t *testing.T) (*graph.Snapshot, *rdf.Prefixes) {
	t.Helper()
	var trig strings.Builder
	add := func(count int, line func(i int) string) {
		for i := range count {
			trig.WriteString(line(i) + "\n")
		}
	}
	add(2000, func(i int) string {
		return fmt.Sprintf(`:o%d a :Order ; :code "c%[1]d" ; :total %[1]d ; :customer :c%d ; :product :p%d .`, i, i%200, i%100)
	})
	add(10, func(i int) string { return fmt.Sprintf(":o%d :status :late .", 7*i) })
	add(200, func(i int) string { return fmt.Sprintf(`:c%d a :Customer ; :name "n%[1]d" ; :region :r%d .`, i, i%4) })
	add(100, func(i int) string { return fmt.Sprintf(":p%d :category :k%d .", i, 16+i%16) })
	add(30, func(i int) string { return fmt.Sprintf(":k%d :parent :k%d .", i+2, (i+2)/2) })
	add(40, func(i int) string { return fmt.Sprintf(":g%d { :v%d :about :p%[2]d }", i%2, i) })
	reader := rdfio.NewReader(strings.NewReader(prologue+trig.String()), rdfio.TriG, rdfio.Options{})
	quads, err := reader.All()
	require.NoError(t, err)
	return graph.FromQuads(quads), reader.Prefixes()
}

// planOf plans a query in which a variable named $this is pre-bound.
func planOf(ctx context.Context, t *testing.T, data *graph.Snapshot, text string) (*plan.Plan, error) {
	t.Helper()
	query, err := syntax.ParseQuery(prologue+text, syntax.Options{})
	require.NoError(t, err, text)
	env := expr.NewEnv(data, expr.Options{})
	in := plan.Input{
		Snapshot: data, Statistics: data, Env: env, Vars: query.Vars, Pattern: query.Pattern,
		Dataset: plan.NewDataset(env, query.Dataset, graph.DefaultGraph),
	}
	if this, used := query.Vars.Lookup("this"); used {
		in.PreBound = []algebra.Var{this}
	}
	return plan.New(ctx, in)
}

var integer = regexp.MustCompile(`"(\d+)"\^\^<[^>]*#integer>`)

// writeSteps writes a step a line, with its estimated rows and the choices that Describe leaves out.
func writeSteps(out *strings.Builder, d *plan.Describer, steps []plan.Step, indent string) {
	for _, step := range steps {
		operator, detail, inner := d.Describe(step)
		detail = integer.ReplaceAllString(detail, "$1")
		line := strings.TrimSpace(operator + " " + detail + remarkOn(step))
		fmt.Fprintf(out, "%6.0f  %s%s\n", step.Info().Rows, indent, line)
		writeSteps(out, d, inner, indent+"  ")
		if union, isUnion := step.(*plan.Union); isUnion {
			for _, branch := range union.Branches {
				fmt.Fprintf(out, "%6s  %s  Branch\n", "", indent)
				writeSteps(out, d, branch, indent+"    ")
			}
		}
	}
}

func remarkOn(step plan.Step) string {
	switch step := step.(type) {
	case *plan.Scan:
		if step.Narrowed {
			return " [range]"
		}
	case *plan.Closure:
		if step.Backward {
			return " [backward]"
		}
	case *plan.Join:
		if len(step.Params) > 0 {
			return " [a table for each key]"
		}
	}
	return ""
}

// TestPlans compares plans with those in testdata. There a blank line ends a case, which is a comment
// that says what the plan should show, a query, a line "----" and the plan.
func TestPlans(t *testing.T) {
	data, prefixes := shop(t)
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			require.NoError(t, err)
			var cases []string
			for text := range strings.SplitSeq(strings.TrimSpace(string(want)), "\n\n") {
				query, _, _ := strings.Cut(text, "\n----")
				planned, err := planOf(t.Context(), t, data, query)
				require.NoError(t, err, query)
				var steps strings.Builder
				writeSteps(&steps, plan.NewDescriber(planned, prefixes), planned.Steps, "")
				cases = append(cases, query+"\n----\n"+steps.String())
			}
			got := strings.Join(cases, "\n")
			if *rewrite {
				require.NoError(t, os.WriteFile(file, []byte(got), 0o644))
				return
			}
			require.Equal(t, string(want), got, "if the new plans are better, run this test with -rewrite")
		})
	}
}

func TestOnlyRepeatablePlansMayBeKept(t *testing.T) {
	for text, volatile := range map[string]bool{
		"ASK { ?s :p ?o FILTER (?o > 1) }":             false,
		"ASK { ?s :p ?o FILTER (?o > RAND()) }":        true,
		"ASK { FILTER EXISTS { BIND (UUID() AS ?u) }}": true,
		"ASK { SERVICE :remote { ?s :p ?o } }":         true,
	} {
		planned, err := planOf(t.Context(), t, graph.Empty(), text)
		require.NoError(t, err)
		require.Equal(t, volatile, planned.Volatile, text)
	}
}

func TestPlanningIsBounded(t *testing.T) {
	for patterns, want := range map[string]string{
		strings.Repeat("?s :p ?o . ", plan.MaxJoinSize+1):          "joins more than",
		strings.Repeat("[] :p [] . ", plan.MaxVariables/2+1):       "variables and blank nodes",
		strings.Repeat("FILTER EXISTS {} ", 4*plan.MaxVariables+1): "too many paths",
	} {
		_, err := planOf(t.Context(), t, graph.Empty(), "ASK { "+patterns+"}")
		require.ErrorContains(t, err, want)
		require.True(t, fault.Is(err, fault.LimitExceeded))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := planOf(ctx, t, graph.Empty(), "ASK { ?s :p ?o }")
	require.ErrorIs(t, err, context.Canceled)
}
