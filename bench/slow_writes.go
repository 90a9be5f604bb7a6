package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// slowPattern combines up to 300 values of a property in threes. A constraint's subqueries must select $this.
func (r *benchmark) slowPattern(property, alsoSelected string) string {
	var pattern strings.Builder
	for _, value := range []string{"?x", "?y", "?z"} {
		fmt.Fprintf(&pattern, "{ SELECT %s %s { ?s %s %[2]s } LIMIT %[4]d } ", alsoSelected, value, property, min(r.data.suppliers(), 300))
	}
	return pattern.String() + "FILTER(STRLEN(CONCAT(STR(?x), STR(?y), STR(?z))) = 0)"
}

// timeSlowWrites makes one slow change after another, while others go on with their work.
func (r *benchmark) timeSlowWrites() error {
	alone, err := r.newServer("slow")
	if err != nil {
		return err
	}
	defer alone.kill()
	admin, others := alone.dataset(datasetName), &bystanders{benchmark: r, server: alone}
	update := func(property string) func() error {
		return func() error {
			text := prologue + "INSERT { [] :found ?n } WHERE { SELECT (COUNT(*) AS ?n) { " + r.slowPattern(property, "") + " } }"
			return admin.expect(`"added":1`, "/sparql", wire.UpdateType, text)
		}
	}
	constrain := func() error {
		shape := prologue + `PREFIX sh: <http://www.w3.org/ns/shacl#>
:Slow sh:targetNode id:supplier-0 ; sh:sparql [ sh:select """` + prologue + "SELECT $this { " + r.slowPattern(":parent", "$this") + ` }""" ] .`
		file := r.path("catalog", "slow.ttl")
		defer os.Remove(file)
		return cmp.Or(os.WriteFile(file, []byte(shape), 0o600), alone.applyPackage())
	}
	return r.scenario(
		untimed(func() error { return inOrder(alone.start, alone.loadCatalog, alone.applyPackage, others.signIn) }),
		others.beside("a slow update", update(":parent")),
		others.beside("a slow update that reads what they write", update(":stock")),
		others.beside("applying a slow constraint", constrain))
}

// timeRewrite replaces the predicate of twice as many triples as the catalog has, up to two million.
func (r *benchmark) timeRewrite() error {
	alone, err := r.newServer("rewrite")
	if err != nil {
		return err
	}
	defer alone.kill()
	const memory = "isolation/rewriting many triples: peak memory before, after"
	count, file, others := min(2*r.size, 2_000_000), r.path("rewritten.nt"), &bystanders{benchmark: r, server: alone}
	write := func(out io.Writer) error {
		var text []byte
		for n := range count {
			text = fmt.Appendf(text, "<urn:reading:%d> <urn:old> \"value %d\" .\n", n/4, n)
		}
		_, err := out.Write(text)
		return err
	}
	var before string
	prepare := func() error {
		err := inOrder(alone.start, alone.loadCatalog, alone.applyPackage, func() error { return writeFile(file, write) },
			func() error {
				return alone.cli(fmt.Sprint(count), "load", "--format", "json", "--dataset", datasetName, file)
			})
		alone.kill() // The peak starts anew.
		if err = cmp.Or(err, inOrder(alone.start, others.signIn)); err == nil {
			before = alone.peakMemory()
		}
		return err
	}
	rewrite := others.beside("rewriting many triples", func() error {
		const text = "DELETE { ?s <urn:old> ?o } INSERT { ?s <urn:new> ?o } WHERE { ?s <urn:old> ?o }"
		return alone.dataset(datasetName).expect(fmt.Sprintf(`"added":%d,"removed":%[1]d`, count), "/sparql", wire.UpdateType, text)
	})
	return r.scenario(untimed(prepare), rewrite, step{memory, func() error {
		r.record(memory, before+", "+alone.peakMemory())
		return nil
	}})
}

// timeManyRecords makes the changes that write a control record for each of very many items.
func (r *benchmark) timeManyRecords() error {
	alone, err := r.newServer("records")
	if err != nil {
		return err
	}
	defer alone.kill()
	objects := min(r.size, 1_000_000)
	results, changed := objects/5, objects/20
	admin, others, file := alone.dataset(datasetName), &bystanders{benchmark: r, server: alone}, r.path("readings.nq")
	write := func(out io.Writer) error {
		var text []byte
		for n := range objects {
			class := "urn:Reading"
			if n < results {
				class = "urn:Alarm"
			}
			text = fmt.Appendf(text, "<urn:reading:%d> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <%s> <urn:readings> .\n", n, class)
		}
		_, err := out.Write(text)
		return err
	}
	load := func() error {
		return alone.cli(fmt.Sprint(objects), "load", "--format", "json", "--dataset", datasetName, file)
	}
	warn := func() error {
		const shape = `PREFIX sh: <http://www.w3.org/ns/shacl#>
<urn:AlarmShape> sh:targetClass <urn:Alarm> ; sh:property [ sh:path <urn:cause> ; sh:minCount 1 ; sh:severity sh:Warning ] .`
		file := r.path("catalog", "alarms.ttl")
		defer os.Remove(file)
		return cmp.Or(os.WriteFile(file, []byte(shape), 0o600), alone.applyPackage())
	}
	update := func(want, text string) func() error {
		return func() error { return admin.expect(want, "/sparql", wire.UpdateType, text) }
	}
	return r.scenario(
		untimed(func() error {
			return inOrder(alone.start, alone.loadCatalog, alone.applyPackage, func() error { return writeFile(file, write) }, load, others.signIn)
		}),
		others.beside("applying a shape with many results", warn),
		others.beside("changing many objects", update(fmt.Sprintf(`"added":%d`, changed),
			fmt.Sprintf("INSERT { GRAPH <urn:readings> { ?s <urn:cause> 1 } } WHERE { SELECT ?s { GRAPH <urn:readings> { ?s a <urn:Alarm> } } LIMIT %d }", changed))),
		others.beside("deleting many objects", update(fmt.Sprintf(`"removed":%d`, objects+changed), "DROP GRAPH <urn:readings>")))
}

