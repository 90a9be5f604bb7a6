package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation/report"
)

const personShapes = `
:PersonShape sh:targetClass :Person; sh:property :Name, :Spouse, :Nick, :Employer .
:Name sh:path :name; sh:minCount 1; sh:maxCount 1 .
:Spouse sh:path :spouse; sh:maxCount 1 .
:Nick sh:path :nick; sh:maxLength 3; sh:severity sh:Warning .
:Employer sh:path :employer; sh:class :Company .
`

// wantTracked checks the tracked results against a full validation, and returns how many there are.
func wantTracked(t *testing.T, d *Dataset) int {
	t.Helper()
	r, err := d.Read(t.Context(), At{})
	must(t, err)
	defer r.Close()
	full, err := r.Validate(t.Context(), nil)
	must(t, err)
	tracked, err := d.Violations(t.Context())
	must(t, err)
	want, err := json.Marshal(full)
	must(t, err)
	got, err := json.Marshal(tracked)
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("the tracked results are %s, %v\nwant %s", got, err, want)
	}
	return len(full.Results)
}

func TestViolatingWriteIsRefusedWholeWithItsReport(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, _ int) {
		d := newDataset(t)
		apply(t, d, personShapes)
		const data = `:ana a :Person; :name "Ana" . GRAPH :g { :ben a :Person }`
		_, updateErr := tryUpdate(d, `INSERT DATA { `+data+` }`)
		_, loadErr := d.Load(t.Context(), loadOf(padding, trig(data)))
		for _, err := range []error{updateErr, loadErr} {
			wantCode(t, err, fault.ShapeViolation)
			refusal, _ := errors.AsType[*ViolationError](err)
			coded, _ := errors.AsType[*Error](err)
			var details report.Report
			must(t, json.Unmarshal(coded.Details, &details))
			for _, r := range []*report.Report{refusal.Report, &details} {
				if len(r.Results) != 1 || r.Results[0].Focus != iri("ben") || r.Results[0].Shape != iri("Name") {
					t.Errorf("the report is %+v", r)
				}
			}
		}
		wantData(t, d, "")
	})
}

func TestRefusalUsesThePrefixesOfTheDatasetAndTheLoad(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, _ int) {
		d := newDataset(t)
		apply(t, d, personShapes)
		var err error
		for _, step := range [][2]string{{"earlier", `:a :p 1 .`}, {"own", `:ana a :Person .`}} {
			l := loadOf(padding, trig(step[1]))
			l.Prefixes = &rdf.Prefixes{}
			l.Prefixes.Set(step[0], "urn:"+step[0]+":")
			_, err = d.Load(t.Context(), l)
		}
		wantCode(t, err, fault.ShapeViolation)
		refusal, _ := errors.AsType[*ViolationError](err)
		for _, name := range []string{"sh", "earlier", "own"} {
			if _, bound := refusal.Report.Prefixes.Namespace(name); !bound {
				t.Errorf("the report lacks the prefix %s", name)
			}
		}
	})
}

func TestWarningsPassAndComeBack(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	apply(t, d, personShapes)
	result := update(t, d, `INSERT DATA { :ana a :Person; :name "Ana"; :nick "Annie" }`)
	if result.Report == nil || len(result.Report.Results) != 1 || result.Report.Violations() != 0 || wantTracked(t, d) != 1 {
		t.Fatalf("the report is %+v", result.Report)
	}
	if result = update(t, d, `DELETE WHERE { :ana :nick ?nick }`); result.Report != nil || wantTracked(t, d) != 0 {
		t.Fatalf("the report is %+v", result.Report)
	}
}

func TestOfWritesThatTogetherBreakAShapeOneCommits(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	apply(t, d, personShapes)
	const people, suitors = 20, 8
	for person := range people {
		update(t, d, fmt.Sprintf(`INSERT DATA { :p%d a :Person; :name "P" }`, person))
		var accepted atomic.Int32
		var group sync.WaitGroup
		for suitor := range suitors {
			group.Go(func() {
				if _, err := tryUpdate(d, fmt.Sprintf(`INSERT DATA { :p%d :spouse :s%d }`, person, suitor)); err == nil {
					accepted.Add(1)
				} else if !fault.Is(err, fault.ShapeViolation) {
					t.Error(err)
				}
			})
		}
		if group.Wait(); accepted.Load() != 1 {
			t.Fatalf("%d writes were accepted", accepted.Load())
		}
	}
	wantCount(t, d, "spouse", people)
}

// The steps of a staged load are taken one by one, so that commits can come between them.
func TestLoadIsJudgedOnTheStateAtItsCommit(t *testing.T) {
	t.Parallel()
	const company, noCompany = `INSERT DATA { :acme a :Company }`, `DELETE DATA { :acme a :Company }`
	for name, c := range map[string]struct {
		beforePrepare, beforeValidation, beforeCommit, lastly, shapes string
		refused                                                       bool
	}{
		"support goes":           {beforePrepare: company, beforeCommit: noCompany, refused: true},
		"support comes":          {beforeValidation: company},
		"support comes and goes": {beforeValidation: company, beforeCommit: noCompany, refused: true},
		"support has gone":       {beforePrepare: company, beforeValidation: noCompany, refused: true},
		"support goes and comes": {beforePrepare: company, beforeCommit: noCompany, lastly: company},
		"a rival value comes":    {beforePrepare: company, beforeCommit: `INSERT DATA { :ana :name "Anna" }`, refused: true},
		"the shapes tighten":     {beforePrepare: company, shapes: personShapes + `:Name sh:maxLength 2 .`, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, d := t.Context(), newDataset(t)
			apply(t, d, personShapes)
			update(t, d, c.beforePrepare)
			l := loadOf(trig(`:ana a :Person; :name "Ana"; :employer :acme .`))
			prepared := prepare(t, d, l)
			update(t, d, c.beforeValidation)
			_, err := d.pipeline.Commit(ctx, overtaken(&commit.Change{Load: prepared}, func() {
				update(t, d, c.beforeCommit)
				update(t, d, c.lastly)
				if c.shapes != "" {
					apply(t, d, c.shapes)
				}
			}))
			if c.refused {
				wantCode(t, err, fault.ShapeViolation)
			} else {
				must(t, err)
				wantCount(t, d, "employer", 1)
			}
			if wantTracked(t, d) != 0 {
				t.Error("the data does not conform")
			}
		})
	}
}

func TestTrackedResultsEqualAFullValidationInReportMode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := open(t, dir, Config{})
	d := create(t, c, Options{ReportOnly: true})
	apply(t, d, personShapes)
	random := rand.New(rand.NewPCG(7, 8))
	triple := func() string {
		facts := []string{`a :Person`, `a :Company`, `:name "A"`, `:name "B"`, `:nick "long"`, `:spouse :n0`, `:spouse :n1`, `:employer :n2`}
		return fmt.Sprintf("GRAPH :g%d { :n%d %s }", random.IntN(2), random.IntN(4), facts[random.IntN(len(facts))])
	}
	most := 0
	for step := range 120 {
		switch step % 40 {
		case 20:
			_, err := d.Load(t.Context(), loadOf(filler(fmt.Sprint("p", step), commit.MaxUnstaged), trig(triple()+triple())))
			must(t, err)
		case 30:
			must(t, c.Close())
			c = open(t, dir, Config{})
			d = get(t, c)
		default:
			update(t, d, fmt.Sprintf(`DELETE DATA { %s %s }; INSERT DATA { %s }`, triple(), triple(), triple()))
		}
		most = max(most, wantTracked(t, d))
	}
	if most < 3 {
		t.Errorf("the data never had more than %d results", most)
	}
}
