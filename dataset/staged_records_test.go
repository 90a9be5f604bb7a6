package dataset

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation/report"
)

const (
	manyObjects = writer.MaxUnstagedRecords + 200
	itemShape   = `:ItemShape sh:targetClass :Item; sh:property :Label . :Label sh:path :label; sh:maxCount 1 . `
)

// describeObjects returns each object's incarnation, and its version now and two commits ago.
func describeObjects(t *testing.T, d *Dataset) (list []uint64) {
	t.Helper()
	view, err := d.replica.Shard.View()
	must(t, err)
	defer view.Release()
	must(t, d.Inspect(t.Context(), func(tx *Tx) error {
		for n := range manyObjects {
			node := iri(fmt.Sprint("n", n))
			version, err := tx.ObjectVersion(node)
			must(t, err)
			earlier, err := tx.ObjectVersionAt(node, view.Head.Number-2)
			must(t, err)
			incarnation, err := tx.Incarnation(node)
			must(t, err)
			list = append(list, version, earlier, uint64(incarnation))
		}
		return nil
	}))
	return list
}

// answerTo commits a change, and returns what was answered, with the words of the report.
func answerTo(t *testing.T, d *Dataset, change *commit.Change) string {
	t.Helper()
	result, err := d.pipeline.Commit(t.Context(), change)
	if change.Load != nil {
		change.Load.Close()
	}
	if refusal, refused := errors.AsType[*ViolationError](err); refused {
		result.Report = refusal.Report
	} else {
		must(t, err)
	}
	answer := fmt.Sprint(err != nil, result.Added, result.Removed)
	if r := result.Report; r != nil {
		answer += fmt.Sprint(r.Violations(), r.Count(report.Warning))
		for _, listed := range r.Results {
			answer += fmt.Sprintln(listed.Focus, listed.Message)
		}
	}
	return answer
}

// Each large write has its records staged, and others change some of them before it commits. A second
// dataset takes the same writes one after another.
func TestStagedRecordsEndAsIfTheyCameAfterOthers(t *testing.T) {
	t.Parallel()
	var items strings.Builder
	for n := range manyObjects {
		fmt.Fprintf(&items, ":n%d a :Item; :size %[1]d; :colour 1, 2 . ", n)
	}
	for seed, settings := range []string{"", "mode: report"} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			g := writeGenerator{rand.New(rand.NewPCG(uint64(seed), 3)), t}
			applying := func(shapes string, accept bool) func(*Dataset) *commit.Change {
				return func(d *Dataset) *commit.Change {
					return installing(t, d, pack(t, settings, itemShape+shapes), Apply{AcceptExisting: accept})
				}
			}
			running := func(text string) func(*Dataset) *commit.Change {
				return func(d *Dataset) *commit.Change { return updating(t, d, "slow", text) }
			}
			loading := func(data string, replaces bool) func(*Dataset) *commit.Change {
				return func(d *Dataset) *commit.Change {
					l := loadOf(trig(data))
					if replaces {
						l.Replace = []rdf.Term{{}}
					}
					return &commit.Change{Load: prepare(t, d, l)}
				}
			}
			const required = `:Label sh:minCount 1 . `
			d, model := newDataset(t), newDataset(t)
			for _, each := range []*Dataset{d, model} {
				answerTo(t, each, loading(items.String(), false)(each))
				answerTo(t, each, applying(``, false)(each))
			}
			for step, write := range []func(*Dataset) *commit.Change{
				applying(required, false),
				applying(required, true),
				applying(required+`:Item rdfs:label "the results stand" .`, false),
				loading(strings.ReplaceAll(items.String(), ":colour 1, 2", `:label "a"; :colour 3, 4, 5, 6`), false),
				running(`DELETE WHERE { ?s :label ?o }`),
				loading(`:n0 a :Item; :label "kept" .`, true),
				applying(`:Label sh:minCount 1; sh:severity sh:Warning .`, false),
				loading(items.String(), false),
				running(`INSERT { ?s :weight 1 } WHERE { ?s :colour 1 }`),
				applying(``, false),
				running(`DELETE { ?s ?p ?o } WHERE { ?s a :Item; ?p ?o }`),
			} {
				got := answerTo(t, d, overtaken(write(d), func() {
					for range 12 {
						text := fmt.Sprintf(g.pick(`INSERT DATA { %s a :Item; :label "a" }`, `DELETE DATA { %s :label "a" }`, `INSERT DATA { %s :label "b" }`,
							`DELETE WHERE { %s ?p ?o }`, `INSERT DATA { %s a :Item }`), g.node())
						require.Equal(t, outcomeOf(t, model, updating(t, model, "other", text)), outcomeOf(t, d, updating(t, d, "other", text)))
					}
				}))
				require.Equal(t, answerTo(t, model, write(model)), got, "step %d", step)
				require.Equal(t, describeObjects(t, model), describeObjects(t, d), "step %d", step)
				wantTracked(t, d)
			}
		})
	}
}

func TestStagedVersionsAndIncarnationsRiseByOne(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	var items strings.Builder
	for n := range manyObjects {
		fmt.Fprintf(&items, ":n%d a :Item . ", n)
	}
	_, err := d.Apply(t.Context(), Apply{Package: pack(t, "", itemShape)})
	must(t, err)
	update(t, d, "INSERT DATA { "+items.String()+" }")
	update(t, d, `INSERT { ?s :size 1 } WHERE { ?s a :Item }`)
	require.Equal(t, slices.Repeat([]uint64{2, 1, 0}, manyObjects), describeObjects(t, d))
	update(t, d, `DELETE { ?s ?p ?o } WHERE { ?s a :Item; ?p ?o }`)
	update(t, d, "INSERT DATA { "+items.String()+" }")
	require.Equal(t, slices.Repeat([]uint64{3, 2, 1}, manyObjects), describeObjects(t, d))
}
