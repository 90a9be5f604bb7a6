package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// timePast reads far back in the history, and catches up on it.
func (r *benchmark) timePast() error {
	restock := func(dataset caller) error {
		n := int(r.nextPart.Add(1))
		update := fmt.Sprintf("%sDELETE { ?part :stock ?old } INSERT { ?part :stock %d } WHERE { VALUES ?part { id:part-%d } ?part :stock ?old }", prologue, 5000+n, r.somePart(n))
		return dataset.expect(`"added":1`, "/sparql", "application/sparql-update", update)
	}
	// The restricted reader sees every supplier, and has to judge each for the sake of two triples.
	addSupplier := func(dataset caller) error {
		update := fmt.Sprintf(`%sINSERT DATA { id:new-supplier-%d a :Supplier ; :name "New" }`, prologue, r.nextPart.Add(1))
		return dataset.expect(`"added":2`, "/sparql", "application/sparql-update", update)
	}
	addPart := func(dataset caller) error { return r.insert(dataset, 1) }
	return inOrder(
		r.timeAsOf,
		func() error { return r.timeCatchingUp("new parts", addPart) },
		func() error { return r.timeCatchingUp("new suppliers", addSupplier) },
		func() error { return r.timeCatchingUp("edits", restock) })
}

// timeAsOf reads one part as it was before up to 250,000 changes. No commit is read twice, since the server
// keeps an earlier state for some seconds.
func (r *benchmark) timeAsOf() error {
	const prefix, commits = "isolation/as-of before many changes: ", 250
	alone, err := r.newServer("as-of")
	if err != nil {
		return err
	}
	defer alone.kill()
	admin := alone.dataset(datasetName)
	var unread []string
	write := func() error {
		for range min(commits, r.data.parts/4) {
			commit, err := latestCommit(admin)
			if err := cmp.Or(err, r.insert(admin, min(100, r.data.parts/100))); err != nil {
				return err
			}
			unread = append(unread, commit)
		}
		return nil
	}
	read := func(clients int) func() error {
		return func() error {
			mine := unread[:clients]
			unread = unread[clients:]
			return concurrently(clients, func(i int) error { return admin.find("supplier-", 1, pointPath()+"&as-of="+mine[i]) })
		}
	}
	return r.scenario(
		untimed(func() error { return inOrder(alone.start, alone.loadCatalog, write) }),
		r.spent(prefix+"the first read", alone, read(1)),
		r.spent(prefix+"another", alone, read(1)),
		r.spent(prefix+"16 at once", alone, read(16)))
}

// spent records the time of some work, and the processor time and allocations of the server meanwhile. The
// allocations bound what the work can have held.
func (r *benchmark) spent(name string, s *server, work func() error) step {
	totals := func() (seconds, bytes float64, err error) {
		seconds, err = s.metricSum("process_cpu_seconds_total")
		if err == nil {
			bytes, err = s.metricSum("go_memstats_alloc_bytes_total")
		}
		return seconds, bytes, err
	}
	return step{name, func() error {
		secondsBefore, bytesBefore, err := totals()
		if err != nil {
			return err
		}
		began := time.Now()
		if err := work(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		elapsed := time.Since(began)
		seconds, bytes, err := totals()
		r.record(name, fmt.Sprintf("%s, %.2f s of CPU, %.0f MiB", formatDuration(elapsed), seconds-secondsBefore, (bytes-bytesBefore)/(1<<20)))
		return err
	}}
}

// timeCatchingUp reads the feed of up to 5,000 commits, and then of four times as many, page by page. The
// restricted reader's first time follows the writes at once, so it finds no index and nothing in the cache.
func (r *benchmark) timeCatchingUp(kind string, write func(caller) error) error {
	alone, err := r.newServer("feed of " + kind)
	if err != nil {
		return err
	}
	defer alone.kill()
	var buyer caller
	var from string
	admin, few := alone.dataset(datasetName), min(5000, r.data.parts/10)
	prepare := untimed(func() (err error) {
		if err := inOrder(alone.start, alone.loadCatalog, alone.applyPackage); err != nil {
			return err
		}
		var failure error
		buyer, err = alone.actor("buyer")
		from, failure = latestCommit(admin)
		return cmp.Or(err, failure)
	})
	commit := func(count int) step {
		return untimed(func() error { return concurrently(count, func(int) error { return write(admin) }) })
	}
	compare := func(backlog string, commits int) step {
		name := fmt.Sprintf("isolation/catch up on %s of %s: admin, restricted, at first", backlog, kind)
		return step{name, func() error {
			// The readers take turns, so that a busy moment slows both.
			var times [2][]time.Duration
			for start := time.Now(); times[0] == nil || time.Since(start) < 25*r.duration; {
				for i, reader := range []caller{buyer, admin} {
					began := time.Now()
					if err := catchUp(reader, from, commits); err != nil {
						return fmt.Errorf("%s: %w", name, err)
					}
					times[i] = append(times[i], time.Since(began))
				}
			}
			median := func(i int) time.Duration { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2] }
			r.record(name, fmt.Sprintf("%s, %s, %s", formatDuration(median(1)), formatDuration(median(0)), formatDuration(times[0][0])))
			return nil
		}}
	}
	return r.scenario(prepare, commit(few), compare("a backlog", few), commit(3*few), compare("4 backlogs", 4*few))
}

// catchUp reads the commits after one in pages of the default size, and fails unless they show some change.
func catchUp(reader caller, after string, commits int) error {
	changes := 0
	for commits > 0 {
		var page strings.Builder
		if err := reader.do(&page, http.MethodGet, "/changes?after="+after, "", "", ""); err != nil {
			return err
		}
		// Decoding the page would take the client longer than the server takes to write it.
		count := strings.Count(page.String(), `"number"`)
		if _, err := fmt.Sscanf(page.String(), `{"next":%q`, &after); err != nil || count == 0 {
			return fmt.Errorf("the feed ends %d commits early: %.500s", commits, page.String())
		}
		commits, changes = commits-count, changes+strings.Count(page.String(), `"op":"add"`)
	}
	if changes == 0 {
		return errors.New("the feed shows no change")
	}
	return nil
}
