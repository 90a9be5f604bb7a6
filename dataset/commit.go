package dataset

import (
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
)

func (d *Dataset) describe(c raftstore.Commit) Commit {
	if c.Number == 0 {
		c.Time = d.descriptor.Load().Created
		c.Nonce = uint64(c.Time.UnixMicro())
	}
	id := strconv.AppendUint(make([]byte, 0, 40), c.Number, 10)
	id = strconv.AppendUint(append(id, '-'), c.Nonce, 36)
	return Commit{
		ID: string(id), Number: c.Number, Time: c.Time, Actor: c.Actor, Added: c.Added, Removed: c.Removed,
		Kind: d.CommitKind(), Authority: d.writer.config.authority(),
	}
}

func (d *Dataset) find(view *raftstore.View, at At) (raftstore.Commit, error) {
	switch {
	case at.Time.IsZero():
		return d.findByID(view, at.Commit)
	case at.Commit == "":
		return d.findByTime(view, at.Time)
	default:
		return raftstore.Commit{}, fault.New(fault.InvalidArguments, "give a commit or a time to read at, not both")
	}
}

// findByID also takes a commit's number alone.
func (d *Dataset) findByID(view *raftstore.View, id string) (raftstore.Commit, error) {
	digits, _, whole := strings.Cut(id, "-")
	number, err := strconv.ParseUint(digits, 10, 64)
	if err == nil && number < view.Oldest {
		return raftstore.Commit{}, d.errExpired(view, "commit "+strconv.FormatUint(number, 10))
	}
	if err == nil && number <= view.Head.Number {
		commit, err := view.Commit(number)
		if err != nil || !whole || d.describe(commit).ID == id {
			return commit, err
		}
	}
	return raftstore.Commit{}, fault.New(fault.NotFound, "dataset %q has no commit %q", d.Name(), id)
}

func (d *Dataset) findByTime(view *raftstore.View, at time.Time) (raftstore.Commit, error) {
	later, err := searchCommits(view, func(c raftstore.Commit) bool { return d.describe(c).Time.After(at) })
	switch when := at.UTC().Format(time.RFC3339Nano); {
	case err != nil:
		return raftstore.Commit{}, err
	case later > view.Oldest:
		return view.Commit(later - 1)
	case at.Before(d.descriptor.Load().Created):
		return raftstore.Commit{}, fault.New(fault.NotFound, "dataset %q did not exist at %s", d.Name(), when)
	default:
		return raftstore.Commit{}, d.errExpired(view, when)
	}
}

// searchCommits returns the number of the first retained commit for which reached holds, as it must
// for all later ones, or one past the latest.
func searchCommits(view *raftstore.View, reached func(raftstore.Commit) bool) (uint64, error) {
	low, high := view.Oldest, view.Head.Number+1
	for low < high {
		middle := low + (high-low)/2
		commit, err := view.Commit(middle)
		if err != nil {
			return 0, err
		}
		if reached(commit) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low, nil
}

func (d *Dataset) errExpired(view *raftstore.View, wanted string) error {
	stored, err := view.Commit(view.Oldest)
	if err != nil {
		return err
	}
	oldest := d.describe(stored)
	return fault.New(fault.HistoryExpired, "%s is past the retention of dataset %q, whose history begins with commit %s at %s",
		wanted, d.Name(), oldest.ID, oldest.Time.Format(time.RFC3339Nano))
}
