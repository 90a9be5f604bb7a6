package sources

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

const (
	// recordsPerCommit is how many subjects' records one transaction takes, which keeps its turn short.
	recordsPerCommit = 2000
	// maxListed bounds the lists of held rows and of conflicts.
	maxListed = 1000
)

// commit makes the changes in one commit, but for those that the dataset refuses.
func (p *plan) commit(ctx context.Context) error {
	p.holdForUnreadable()
	p.holdForBacklog()
	// Rows that were held before probably will be again, so their records are not staged until that is known.
	if p.isLarge() && p.first == nil && p.stored.Held > 0 {
		if err := p.sendUntilAccepted(ctx, true); err != nil {
			return err
		}
	}
	return p.sendUntilAccepted(ctx, false)
}

func (p *plan) sendUntilAccepted(ctx context.Context, dryRun bool) error {
	for {
		refusal := p.send(ctx, p.changes, dryRun)
		if held, err := p.holdFor(ctx, refusal); !held {
			return cmp.Or(err, refusal)
		}
	}
}

func (p *plan) isLarge() bool { return p.first != nil || len(p.changes) > recordsPerCommit }

// stage writes the subjects' records of a large sync, which count only once it has been committed.
func (p *plan) stage(ctx context.Context) error {
	if p.first != nil {
		return p.stagePages(ctx)
	}
	if !p.isLarge() {
		return nil
	}
	due := slices.DeleteFunc(slices.Clone(p.changes), func(c *change) bool { return c.written || !c.untidy && !c.isPending() })
	var now, before []byte
	for batch := range slices.Chunk(due, recordsPerCommit) {
		records := make([]stagedRecord, len(batch))
		for i, c := range batch {
			now, before = encode(now[:0], c.rows, (*row).stands), encode(before[:0], c.rows, wasTaken)
			r := subjectRecord{new: now, paged: c.paged}
			if c.isPending() {
				r.from, r.old = p.stored.Commits+1, before
			}
			records[i], c.written, c.untidy = stagedRecord{p.keys.subject(c.subject), r.encode()}, true, true
		}
		if err := p.putStaged(ctx, records); err != nil {
			return err
		}
	}
	return nil
}

type stagedRecord struct {
	key   string
	value []byte
}

func (p *plan) putStaged(ctx context.Context, records []stagedRecord) error {
	next := p.stored.successor()
	err := p.dataset.Control(ctx, p.write.Actor, func(tx *dataset.Tx) error {
		for _, r := range records {
			tx.Put(r.key, r.value)
		}
		return p.follower.replaceState(tx, p.stored, next)
	})
	if err == nil {
		p.stored = next
	}
	return err
}

// send commits some of the changes, or only has them judged. It stages their records while the quads are read.
func (p *plan) send(ctx context.Context, changes []*change, dryRun bool) error {
	if err := p.output.pool.Err(); err != nil {
		return err
	}
	pending := pendingOf(changes)
	next, write := p.next.successor(), p.write
	write.DryRun = dryRun
	if len(pending) > 0 || p.first != nil {
		next.Commits++
	}
	added := func(add func(rdf.Quad) error) error { return p.eachWanted(ctx, pending, add) }
	if !dryRun {
		p.backlog.note(p)
		next.Held = p.backlog.rows.Len()
		if p.isLarge() {
			added = func(add func(rdf.Quad) error) error {
				return together(ctx, p.stage, func(ctx context.Context) error { return p.eachWanted(ctx, pending, add) })
			}
		}
	}
	result, err := p.dataset.Patch(ctx, dataset.Patch{
		Write: write, Added: added,
		Removed: func(remove func(rdf.Quad) error) error {
			return p.eachMerge(ctx, known(p.data, pending), func(m merge) (err error) {
				for q, f := range m.present(p.data) {
					if m.unwanted(f) {
						err = cmp.Or(err, remove(q))
					}
				}
				return err
			})
		},
		Finish: func(tx *dataset.Tx, txn *graph.Txn) error {
			if p.isPartlyCompared() {
				pending = pendingOf(p.compareKnown(tx.Snapshot()))
			}
			conflicts, count, err := p.overrideEdits(tx, txn, pending)
			if err != nil || dryRun {
				return err
			}
			next.Conflicts = p.next.Conflicts + count
			return errors.Join(p.follower.replaceState(tx, p.stored, next), p.putRecords(tx, conflicts), p.dropEchoes(tx))
		},
	})
	if err == nil && !dryRun {
		if p.listsHeld() {
			p.backlog.listed = p.backlog.firstRows()
		}
		p.stored, p.result = next, result
		p.echoes.forget(p.dropped)
	}
	return err
}

