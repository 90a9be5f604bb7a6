package crdt

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/onticdb/ontic/internal/fault"
)

const object = "urn:wagon"

// A world is three stores whose clocks differ from a shared time by their skews.
type world struct {
	now    time.Time
	skews  [3]time.Duration
	stores [3]*Store
	spaces int
}

func newWorld(t *testing.T) *world {
	w := &world{now: time.UnixMilli(1_800_000_000_000)}
	for i := range w.stores {
		w.stores[i] = openAt(t, filepath.Join(t.TempDir(), "state"), func() time.Time { return w.now.Add(w.skews[i]) })
	}
	return w
}

func openAt(t *testing.T, path string, wall func() time.Time) *Store {
	s, err := Open(path, "core", wall)
	if err != nil {
		t.Fatal(err)
	}
	s.db.NoSync = true
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (w *world) freshSpace() string {
	w.spaces++
	return strconv.Itoa(w.spaces)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func contents(s *Store, space string) []Entry {
	entries := must(s.Since(space, Cursor{})).Entries
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(string(a.key()), string(b.key())) })
	return entries
}

func merge(s *Store, space string, entries []Entry) (tally Merged) {
	if err := s.Merge(space, entries, &tally); err != nil {
		panic(err)
	}
	return tally
}

// An event is an edit of the model, which knows exactly which others each one had seen.
type event struct {
	edit Edit
	seen map[int]bool
}

func drawEdit(t *rapid.T, number int) Edit {
	name := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name")
	return rapid.SampledFrom([]Edit{
		{AddTags: []string{name}},
		{RemoveTags: []string{name}},
		{Notes: map[string]string{name: strconv.Itoa(number)}},
		{Counters: map[string]int64{name: int64(number%7 - 3)}},
	}).Draw(t, "edit")
}

// play makes random edits and one-way exchanges. It returns the edits, and every state passed through.
func (w *world) play(t *rapid.T, space string) (events []event, states [][]Entry) {
	w.now = w.now.Add(3 * time.Hour) // past the stamps of earlier plays
	known := [3]map[int]bool{{}, {}, {}}
	for range rapid.IntRange(1, 25).Draw(t, "steps") {
		w.now = w.now.Add(time.Duration(rapid.IntRange(0, 200).Draw(t, "ms")) * time.Millisecond)
		at, from := rapid.IntRange(0, 2).Draw(t, "at"), rapid.IntRange(0, 2).Draw(t, "from")
		if rapid.Bool().Draw(t, "exchange") {
			if tally := merge(w.stores[at], space, contents(w.stores[from], space)); tally.Refused > 0 {
				t.Fatal(tally.Reason)
			}
			maps.Copy(known[at], known[from])
		} else {
			e := event{drawEdit(t, len(events)), maps.Clone(known[at])}
			must(w.stores[at].Edit(space, object, "actor"+strconv.Itoa(from), "", e.edit))
			known[at][len(events)] = true
			events = append(events, e)
		}
		states = append(states, contents(w.stores[at], space))
	}
	return events, states
}

func TestMergeIsCommutativeAssociativeAndIdempotent(t *testing.T) {
	w := newWorld(t)
	join := func(a, b []Entry) []Entry {
		space := w.freshSpace()
		merge(w.stores[0], space, a)
		merge(w.stores[0], space, b)
		return contents(w.stores[0], space)
	}
	rapid.Check(t, func(t *rapid.T) {
		_, states := w.play(t, w.freshSpace())
		state := rapid.SampledFrom(states)
		a, b, c := state.Draw(t, "a"), state.Draw(t, "b"), state.Draw(t, "c")
		for law, sides := range map[string][2][]Entry{
			"commutative": {join(a, b), join(b, a)},
			"associative": {join(join(a, b), c), join(a, join(b, c))},
			"idempotent":  {join(a, a), a},
		} {
			if !reflect.DeepEqual(sides[0], sides[1]) {
				t.Fatalf("not %s:\n%v\n%v", law, sides[0], sides[1])
			}
		}
	})
}

func TestNoCausallyLaterEditIsLost(t *testing.T) {
	for _, skew := range []time.Duration{400 * time.Millisecond, time.Hour} {
		t.Run(skew.String(), func(t *testing.T) {
			w := newWorld(t)
			w.skews = [3]time.Duration{0, skew, skew / 2}
			rapid.Check(t, func(t *rapid.T) {
				space := w.freshSpace()
				events, states := w.play(t, space)
				var results []State
				for _, s := range w.stores {
					for _, entries := range rapid.Permutation(states).Draw(t, "order") {
						merge(s, space, entries)
					}
					results = append(results, must(s.State(space, object)))
				}
				if !reflect.DeepEqual(results[0], results[1]) || !reflect.DeepEqual(results[0], results[2]) {
					t.Fatalf("the stores differ: %v", results)
				}
				checkAgainstModel(t, results[0], events, "a")
				checkAgainstModel(t, results[0], events, "b")
			})
		})
	}
}

