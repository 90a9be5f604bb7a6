package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/onticdb/ontic/wire"
)

// MaxTools is the most tools that the model is shown in one step.
const MaxTools = 9

const (
	// trustAfter is the number of showings at which observed use counts as much as the first guess.
	// It never counts for more, or a month of questions would hide the tools that act.
	trustAfter = 10
	// bytesPerToken only prices tools against each other.
	bytesPerToken = 3
)

// Statistics are what runs have observed about tools: names and counts, no data. The zero value is
// empty and ready. They are safe for concurrent use, and are saved as JSON.
type Statistics struct {
	mu    sync.Mutex
	tools map[string]toolRecord
}

type toolRecord struct {
	Calls       int     `json:"calls"`
	Seconds     float64 `json:"seconds"`
	ResultBytes int     `json:"resultBytes"`
	// After is keyed by the tool that was called last; "" is the start of a conversation.
	After map[string]useCount `json:"after"`
}

type useCount struct {
	Shown int `json:"shown"`
	Used  int `json:"used"`
}

// MarshalJSON implements json.Marshaler.
func (s *Statistics) MarshalJSON() ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return json.Marshal(s.tools)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Statistics) UnmarshalJSON(text []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return json.Unmarshal(text, &s.tools)
}

func (s *Statistics) update(name string, change func(*toolRecord)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tools == nil {
		s.tools = map[string]toolRecord{}
	}
	record := s.tools[name]
	if record.After == nil {
		record.After = map[string]useCount{}
	}
	change(&record)
	s.tools[name] = record
}

func (s *Statistics) noteShown(name, previous string, used bool) {
	s.update(name, func(record *toolRecord) {
		u := record.After[previous]
		u.Shown++
		if used {
			u.Used++
		}
		record.After[previous] = u
	})
}

func (s *Statistics) noteCall(name string, seconds float64, resultBytes int) {
	s.update(name, func(record *toolRecord) {
		record.Calls++
		record.Seconds += seconds
		record.ResultBytes += resultBytes
	})
}

// A rankingContext is what the worth of a tool depends on.
type rankingContext struct {
	task, previous string
	ceilings       Ceilings
	tokenPrice     float64 // dollars for one token of input
}

// rank returns the n tools of the greatest worth, best first.
func (s *Statistics) rank(candidates []*tool, at rankingContext, n int) []*tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	relevant := relevance(candidates, at.task)
	worth := make(map[*tool]float64, len(candidates))
	for _, t := range candidates {
		worth[t] = s.tools[t.name].utility(t, guessUse(t.name, relevant[t]), at)
	}
	ranked := slices.Clone(candidates)
	slices.SortFunc(ranked, func(a, b *tool) int { return cmp.Or(cmp.Compare(worth[b], worth[a]), cmp.Compare(a.name, b.name)) })
	return ranked[:min(n, len(ranked))]
}

// utility is the chance that the tool is used next, less the shares of the time and cost ceilings that
// showing it is expected to take.
func (r toolRecord) utility(t *tool, guess float64, at rankingContext) float64 {
	use := guess
	if u := r.After[at.previous]; u.Shown > 0 {
		weight := float64(min(u.Shown, trustAfter))
		use = (guess*trustAfter + weight*float64(u.Used)/float64(u.Shown)) / (trustAfter + weight)
	}
	perCall := use / float64(max(r.Calls, 1))
	seconds := perCall * r.Seconds
	bytes := float64(len(t.description)+len(t.schema)) + perCall*float64(r.ResultBytes)
	return use - seconds/at.ceilings.Time.Seconds() - bytes/bytesPerToken*at.tokenPrice/at.ceilings.Cost
}

// guessUse is the chance of use before any is observed. Most tasks need the tools of the guarded
// path; another tool rises with its relevance, towards a chance below theirs.
func guessUse(name string, relevance float64) float64 {
	const usual, ceiling = 0.9, 0.6
	floor := 0.1
	switch name {
	case getObject, wire.ProposeAction, searchObjects, getLinks, resolveEntity, describeOntology:
		return usual
	case aggregateObjects, DelegateTool:
		floor = 0.3
	}
	return floor + (ceiling-floor)*relevance/(relevance+2)
}

// relevance weighs the words that each tool shares with a task. A word counts for less the more tools
// have it, and double in a name.
func relevance(candidates []*tool, task string) map[*tool]float64 {
	holders := map[string][]*tool{}
	for _, t := range candidates {
		for _, stem := range stems(t.name + " " + t.description) {
			holders[stem] = append(holders[stem], t)
		}
	}
	weights := map[*tool]float64{}
	for _, stem := range stems(task) {
		for _, t := range holders[stem] {
			weight := 1 / float64(len(holders[stem]))
			if slices.Contains(stems(t.name), stem) {
				weight *= 2
			}
			weights[t] += weight
		}
	}
	return weights
}

// stems returns the distinct beginnings of a text's words, so that "shipping" meets "shipments".
func stems(text string) (found []string) {
	const shortest, longest = 3, 4
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if letters := []rune(strings.TrimSuffix(word, "s")); len(letters) >= shortest {
			found = append(found, string(letters[:min(len(letters), longest)]))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
