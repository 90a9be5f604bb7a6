package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/rdf"
)

// A historyModel is the content of a dataset after each commit.
type historyModel struct {
	random  *rand.Rand
	commits []Commit
	states  []quadSet
}

func (m *historyModel) quad(spread int) rdf.Quad {
	graphs := []rdf.Term{{}, iri("g"), iri("h")}
	return rdf.Quad{
		S: iri(fmt.Sprint("s", m.random.IntN(spread))), P: iri("p"),
		O: rdf.String(fmt.Sprint("o", m.random.IntN(2))), G: graphs[m.random.IntN(len(graphs))],
	}
}

func (m *historyModel) transact(t *testing.T, d *Dataset, state quadSet) (Result, error) {
	edits := quadSet{}
	for range 12 {
		edits[m.quad(10)] = m.random.IntN(2) == 0
	}
	maps.Copy(state, edits)
	maps.DeleteFunc(state, func(_ rdf.Quad, present bool) bool { return !present })
	return d.Transact(t.Context(), tester, func(_ context.Context, txn *graph.Txn) error {
		for q, present := range edits {
			if present {
				txn.InsertTerms(q)
			} else {
				txn.DeleteTerms(q)
			}
		}
		return nil
	})
}

func (m *historyModel) load(t *testing.T, d *Dataset, state quadSet) (Result, error) {
	l := loadOf(func(add func(rdf.Quad) error) (err error) {
		for range 2 * commit.MaxUnstaged {
			q := m.quad(2000)
			state[q], err = true, errors.Join(err, add(q))
		}
		return err
	})
	if m.random.IntN(2) == 0 {
		l.Replace = []rdf.Term{m.quad(1).G}
		maps.DeleteFunc(state, func(q rdf.Quad, _ bool) bool { return q.G == l.Replace[0] })
	}
	return d.Load(t.Context(), l)
}

func replay(t *testing.T, state quadSet, changes Changes) quadSet {
	t.Helper()
	state = maps.Clone(state)
	replayInto(t, state, changes)
	return state
}

// replayInto applies changes to a state, and fails on one that changes nothing.
func replayInto(t *testing.T, state quadSet, changes Changes) {
	t.Helper()
	must(t, changes(func(added bool, q rdf.Quad) error {
		if state[q] == added {
			return fmt.Errorf("the change %v %v has no effect", added, q)
		}
		if delete(state, q); added {
			state[q.Clone()] = true
		}
		return nil
	}))
}

func TestHistoryAgainstAModel(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	c := open(t, dir, Config{})
	d := create(t, c, Options{})
	info, err := d.Describe(ctx)
	must(t, err)
	m := &historyModel{random: rand.New(rand.NewPCG(3, 4)), commits: []Commit{info.Commit}, states: []quadSet{{}}}
	for step := range 30 {
		state, write := maps.Clone(m.states[len(m.states)-1]), m.transact
		if step%6 == 2 {
			write = m.load
		}
		result, err := write(t, d, state)
		must(t, err)
		if result.Changed {
			m.commits, m.states = append(m.commits, result.Commit), append(m.states, state)
		}
		if step%10 == 4 {
			must(t, d.replica.Shard.TrimLog(ctx, 0))
		} else if step == 20 {
			must(t, c.Close())
			c = open(t, dir, Config{})
			d = get(t, c)
		}
	}

	if commits, err := d.Commits(ctx, "", 0); err != nil || !slices.Equal(commits, m.commits) {
		t.Fatalf("the commits are %v, %v\nwant %v", commits, err, m.commits)
	}
	for i, commit := range m.commits {
		at := []At{{Commit: commit.ID}, {Commit: fmt.Sprint(i)}, {Time: commit.Time}, {Time: commit.Time.Add(time.Nanosecond)}}[i%4]
		wantSet(t, fmt.Sprint("the state at ", at), contentAt(t, d, at), m.states[i])
		j := m.random.IntN(len(m.commits))
		diff := func(visit func(bool, rdf.Quad) error) error { return d.Diff(ctx, commit.ID, m.commits[j].ID, visit) }
		wantSet(t, fmt.Sprint("the difference ", i, j), replay(t, m.states[i], diff), m.states[j])
	}
	state, cursor := quadSet{}, m.commits[0]
	for cursor != m.commits[len(m.commits)-1] {
		pageEnd := cursor.Number + 4
		must(t, d.Changes(ctx, cursor.ID, 4, func(commit Commit, changes Changes) error {
			size := len(state)
			state, cursor = replay(t, state, changes), commit
			wantSet(t, fmt.Sprint("the feed at ", commit.Number), state, m.states[commit.Number])
			if commit.Number > pageEnd || len(state) != size+commit.Added-commit.Removed {
				return fmt.Errorf("unexpected commit %+v", commit)
			}
			return nil
		}))
	}
}

