package enclave

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

var seeds = flag.Int("seeds", 2, "how many random histories of a fleet to try")

// The action inspect leaves its own ID on a wagon, beside the number of marks that the wagon had. So the data says
// which actions were applied, how often, and on what.
const inspect = `
name: inspect
version: 1
targets: [Wagon]
reads: [r:mark]
modifies: {Wagon: [mark]}
approval: {expires: 100h}
effects: |
  INSERT { $this r:mark ?mark }
  WHERE { { SELECT $this (COUNT(?earlier) AS ?count) { OPTIONAL { $this r:mark ?earlier } } GROUP BY $this }
          BIND(CONCAT($request, " ", STR(?count)) AS ?mark) }
`

var wagons = []string{"wag-301", "wag-302", "wag-303", "wag-417"}

// A party is the core or an enclave, with its backups and what it has acknowledged.
type party struct {
	*site
	name    string
	backups []savedParty
	// acknowledged has the actions that succeeded here, without those that came after the backup it was restored from.
	acknowledged []string
	deltas       []string
}

type savedParty struct {
	backup       []byte
	acknowledged []string
	contract     int
}

type world struct {
	*fleet
	random   *rand.Rand
	hq       *party
	enclaves []*party
	// contract counts the changes to what inspect means.
	contract, comments int
}

func TestEveryAcknowledgedActionIsAppliedOnceOrVisiblyRefused(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range 120 {
				w.step()
			}
			w.reconnect()
			w.verify()
		})
	}
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{fleet: newFleet(t), random: rand.New(rand.NewPCG(seed, 25))}
	w.appendTo("shapes.ttl", "r:WagonShape sh:property [ sh:path r:mark ; sh:datatype xsd:string ] .")
	w.appendTo("policies/action.rego", `allow if input.action.name == "inspect"`)
	for name, terms := range w.terms {
		terms.Actions = []string{"inspect"}
		w.terms[name] = terms
	}
	w.hq = &party{site: w.core}
	w.enclaves = []*party{{site: w.north, name: "north"}, {site: must(w.start("south")), name: "south"}}
	w.applyContract()
	for _, p := range w.enclaves {
		must(p.install(w.bundleFor(p.name, "core", true)))
	}
	w.hq.backups = []savedParty{{backup: w.core.backup()}}
	return w
}

func (w *world) applyContract() {
	w.write("actions/inspect.yaml", strings.Replace(inspect, "100h", fmt.Sprint(100+w.contract, "h"), 1))
	must(w.core.actions.Install(w.t.Context(), w.core.dataset(), dataset.Apply{Package: w.readPackage()}, 0))
}

func pick[T any](w *world, choices []T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) step() {
	p, anyone, ctx := pick(w, w.enclaves), pick(w, append([]*party{w.hq}, w.enclaves...)), w.t.Context()
	switch roll := w.random.IntN(100); {
	case roll < 36:
		w.inspect(p)
	case roll < 38:
		w.inspect(w.hq)
	case roll < 44:
		tag := pick(w, []string{"hot", "cold"})
		edit := pick(w, []crdt.Edit{{AddTags: []string{tag}}, {RemoveTags: []string{tag}}, {Counters: map[string]int64{tag: 1}}, {Notes: map[string]string{tag: fmt.Sprint(roll)}}})
		anyone.annotate(pick(w, []string{"ann", "ivo", "mallory"}), pick(w, wagons), edit)
	case roll < 60:
		p.deltas = append(p.deltas, w.deltaOf(p.site, p.name))
		if w.random.IntN(4) > 0 { // The others are lost, or arrive late.
			must(w.core.take(p.deltas[len(p.deltas)-1]))
		}
	case roll < 63 && len(p.deltas) > 0:
		must(w.core.take(pick(w, p.deltas)))
	case roll < 79:
		if bundle := w.bundleFor(p.name, "core", w.random.IntN(5) > 0); w.random.IntN(6) > 0 {
			must(p.install(bundle))
		}
	case roll < 82:
		w.review()
	case roll < 84:
		w.comments++
		w.appendTo("vocabulary.ttl", fmt.Sprintf(`r:Route rdfs:comment "%d" .`, w.comments))
		w.applyContract()
	case roll < 85:
		w.contract++
		w.applyContract()
	case roll < 86:
		must(w.core.admin().Suspend(ctx, "cleo", ""))
	case roll < 89:
		must(w.core.admin().Resume(ctx))
		must(w.core.admin().SetStage(ctx, "", pick(w, []actions.Stage{"", "", "", actions.StageShadow, actions.StageSupervised})))
	case roll < 94 || len(anyone.backups) == 0:
		anyone.backups = append(anyone.backups, savedParty{anyone.backup(), slices.Clone(anyone.acknowledged), w.contract})
	default:
		saved := pick(w, anyone.backups)
		anyone.site, anyone.acknowledged = must(w.restore(anyone.site, saved.backup)), slices.Clone(saved.acknowledged)
		if anyone == w.hq {
			w.core, w.contract = anyone.site, saved.contract
			w.applyContract()
		}
	}
}

