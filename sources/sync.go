package sources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/wire"
)

// Check reports the first fault in a package's mappings.
func Check(pkg *ontology.Package) error {
	for _, file := range pkg.Mappings() {
		if _, err := parse(file); err != nil {
			return err
		}
	}
	return nil
}

func parse(file ontology.MappingFile) (*mapping.Mapping, error) {
	m, err := mapping.ParseTurtle(file.Path, file.Base, file.Text)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(file.Source)) // The labels are stored, so this can never change.
	m.BlankScope, m.MaxSubjectBytes = fmt.Sprintf("s%x", sum[:8]), maxSubjectBytes
	return m, nil
}

func mappingOf(r *dataset.Reader, name string) (ontology.MappingFile, error) {
	governance, _ := r.Governance() // Without an ontology there are no mappings.
	for _, file := range governance.Mappings {
		if file.Source == name {
			return file, nil
		}
	}
	return ontology.MappingFile{}, fault.New(fault.NotFound, "the dataset has no source %q: its package has no %s/%[1]s.ttl", rdf.Excerpt(name), ontology.SourcesFolder)
}

// A session is one reading of a source in full, and the syncs that then follow its log.
type session struct {
	*follower
	file    ontology.MappingFile
	mapping *mapping.Mapping
	// state is as the session last stored it, and tables has the place there of each logical source.
	state  state
	tables map[*mapping.LogicalSource]int
	fields map[tableField]bool
	echoes echoes
	// began is when the rows began to be read, and progress grows with each.
	began    time.Time
	progress atomic.Int64

	// These are set if the log is followed.
	replication *database.Replication
	position    database.Position
	mirror      *mapping.Mirror
	isBehind    bool
	retries
}

// errRemapped ends a session whose mapping has been replaced or removed.
var errRemapped = errors.New("the source's mapping has changed meanwhile")

func (s *session) start(ctx context.Context, write dataset.Write, claim func(int64) error) error {
	// The state is read before the source, so that a later reading by another member is never undone.
	r, err := s.dataset.Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	var missing error
	s.file, missing = mappingOf(r, s.name)
	s.state, err = read[state](r.Record, keysOf(s.name).state())
	r.Close()
	if err = cmp.Or(missing, err); err != nil {
		return err
	}
	if s.mapping, err = parse(s.file); err != nil {
		return err
	}
	p := s.newPlan(write, claim, time.Now())
	defer p.close()
	s.tables = p.next.placeTables(s.mapping)
	s.fields = s.tableFields()
	p.tableFields = s.fields
	schedule.Pause(ctx)
	p.next.Polled = s.replicate(ctx, write)
	s.began = time.Now()
	if s.replication != nil {
		if err := s.whileAnswering(ctx, func(ctx context.Context) error { return s.fillMirror(ctx, claim) }); err != nil {
			return err
		}
		p.claim = func(bytes int64) error { return claim(bytes + s.mirror.Bytes()) }
		return s.syncMirror(ctx, p, nil)
	}
	if err := s.whileAnswering(ctx, func(ctx context.Context) error { return s.poll(ctx, p) }); err != nil {
		return err
	}
	return s.merge(ctx, p, nil)
}

// poll reads the source in full into a plan.
func (s *session) poll(ctx context.Context, p *plan) error {
	from, err := s.location.open(ctx)
	if err != nil {
		return err
	}
	err = s.read(ctx, p, from, nil, func(source *mapping.LogicalSource, rows int) { p.next.Tables[s.tables[source]].Rows = rows })
	if from.Database != nil {
		return cmp.Or(err, from.Close())
	}
	p.files = from
	// JSON of another layout, such as a saved error message, has rows in which the mapping finds nothing.
	for _, place := range s.tables {
		if !p.output.hasTable(place) {
			p.next.Tables[place].Rows = 0
		}
	}
	return err
}

// awaitWriter keeps the rows that a file does not have yet from being taken for deleted. Someone who asks
// for a sync says that the files are whole.
func (s *session) awaitWriter(ctx context.Context, p *plan) error {
	const stillness = time.Second
	removes := func(c *change) bool { return c.hasRow(func(r *row) bool { return r.change == removed }) }
	if p.files == nil || s.waiting != nil || !slices.ContainsFunc(p.changes, removes) {
		return nil
	}
	if !sleep.For(ctx, stillness) {
		return ctx.Err()
	}
	return p.files.Verify()
}