func TestUnknownCommits(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	commit := update(t, d, `INSERT DATA { :a :p 1 }`).Commit
	for _, at := range []At{{Commit: "2"}, {Commit: "1-other"}, {Commit: "junk"}, {Commit: "-1"}, {Time: commit.Time.Add(-time.Hour)}} {
		_, err := d.Read(t.Context(), at)
		wantCode(t, err, fault.NotFound)
	}
	_, err := d.Read(t.Context(), At{Commit: commit.ID, Time: commit.Time})
	wantCode(t, err, fault.InvalidArguments)
}

func TestEachBoundOfRetentionExpiresHistory(t *testing.T) {
	t.Parallel()
	for retention, oldest := range map[Retention]int{{Commits: 2}: 2, {Commits: -1}: 4, {Seconds: 1}: 4, {Bytes: 1}: 3} {
		t.Run(fmt.Sprint(retention), func(t *testing.T) {
			t.Parallel()
			ctx, d := t.Context(), create(t, open(t, t.TempDir(), Config{}), Options{History: retention})
			commits := make([]Commit, 5)
			for i := 1; i < len(commits); i++ {
				commits[i] = update(t, d, fmt.Sprintf(`INSERT DATA { :a :p %d }`, i)).Commit
			}
			rafttest.Eventually(t, "the history is cut", func() bool {
				kept, err := d.Commits(ctx, "", 0)
				return err == nil && slices.Equal(kept, commits[oldest:])
			})
			if got := len(contentAt(t, d, At{Commit: commits[oldest].ID})); got != oldest {
				t.Errorf("the oldest commit has %d quads", got)
			}
			gone := commits[oldest-1]
			_, byID := d.Read(ctx, At{Commit: gone.ID})
			_, byTime := d.Read(ctx, At{Time: gone.Time})
			for _, err := range []error{byID, byTime, d.Changes(ctx, gone.ID, 0, nil), d.Diff(ctx, gone.ID, "", nil), d.Wait(ctx, gone.ID)} {
				wantCode(t, err, fault.HistoryExpired)
			}
		})
	}
}

func TestWaitEndsWithTheNextCommitOrTheDataset(t *testing.T) {
	t.Parallel()
	c := open(t, t.TempDir(), Config{})
	d := create(t, c, Options{})
	first := update(t, d, `INSERT DATA { :a :p 1 }`).Commit
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	wantCode(t, d.Wait(ctx, first.ID), fault.Timeout)

	woken := make(chan error)
	go func() { woken <- d.Wait(t.Context(), first.ID) }()
	second := update(t, d, `INSERT DATA { :a :p 2 }`).Commit
	must(t, <-woken)
	go func() { woken <- d.Wait(t.Context(), second.ID) }()
	must(t, c.Drop(t.Context(), "test"))
	wantCode(t, <-woken, fault.Unavailable)
}

// Each round replaces all the data with new terms, by turns in a transaction and in a staged load.
func TestDiskIsBoundedUnderRewrites(t *testing.T) {
	if testing.Short() {
		t.Skip("rewrites much data")
	}
	t.Parallel()
	dir := t.TempDir()
	d := create(t, open(t, dir, Config{}), Options{History: Retention{Commits: 2}})
	const rounds, quads, literalBytes = 60, commit.MaxUnstaged / 2, 400
	random := rand.NewChaCha8([32]byte{})
	for round := range rounds {
		l := loadOf(func(add func(rdf.Quad) error) (err error) {
			noise := make([]byte, literalBytes/2)
			for n := range quads + round%2*quads/2 {
				_, _ = random.Read(noise)
				err = errors.Join(err, add(rdf.Quad{S: iri(fmt.Sprint(round, "-", n)), P: iri("p"), O: rdf.String(fmt.Sprintf("%x", noise))}))
			}
			return err
		})
		l.Replace = []rdf.Term{{}}
		if round%2 == 0 {
			update(t, d, `CLEAR DEFAULT`)
		}
		_, err := d.Load(t.Context(), l)
		must(t, err)
		must(t, d.replica.Shard.TrimLog(t.Context(), 0))
	}
	const written = rounds * quads * literalBytes
	rafttest.Eventually(t, "the directory is a fraction of what was written", func() bool {
		return rafttest.DirSize(filepath.Join(dir, "shards")) < written/3 && rafttest.DirSize(filepath.Join(dir, "raft")) < written/4
	})
	wantCount(t, d, "p", quads+quads/2)
}