func checkAgainstModel(t *rapid.T, got State, events []event, name string) {
	tagged, count, latestNotes := false, int64(0), []string{}
	for i, e := range events {
		count += e.edit.Counters[name]
		removed := slices.ContainsFunc(events, func(l event) bool { return l.seen[i] && slices.Contains(l.edit.RemoveTags, name) })
		tagged = tagged || slices.Contains(e.edit.AddTags, name) && !removed
		replaced := slices.ContainsFunc(events, func(l event) bool { return l.seen[i] && l.edit.Notes[name] != "" })
		if text := e.edit.Notes[name]; text != "" && !replaced {
			latestNotes = append(latestNotes, text)
		}
	}
	if slices.Contains(got.Tags, name) != tagged || got.Counters[name] != count {
		t.Fatalf("%s: got %v, want tag %v and count %d", name, got, tagged, count)
	}
	if note, ok := got.Notes[name]; ok != (len(latestNotes) > 0) || ok && !slices.Contains(latestNotes, note.Text) {
		t.Fatalf("note %s is %q, want one of %q", name, note.Text, latestNotes)
	}
}

func TestClockSurvivesARestartWithAnEarlierWallTime(t *testing.T) {
	path, now := filepath.Join(t.TempDir(), "state"), time.Now()
	for i, actor := range []string{"zoe", "abe"} {
		s := openAt(t, path, func() time.Time { return now.Add(time.Duration(-i) * time.Hour) })
		state := must(s.Edit("d", object, actor, "", Edit{Notes: map[string]string{"n": actor}, Counters: map[string]int64{"c": 1}}))
		if state.Notes["n"].Text != actor || state.Counters["c"] != int64(i+1) {
			t.Errorf("after start %d: %v", i, state)
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnAbsurdTimeIsRefusedAlone(t *testing.T) {
	w := newWorld(t)
	must(w.stores[1].Edit("d", object, "ann", "", Edit{AddTags: []string{"sane"}}))
	w.skews[1] = 365 * 24 * time.Hour
	must(w.stores[1].Edit("d", object, "ann", "", Edit{AddTags: []string{"absurd"}}))
	tally := merge(w.stores[0], "d", contents(w.stores[1], "d"))
	state := must(w.stores[0].Edit("d", object, "bob", "", Edit{Notes: map[string]string{"n": "x"}}))
	if tally.Refused != 1 || !slices.Equal(state.Tags, []string{"sane"}) || !state.Notes["n"].Time.Equal(w.now) {
		t.Errorf("got %+v and %+v", tally, state)
	}
}

func TestRefusedAndRepeatedEditsChangeNothing(t *testing.T) {
	s := newWorld(t).stores[0]
	full := Edit{Counters: map[string]int64{"c": MaxCount}}
	for i := range MaxNames - 1 {
		full.AddTags = append(full.AddTags, fmt.Sprint("tag", i))
	}
	want := must(s.Edit("d", object, "ann", "key", full))
	must(s.Edit("d", object, "ann", "key", full))
	if _, err := s.Edit("d", object, "ann", "key", Edit{RemoveTags: []string{"tag0"}}); !fault.Is(err, fault.IdempotencyConflict) {
		t.Errorf("another edit under the same key: %v", err)
	}
	for name, edit := range map[string]Edit{
		"empty":        {},
		"both ways":    {AddTags: []string{"tag1"}, RemoveTags: []string{"tag1"}},
		"control":      {RemoveTags: []string{"tag1"}, AddTags: []string{"a\x00b"}},
		"long note":    {RemoveTags: []string{"tag1"}, Notes: map[string]string{"n": strings.Repeat("x", MaxNoteBytes+1)}},
		"overflow":     {Counters: map[string]int64{"c": 1}},
		"one too many": {AddTags: []string{"more"}},
	} {
		if _, err := s.Edit("d", object, "ann", "", edit); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	if got := must(s.State("d", object)); !reflect.DeepEqual(got, want) {
		t.Errorf("the state became %v", got)
	}
}

func TestPagesGiveEachChangeOnce(t *testing.T) {
	s := newWorld(t).stores[0]
	for i := range PageSize/2 + 1 {
		must(s.Edit("d", strconv.Itoa(i), "ann", "", Edit{AddTags: []string{"a", "b"}}))
	}
	first := must(s.Since("d", Cursor{Replica: "another", Sequence: 7}))
	second := must(s.Since("d", first.Next))
	must(s.Edit("d", "0", "ann", "", Edit{RemoveTags: []string{"a"}}))
	third := must(s.Since("d", second.Next))
	if got := []int{len(first.Entries), len(second.Entries), len(third.Entries)}; !slices.Equal(got, []int{PageSize, 2, 1}) {
		t.Errorf("the pages hold %v entries", got)
	}
}