// timeFullDisk restarts one member of three with a reserve that no disk has.
func (r *benchmark) timeFullDisk() error {
	c := &cluster{benchmark: r}
	defer c.kill()
	var admin caller
	var token wire.NewToken
	fill := func() error {
		settings, err := os.ReadFile(r.path("full-fleet", "fleet.yaml"))
		if err != nil {
			return err
		}
		full, file := c.follower, r.path("full-fleet", "full.yaml")
		full.kill()
		full.flags = []string{"--config", file, "--node", full.name}
		admin = c.leader.dataset(datasetName)
		return inOrder(func() error { return os.WriteFile(file, append(settings, "diskReserve: 1000TiB\n"...), 0o600) }, full.start, func() error {
			return full.retry(func() error {
				return checkContains(fmt.Sprint(r.insert(admin, 1)), "nearly full on member "+full.name, 1)
			})
		})
	}
	tighten := func() error {
		file := r.path("catalog", "policies", "stricter.rego")
		defer os.Remove(file)
		const policy = "package ontic.read\n\nhide contains {\"type\": \"Part\", \"property\": \"stock\"}\n"
		return cmp.Or(os.WriteFile(file, []byte(policy), 0o600), c.leader.applyPackage())
	}
	return r.scenario(
		untimed(func() (err error) {
			if err := c.startAs("full-"); err != nil {
				return err
			}
			first := c.members[0]
			if token, err = decode[wire.NewToken](first.root(), http.MethodPost, "/v1/tokens", `{"actor":"leaver"}`); err != nil {
				return err
			}
			return inOrder(first.loadCatalog, first.applyPackage, c.settle, func() error { return first.retry(c.findLeader) }, fill)
		}),
		r.timed("isolation/one disk nearly full: the kill switch", func() error { return suspend(admin) }),
		r.timed("isolation/one disk nearly full: revoking a token", func() error {
			return c.leader.root().do(io.Discard, http.MethodDelete, "/v1/tokens/"+token.ID, "", "", "")
		}),
		r.timed("isolation/one disk nearly full: tightening the policy", tighten))
}

func suspend(admin caller) error {
	return admin.do(io.Discard, http.MethodPut, "/controls/suspension", jsonType, "", `{"owner":"operations"}`)
}

// bystanders are the people whom a slow change must not hold up.
type bystanders struct {
	*benchmark
	server          *server
	buyer, approver caller
}

func (b *bystanders) signIn() (err error) {
	if b.buyer, err = b.server.actor("buyer"); err == nil {
		b.approver, err = b.server.actor("approver")
	}
	return err
}

// beside records how long some work takes, and the longest that a write, an approval and the kill switch
// take meanwhile.
func (b *bystanders) beside(what string, work func() error) step {
	name := "isolation/" + what + ": its time; the slowest write, approval, kill switch"
	return step{name, func() error {
		var slowest [3]time.Duration
		began, ended := time.Now(), make(chan error, 1)
		var took time.Duration
		go func() {
			err := work()
			took = time.Since(began)
			ended <- err
		}()
		var err error
		for round := 0; err == nil && (round == 0 || len(ended) == 0); round++ {
			err = b.takeRound(round, &slowest)
		}
		if err = cmp.Or(<-ended, err); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		b.record(name, fmt.Sprintf("%s; %s, %s, %s", formatDuration(took), formatDuration(slowest[0]), formatDuration(slowest[1]), formatDuration(slowest[2])))
		return nil
	}}
}

func (b *bystanders) takeRound(round int, slowest *[3]time.Duration) error {
	admin := b.server.dataset(datasetName)
	timed := func(kind int, work func() error) func() error {
		return func() error {
			time.Sleep(5 * time.Millisecond)
			began := time.Now()
			err := work()
			slowest[kind] = max(slowest[kind], time.Since(began))
			return err
		}
	}
	var id string
	return inOrder(
		timed(0, func() error { return b.insert(admin, 1) }),
		timed(1, func() (err error) {
			id, err = largeRestock().make(b.buyer, b.somePart(round))
			return err
		}),
		timed(1, func() error {
			err := b.approver.expect(`"state":"succeeded"`, "/requests/"+id+"/approve", jsonType, "{}")
			if text := fmt.Sprint(err); strings.Contains(text, string(fault.VersionSkew)) || strings.Contains(text, string(fault.StaleVersion)) {
				return nil // The new constraint, or a commit that raised every version, came between the proposal and this.
			}
			return err
		}),
		timed(2, func() error { return suspend(admin) }),
		timed(2, func() error { return admin.do(io.Discard, http.MethodDelete, "/controls/suspension", "", "", "") }))
}
