// Package history names a dataset's commits and reads its past: earlier states, differences and the
// change feed.
//
// A shard keeps the latest data and, for each retained commit, what that commit changed. An earlier
// state is made by undoing the later commits, most of which the shard's index has summed up already
// (state.go). A [Timeline] turns the shard's commits into those that users see, and a [Reader] lists and
// compares them as one actor may see them (restricted.go, follower.go).
package history

import (
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/wire"
)

// What marks the commits of an enclave, which the core has yet to judge.
const (
	LocalAuthority = "local"
	LocalCommit    = "local_commit"
)

// A Timeline names and finds the commits of one dataset.
type Timeline struct {
	Dataset string
	// Created is the time of commit 0, and tells the dataset from others that have had its name.
	Created time.Time
	// Local says that the dataset is an enclave's.
	Local bool
}

// Describe returns a commit as users see it.
func (t Timeline) Describe(c raftstore.Commit) wire.Commit {
	if c.Number == 0 {
		c.Time = t.Created
		c.Nonce = uint64(c.Time.UnixMicro())
	}
	id := strconv.AppendUint(make([]byte, 0, 40), c.Number, 10)
	id = strconv.AppendUint(append(id, '-'), c.Nonce, 36)
	commit := wire.Commit{ID: string(id), Number: c.Number, Time: c.Time, Actor: c.Actor, Added: c.Added, Removed: c.Removed}
	if t.Local {
		commit.Kind, commit.Authority = LocalCommit, LocalAuthority
	}
	return commit
}

// NumberOf returns the number in a commit's ID.
func NumberOf(id string) (uint64, error) {
	digits, _, _ := strings.Cut(id, "-")
	return strconv.ParseUint(digits, 10, 64)
}

// Counting returns a commit as it appears to an actor who sees so many of its changes.
func Counting(c wire.Commit, added, removed int) wire.Commit {
	c.Added, c.Removed = added, removed
	if added+removed == 0 {
		c.Actor = ""
	}
	return c
}

// FindByID returns a retained commit. It also takes a commit's number alone.
func (t Timeline) FindByID(view *raftstore.View, id string) (raftstore.Commit, error) {
	number, err := NumberOf(id)
	if err == nil && number < view.Oldest {
		return raftstore.Commit{}, t.errExpired(view, "commit "+strconv.FormatUint(number, 10))
	}
	if err == nil && number <= view.Head.Number {
		commit, err := view.Commit(number)
		if err != nil || !strings.Contains(id, "-") || t.Describe(commit).ID == id {
			return commit, err
		}
	}
	return raftstore.Commit{}, fault.New(fault.NotFound, "dataset %q has no commit %q", t.Dataset, id)
}

// FindByTime returns the last commit at or before a time.
func (t Timeline) FindByTime(view *raftstore.View, at time.Time) (raftstore.Commit, error) {
	later, err := view.SearchCommits(func(c raftstore.Commit) bool { return t.Describe(c).Time.After(at) })
	switch when := at.UTC().Format(time.RFC3339Nano); {
	case err != nil:
		return raftstore.Commit{}, err
	case later > view.Oldest:
		return view.Commit(later - 1)
	case at.Before(t.Created):
		return raftstore.Commit{}, fault.New(fault.NotFound, "dataset %q did not exist at %s", t.Dataset, when)
	default:
		return raftstore.Commit{}, t.errExpired(view, when)
	}
}

func (t Timeline) errExpired(view *raftstore.View, wanted string) error {
	stored, err := view.Commit(view.Oldest)
	if err != nil {
		return err
	}
	oldest := t.Describe(stored)
	return fault.New(fault.HistoryExpired, "%s is past the retention of dataset %q, whose history begins with commit %s at %s",
		wanted, t.Dataset, oldest.ID, oldest.Time.Format(time.RFC3339Nano))
}

// NumberAfter returns the number of the commit after one. With none named, that is the first whose
// changes are retained.
func (t Timeline) NumberAfter(view *raftstore.View, id string) (uint64, error) {
	if id == "" {
		return view.Oldest + 1, nil
	}
	commit, err := t.FindByID(view, id)
	return commit.Number + 1, err
}

// A Page is some consecutive commits. No view hides their IDs.
type Page struct {
	// After is the commit before the first. Last is the same if there is none.
	After, Last string
	Count       int
	// HasEarlier says that the changes of After are retained too.
	HasEarlier bool
}

// PageAfter returns up to limit commits after one, or with none named after the oldest.
func (t Timeline) PageAfter(view *raftstore.View, after string, limit int) (Page, error) {
	first, err := t.NumberAfter(view, after)
	if err != nil {
		return Page{}, err
	}
	return t.page(view, first-1, min(first-1+uint64(limit), view.Head.Number))
}

// PageUntil returns up to limit commits that end with one.
func (t Timeline) PageUntil(view *raftstore.View, until string, limit int) (Page, error) {
	last, err := t.FindByID(view, until)
	if err != nil {
		return Page{}, err
	}
	return t.page(view, last.Number-min(uint64(limit), last.Number-view.Oldest), last.Number)
}

func (t Timeline) page(view *raftstore.View, after, last uint64) (Page, error) {
	start, err := view.Commit(after)
	if err != nil {
		return Page{}, err
	}
	end, err := view.Commit(last)
	return Page{t.Describe(start).ID, t.Describe(end).ID, int(last - after), after > view.Oldest}, err
}
