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
	return mapping.ParseTurtle(file.Path, []byte(file.Text))
}

func hashOf(file ontology.MappingFile) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(file.Text)))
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
	// began is when the rows began to be read, and progress grows with each.
	began    time.Time
	progress atomic.Int64

	// These are set if the log is followed.
	replication *database.Replication
	position    database.Position
	mirror      *mapping.Mirror
	mirrorBytes int64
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
	p := s.newPlan(write, time.Now())
	s.tables = p.next.placeTables(s.mapping)
	s.fields = s.tableFields()
	schedule.Pause(ctx)
	p.next.Polled = s.replicate(ctx)
	s.began = time.Now()
	if s.replication != nil {
		if err := s.whileAnswering(ctx, func(ctx context.Context) error { return s.fillMirror(ctx, claim) }); err != nil {
			return err
		}
		return s.syncMirror(ctx, p, nil, claim)
	}
	err = s.whileAnswering(ctx, func(ctx context.Context) error { return s.poll(ctx, p, claim) })
	if p.files != nil {
		defer p.files.Close()
	}
	if err != nil {
		return err
	}
	return s.merge(ctx, p, nil)
}

// poll reads the source in full into a plan.
func (s *session) poll(ctx context.Context, p *plan, claim func(int64) error) error {
	from, err := s.location.open(ctx)
	if err != nil {
		return err
	}
	p.output, err = s.read(ctx, from, nil, claim, func(source *mapping.LogicalSource, rows int) { p.next.Tables[s.tables[source]].Rows = rows })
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

// newPlan begins a sync of the source as it was at some time.
func (s *session) newPlan(write dataset.Write, asOf time.Time) *plan {
	p := &plan{follower: s.follower, dataset: s.dataset, write: write, keys: keysOf(s.name), stored: s.state, next: s.state.successor()}
	p.next.SyncedAt, p.next.Mapping, p.next.Failure, p.next.Problem = asOf.UTC(), hashOf(s.file), "", ""
	return p
}

// judged is some changes, and the commit that they were last held against.
type judged struct {
	changes uint64
	commit  string
}

// merge commits the difference between a plan's output and what the dataset has of some subjects, or with nil of all.
func (s *session) merge(ctx context.Context, p *plan, subjects map[rdf.Term]bool) error {
	if err := s.checkNotEmptied(p); err != nil {
		return err
	}
	p.tableFields = s.fields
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
	now := judged{commit: r.Commit().ID}
	if p.stored.Held > 0 {
		now.changes = p.digest()
	}
	if s.waiting == nil && p.stored.Held > 0 && now == s.settled { // The same rows would be held back again.
		s.state = p.next
		return s.dataset.Control(ctx, p.write.Actor, func(tx *dataset.Tx) error { return s.replaceState(tx, p.stored, p.next) })
	}
	s.settled = judged{}
	if err := p.findShared(r.Record); err != nil {
		return err
	}
	if err := p.commit(ctx); err != nil {
		return err
	}
	if !p.waits && !slices.ContainsFunc(p.changes, (*change).isPending) {
		s.settled = now
	}
	s.state, s.unsettled = p.stored, p.unsettled()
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