// newPlan begins a sync of the source as it was at some time. The caller closes it.
func (s *session) newPlan(write dataset.Write, claim func(int64) error, asOf time.Time) *plan {
	p := &plan{follower: s.follower, dataset: s.dataset, write: write, keys: keysOf(s.name), stored: s.state, next: s.state.successor()}
	p.claim, p.echoes, p.tableFields, p.missing = claim, &s.echoes, s.fields, subjectSet{}
	p.output = newOutput(slab.NewPool(s.service.config.Spill, heapLimit(write)))
	p.next.SyncedAt, p.next.Mapping, p.next.Failure, p.next.Problem = asOf.UTC(), s.file.Hash, "", ""
	return p
}

// judged is some changes, and the commit that they were last held against.
type judged struct {
	changes uint64
	commit  string
}

// merge commits the difference between a plan's output and what the dataset has of some subjects, or with nil of all.
func (s *session) merge(ctx context.Context, p *plan, subjects subjectSet) error {
	if err := s.checkNotEmptied(p); err != nil {
		return err
	}
	if subjects == nil && p.stored.Pages == 0 {
		if err := p.dropStrayPages(ctx); err != nil {
			return err
		}
	}
	if err := p.compare(ctx, subjects); err != nil {
		return err
	}
	if err := s.awaitWriter(ctx, p); err != nil {
		return err
	}
	schedule.Pause(ctx)
	if err := s.merging.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.merging.Release(1)
	r, err := s.dataset.Read(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), dataset.At{})
	if err != nil {
		return err
	}
	defer r.Close()
	p.data = r.Snapshot()
	if p.governance, _ = r.Governance(); !slices.Contains(p.governance.Mappings, s.file) {
		return errRemapped
	}
	if subjects == nil {
		s.triedIn = s.circumstancesIn(r)
	}
	return s.commitUnlessSettled(ctx, p, r, subjects)
}

// commitUnlessSettled only records the time if the same rows would be held back as in the last reading in full.
func (s *session) commitUnlessSettled(ctx context.Context, p *plan, r *dataset.Reader, subjects subjectSet) error {
	var now judged
	if subjects == nil && p.first == nil && p.stored.Held > 0 {
		now = judged{p.digest(), r.Commit().ID}
		if s.waiting == nil && now == s.settled {
			s.state = p.next
			return s.dataset.Control(ctx, p.write.Actor, func(tx *dataset.Tx) error { return s.replaceState(tx, p.stored, p.next) })
		}
	}
	if s.settled = (judged{}); subjects == nil {
		s.backlog = newBacklog()
	}
	for subject := range subjects {
		s.backlog.forget(subject)
	}
	if p.backlog = s.backlog; p.first != nil {
		p.compareKnown(p.data)
	}
	if err := p.findShared(r.Record); err != nil {
		return err
	}
	if err := p.commit(ctx); err != nil {
		return err
	}
	if !p.waits && !slices.ContainsFunc(p.changes, (*change).isPending) {
		s.settled = now
	}
	if s.state = p.stored; p.result.Changed {
		s.ownCommits++
	}
	return nil
}

// checkNotEmptied refuses to delete all that a table gave, unless someone has asked for that.
func (s *session) checkNotEmptied(p *plan) error {
	var names []string
	for i, table := range p.stored.Tables {
		if table.Rows > 0 && p.next.Tables[i].Rows == 0 {
			names = append(names, table.Name)
		}
	}
	if names == nil || slices.ContainsFunc(s.waiting, func(r request) bool { return r.ConfirmEmpty }) {
		return nil
	}
	return failure{wire.SourceEmpty, fault.New(fault.Precondition("source"),
		"%s had rows and gives none now, so nothing was changed. If that is right, run: ontic source sync --confirm-empty --dataset %s %s",
		strings.Join(names, " and "), s.dataset.Name(), s.name)}
}
