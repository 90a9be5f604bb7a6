package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
)

const modelRules = `
:Boss rdfs:subClassOf :Person . :employs rdfs:domain :Company . :bulk rdfs:subPropertyOf :wide .
:PersonShape sh:rule [ a sh:TripleRule; sh:subject [ sh:path :employer ]; sh:predicate :staff; sh:object sh:this ] .
`

const modelNodes = 4

// A writeGenerator makes random writes over so few terms that they often meet.
type writeGenerator struct {
	*rand.Rand
	t *testing.T
}

func (g writeGenerator) node() string { return fmt.Sprintf(":n%d", g.IntN(modelNodes)) }

func (g writeGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g writeGenerator) triple() string {
	fact := g.pick(`a :Person; :name "A"`, `a :Boss; :name "B"`, `a :Company`, `:name "A"`, `:nick "long"`, `:spouse `+g.node(),
		`:employer `+g.node(), `:employs `+g.node(), `:bulk 1`, fmt.Sprintf(":tag :t%d", g.IntN(40)))
	return fmt.Sprintf(g.pick("%s %s . ", "%s %s . ", "GRAPH :g { %s %s } "), g.node(), fact)
}

func (g writeGenerator) small() string {
	return g.pick(
		`INSERT DATA { `+g.triple()+` }`, `INSERT DATA { `+g.triple()+g.triple()+` }`, `DELETE DATA { `+g.triple()+g.triple()+` }`,
		`DELETE WHERE { `+g.node()+` ?p ?o }`, `CLEAR GRAPH :g`,
		`INSERT { ?s :nick "Al" } WHERE { ?s a :Person FILTER NOT EXISTS { ?s :spouse [] } }`,
		`INSERT { ?o :spouse ?s } WHERE { ?s :spouse ?o }`,
		`INSERT { ?s :reaches ?o } WHERE { `+g.node()+` :employs+ ?s . ?s :staff ?o }`,
		fmt.Sprintf(`DELETE { ?s :tag :t%d } INSERT { ?s a :Company } WHERE { ?s :tag :t%[1]d }`, g.IntN(40)),
		`DELETE { :all :count ?old } INSERT { :all :count ?n } WHERE { { SELECT (COUNT(*) AS ?n) { ?s :name ?o } } OPTIONAL { :all :count ?old } }`,
	)
}

// many is a pattern that binds ?n to more numbers than are left unstaged.
func many() string {
	digits := func(name string, count int) string {
		return "VALUES ?" + name + " { " + strings.Trim(fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(count)), "[]") + " } "
	}
	return digits("a", 64) + digits("b", commit.MaxUnstaged/64+1) + "BIND(?b * 64 + ?a AS ?n)"
}

// next returns a write of any kind, as a function that makes it for a dataset.
func (g writeGenerator) next(settings string) (description string, _ func(*Dataset) *commit.Change) {
	t, text := g.t, g.small()
	switch g.IntN(12) {
	case 0:
		text = `INSERT { ` + g.node() + ` :bulk ?n } WHERE { ` + many() + ` }; ` + text
	case 1:
		text = `DELETE WHERE { ?s :bulk ?n }; ` + text
	case 2, 3:
		data, subject, replaces := g.triple()+g.triple(), g.node(), g.IntN(3) == 0
		for n := range g.IntN(2) * (commit.MaxUnstaged + 1) {
			data += fmt.Sprintf("%s :bulk %d . ", subject, n)
		}
		return fmt.Sprintf("a load of %.200s, replacing: %t", data, replaces), func(d *Dataset) *commit.Change {
			l := loadOf(trig(data))
			if replaces {
				l.Replace = []rdf.Term{{}}
			}
			return &commit.Change{Load: prepare(t, d, l)}
		}
	case 4:
		shapes := personShapes + modelRules + g.pick(``, `:Nick sh:minCount 1 .`, `:Company rdfs:subClassOf :Person .`, `:Name sh:in ("A") .`)
		a := Apply{AcceptExisting: g.IntN(2) == 0, Migration: g.pick(``, ``, text)}
		return fmt.Sprintf("%+v of %s", a, shapes), func(d *Dataset) *commit.Change { return installing(t, d, pack(t, settings, shapes), a) }
	}
	return text, func(d *Dataset) *commit.Change { return updating(t, d, "slow", text) }
}

func installing(t *testing.T, d *Dataset, pkg *ontology.Package, a Apply) *commit.Change {
	t.Helper()
	view, err := d.replica.Shard.View()
	must(t, err)
	defer view.Release()
	next, err := d.pipeline.Schemas.Prepare(view.Records, pkg, false)
	must(t, err)
	change, err := d.installation(a, next)
	must(t, err)
	return change
}

// outcomeOf commits a change, and returns all of the answer that does not depend on chance.
func outcomeOf(t *testing.T, d *Dataset, change *commit.Change) string {
	t.Helper()
	result, err := d.pipeline.Commit(t.Context(), change)
	if change.Load != nil {
		change.Load.Close()
	}
	if err != nil {
		wantCode(t, err, fault.ShapeViolation)
	}
	return fmt.Sprint(err != nil, result.Changed, result.Added, result.Removed)
}

func versionsOf(t *testing.T, d *Dataset) (list []uint64) {
	t.Helper()
	must(t, d.Inspect(t.Context(), func(tx *Tx) error {
		for n := range modelNodes {
			version, err := tx.ObjectVersion(iri(fmt.Sprint("n", n)))
			must(t, err)
			incarnation, err := tx.Incarnation(iri(fmt.Sprint("n", n)))
			must(t, err)
			list = append(list, version, uint64(incarnation))
		}
		return nil
	}))
	return list
}

// Each write is evaluated outside the writer, and others commit before it does. A second dataset takes
// the same writes one after another.
func TestAWriteThatOthersOvertakeEndsAsIfItCameAfterThem(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if testing.Short() && seed != 1 {
				t.Skip("one seed, with inference, is enough to look for races")
			}
			t.Parallel()
			settings := []string{"", "rules: true\nrdfs: true", "mode: report", "rules: true\nrdfs: true\nmode: report"}[seed%4]
			g := writeGenerator{rand.New(rand.NewPCG(seed, 17)), t}
			d, model := newDataset(t), newDataset(t)
			for _, each := range []*Dataset{d, model} {
				_, err := each.Apply(t.Context(), Apply{Package: pack(t, settings, personShapes+modelRules)})
				must(t, err)
			}
			// While an actor has one slow write, all its others start outside the writer.
			startSlowly(t, d, "slow", `INSERT DATA { :never :committed true }`)
			for step := range 40 {
				description, write := g.next(settings)
				got := outcomeOf(t, d, overtaken(write(d), func() {
					for range g.IntN(4) {
						text := g.small()
						description += "\nafter " + text
						require.Equal(t, outcomeOf(t, model, updating(t, model, "other", text)), outcomeOf(t, d, updating(t, d, "other", text)))
					}
				}))
				description = fmt.Sprintf("step %d: %s", step, description)
				require.Equal(t, outcomeOf(t, model, write(model)), got, description)
				wantSet(t, description, withoutOntology(contentAt(t, d, At{})), withoutOntology(contentAt(t, model, At{})))
				require.Equal(t, versionsOf(t, model), versionsOf(t, d), description)
				wantTracked(t, d)
			}
			require.Greater(t, d.WriterStats().Outside, uint64(40))
		})
	}
}

func withoutOntology(quads quadSet) quadSet {
	for q := range quads {
		if q.G == OntologyGraph {
			delete(quads, q)
		}
	}
	return quads
}