// together does two pieces of work at once, the second on the caller's goroutine. An error of one ends both.
func together(ctx context.Context, beside, own func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan struct{})
	go func() {
		defer close(done)
		forked, end := schedule.Fork(ctx)
		defer end()
		if err := damage.Catch(func() error { return beside(forked) }); err != nil {
			cancel(err)
		}
	}()
	if err := damage.Catch(func() error { return own(ctx) }); err != nil {
		cancel(err)
	}
	schedule.Pause(ctx)
	<-done
	return context.Cause(ctx)
}

// eachWanted visits the quads that some changes add, and those of the subjects that have not been compared.
func (p *plan) eachWanted(ctx context.Context, changes []*change, visit func(rdf.Quad) error) error {
	if p.isPartlyCompared() {
		if err := p.eachUncompared(ctx, visit); err != nil {
			return err
		}
	}
	return p.eachMerge(ctx, changes, func(m merge) (err error) {
		for q := range m.wanted {
			err = cmp.Or(err, visit(q))
		}
		return err
	})
}

func (p *plan) eachMerge(ctx context.Context, changes []*change, visit func(merge) error) error {
	task := schedule.From(ctx)
	for _, c := range changes {
		if err := cmp.Or(task.Yield(ctx), visit(c.merge(p.output))); err != nil {
			return err
		}
	}
	return nil
}

// known leaves out the subjects that are new to the source and to the data.
func known(data *graph.Snapshot, changes []*change) []*change {
	return slices.DeleteFunc(slices.Clone(changes), func(c *change) bool {
		_, known := data.Lookup(c.subject)
		return !known && !c.hasRow(wasTaken)
	})
}

// overrideEdits holds the changes against the data as it is at the commit. It removes what has been
// written into their fields since the sync began, and returns the first conflicts and the number of all.
func (p *plan) overrideEdits(tx *dataset.Tx, txn *graph.Txn, changes []*change) (conflicts []wire.Conflict, count int, err error) {
	err = p.eachMerge(tx.Context(), known(tx.Snapshot(), changes), func(m merge) error {
		var quads []rdf.Quad
		var facts []fact
		for q, f := range m.present(tx.Snapshot()) {
			quads, facts = append(quads, q), append(facts, f)
			if m.unwanted(f) {
				txn.DeleteTerms(q)
			}
		}
		present := setOf(facts)
		for _, field := range m.conflicts(present) {
			if p.isEcho(tx, m.subject, field, present) {
				continue
			}
			if count++; len(conflicts) < maxListed {
				conflict := wire.Conflict{Object: p.governance.Types.ID(m.subject), Time: tx.Began()}
				conflict.Edited, conflict.Source = valuesIn(field, quads, &conflict.Property), valuesIn(field, slices.Collect(m.wanted), &conflict.Property)
				conflicts = append(conflicts, conflict)
			}
		}
		return nil
	})
	return conflicts, count, err
}

// valuesIn returns the first values of a field for people to read, and sets the IRI of its property.
func valuesIn(field uint64, quads []rdf.Quad, property *string) []string {
	const most = 10
	values := []string{}
	for _, q := range quads {
		if text := rdf.Excerpt(q.O.String()); factOf(q).field == field && len(values) < most && !slices.Contains(values, text) {
			values, *property = append(values, text), q.P.Value()
		}
	}
	return values
}

func (p *plan) putRecords(tx *dataset.Tx, conflicts []wire.Conflict) error {
	if !p.isLarge() {
		for _, c := range p.changes {
			tx.Put(p.keys.subject(c.subject), subjectRecord{new: encode(nil, c.rows, (*row).stands), paged: c.paged}.encode())
		}
	}
	if p.listsHeld() {
		if err := p.putHeld(tx); err != nil {
			return err
		}
	}
	if len(conflicts) == 0 {
		return nil
	}
	earlier, err := read[[]wire.Conflict](tx.Get, p.keys.conflicts())
	all := slices.Concat(earlier, conflicts)
	return cmp.Or(err, put(tx, p.keys.conflicts(), all[max(len(all)-maxListed, 0):]))
}
