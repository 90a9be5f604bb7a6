package crdt

import (
	"cmp"
	"maps"
	"slices"

	"github.com/onticdb/ontic/enclave/hlc"
	"github.com/onticdb/ontic/internal/fault"
)

// MaxNames is how many tags, notes and counters an edit may leave on one object. A merge is never
// refused for it.
const MaxNames = 256

func countNames(s State) int { return len(s.Tags) + len(s.Notes) + len(s.Counters) }

func stateOf(entries []Entry) State {
	state := State{Tags: []string{}, Notes: map[string]NoteText{}, Counters: map[string]int64{}}
	latest := map[string]Entry{}
	for _, e := range entries {
		switch e.Kind {
		case Counter:
			state.Counters[e.Name] += e.Count
		case Note:
			if old := latest[e.Name]; cmp.Or(cmp.Compare(e.written(), old.written()), cmp.Compare(e.Writer.key(), old.Writer.key())) > 0 {
				latest[e.Name] = e
			}
		}
	}
	for name, e := range latest {
		if e.Text != "" {
			state.Notes[name] = NoteText{Text: e.Text, Actor: e.Actor, Site: e.Site, Time: e.written().Time()}
		}
	}
	maps.DeleteFunc(state.Counters, func(_ string, count int64) bool { return count == 0 })
	state.Tags = slices.AppendSeq(state.Tags, maps.Keys(liveAdditions(entries)))
	slices.Sort(state.Tags)
	return state
}

// stateOf adds the refusals of the edits that were made at the store's own site.
func (s *Store) stateOf(entries []Entry) State {
	state := stateOf(entries)
	for _, e := range entries {
		if e.Refusal != nil && e.Site == s.site {
			state.Refused = append(state.Refused, e.AsRefused())
		}
	}
	return state
}

// AsRefused describes an entry that has a refusal.
func (e *Entry) AsRefused() Refused {
	return Refused{Kind: string(e.Kind), Name: e.Name, Actor: e.Actor, Time: e.Stamp.Time(), Reason: e.Refusal.Reason}
}

// A slot is where one writer's entry for a name lives, among the entries of one object.
type slot struct {
	kind   Kind
	name   string
	writer Writer
}

// liveAdditions returns, by tag, the additions that nobody has removed.
func liveAdditions(entries []Entry) map[string][]Addition {
	removed := map[slot]hlc.Stamp{}
	for _, e := range entries {
		for _, addition := range e.Removed {
			at := slot{e.Kind, e.Name, addition.Writer}
			removed[at] = max(removed[at], addition.Stamp)
		}
	}
	live := map[string][]Addition{}
	for _, e := range entries {
		if e.Kind == Tag && e.Added > removed[slot{Tag, e.Name, e.Writer}] {
			live[e.Name] = append(live[e.Name], Addition{e.Writer, e.Added})
		}
	}
	return live
}

func checkEdit(edit Edit) error {
	size := len(edit.AddTags) + len(edit.RemoveTags) + len(edit.Notes) + len(edit.Counters)
	if size == 0 {
		return invalid("give at least one of add_tags, remove_tags, notes and counters")
	} else if size > MaxNames {
		return errTooMany()
	}
	for _, tag := range edit.AddTags {
		if slices.Contains(edit.RemoveTags, tag) {
			return invalid("the tag %.80q is both added and removed", tag)
		}
	}
	for name, amount := range edit.Counters {
		if amount > 2*MaxCount || amount < -2*MaxCount {
			return errCount(name)
		}
	}
	return nil
}

func errTooMany() error {
	return fault.New(fault.LimitExceeded, "an object can have %d tags, notes and counters in all", MaxNames)
}

// entriesOfEdit returns the writer's entries as the edit leaves them, given all that the object has.
func entriesOfEdit(edit Edit, object string, writer Writer, stamp hlc.Stamp, known []Entry) []*Entry {
	old := map[slot]Entry{}
	for _, e := range known {
		old[slot{e.Kind, e.Name, e.Writer}] = e
	}
	var changed []*Entry
	own := func(kind Kind, name string) *Entry {
		e := old[slot{kind, name, writer}]
		e.Object, e.Kind, e.Name, e.Writer, e.Stamp, e.Refusal = object, kind, name, writer, stamp, nil
		changed = append(changed, &e)
		return &e
	}
	for _, tag := range edit.AddTags {
		own(Tag, tag).Added = stamp
	}
	for _, tag := range edit.RemoveTags {
		if seen := additionsOf(tag, known); len(seen) > 0 {
			own(Tag, tag).Removed = seen
		}
	}
	for name, text := range edit.Notes {
		own(Note, name).Text = text
	}
	for name, amount := range edit.Counters {
		own(Counter, name).Count += amount
	}
	return changed
}

// additionsOf returns every addition of a tag that the entries tell of. It includes those that
// others removed, so that a removal holds where theirs is dropped or has not arrived.
func additionsOf(tag string, entries []Entry) []Addition {
	seen := map[Writer]hlc.Stamp{}
	for _, e := range entries {
		if e.Kind != Tag || e.Name != tag {
			continue
		}
		for _, addition := range append([]Addition{{e.Writer, e.Added}}, e.Removed...) {
			if addition.Stamp > seen[addition.Writer] {
				seen[addition.Writer] = addition.Stamp
			}
		}
	}
	var additions []Addition
	for writer, stamp := range seen {
		additions = append(additions, Addition{writer, stamp})
	}
	slices.SortFunc(additions, func(a, b Addition) int { return cmp.Compare(a.key(), b.key()) })
	return additions
}