func (w *world) inspect(p *party) {
	actor, own := pick(w, []string{"ann", "ivo"}), wagons
	if half := slices.Index(w.enclaves, p); half >= 0 && w.random.IntN(6) > 0 { // Sites that always collide would have little accepted.
		own = wagons[2*half:][:2]
	}
	if w.random.IntN(20) == 0 {
		actor = "mallory" // who has no grant
	}
	request, err := p.as(actor, dispatcher).Propose(w.t.Context(), actions.Proposal{
		Action: "inspect", ObjectID: pick(w, own), Params: []byte(`{}`), IdempotencyKey: strconv.FormatUint(w.random.Uint64(), 36),
	})
	if fault.Is(err, fault.ActionsSuspended) {
		return
	}
	check(w.t, err)
	if request.State == actions.Succeeded {
		p.acknowledged = append(p.acknowledged, request.ID)
	}
}

// review decides the requests that wait at the core.
func (w *world) review() {
	waiting := must(w.core.admin().Requests(w.t.Context(), actions.RequestFilter{State: actions.NeedsApproval})).Requests
	for _, request := range waiting {
		cleo := w.core.as("cleo", Identity{Roles: []string{"controller"}})
		decide := pick(w, []func(string) (*actions.Request, error){
			func(id string) (*actions.Request, error) { return cleo.Approve(w.t.Context(), id, "") },
			func(id string) (*actions.Request, error) { return cleo.Reject(w.t.Context(), id, "") },
		})
		if _, err := decide(request.ID); !fault.Is(err, fault.StaleVersion) && !fault.Is(err, fault.ActionsSuspended) {
			check(w.t, err)
		}
	}
}

// reconnect lifts the controls, and then has each enclave exchange files with the core twice.
func (w *world) reconnect() {
	must(w.core.admin().Resume(w.t.Context()))
	must(w.core.admin().SetStage(w.t.Context(), "", ""))
	for range 2 {
		for _, p := range w.enclaves {
			must(w.core.take(w.deltaOf(p.site, p.name)))
		}
		w.review()
		for _, p := range w.enclaves {
			must(p.install(w.bundleFor(p.name, "core", true)))
		}
	}
}

// marks returns a site's marks, sorted.
func (s *site) marks() (marks []string) {
	data := s.read(nil).Snapshot()
	for _, id := range writableGraphs(data) {
		for q := range data.Match(graph.Quad{G: id}) {
			if terms := data.Decode(q); terms.P == rdf.IRI("https://example.org/rail/ns#mark") {
				marks = append(marks, terms.O.Value())
			}
		}
	}
	slices.Sort(marks)
	return marks
}

func (w *world) verify() {
	t, marks := w.t, w.core.marks()
	applied, tally := map[string]int{}, map[string]int{}
	for _, mark := range marks {
		id, _, _ := strings.Cut(mark, " ")
		applied[id]++
		equal(t, "times that "+id+" was applied", applied[id], 1)
	}
	for _, p := range w.enclaves {
		for _, id := range p.acknowledged {
			standing := p.standing(id)
			tally[standing]++
			if applied[id] == 1 && standing != "succeeded accepted" || applied[id] == 0 && !strings.HasPrefix(standing, "rejected refused ") {
				t.Errorf("%s is %s at %s, and was applied %d times", id, standing, p.name, applied[id])
			}
		}
		equal(t, "the marks at "+p.name, fmt.Sprint(p.marks()), fmt.Sprint(marks))
		equal(t, "the backlog at "+p.name, p.Backlogs(t.Context())[0].Actions, 0)
		equal(t, "the audit chain at "+p.name, must(p.admin().VerifyAudit(t.Context())).Valid, true)
		for _, wagon := range wagons {
			here, _ := p.annotations(wagon)
			atCore, _ := w.core.annotations(wagon)
			equal(t, "the annotations of "+wagon+" at "+p.name, here, atCore)
		}
	}
	t.Log(tally)
}
