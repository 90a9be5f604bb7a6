package xsd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"

	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/internal/swar"
)

const (
	// backtrackingTime bounds one use of a pattern that the linear-time engine cannot run.
	backtrackingTime = time.Second
	// uninterruptedSteps is the most work, in states × characters, that is done without watching
	// the context. Watching costs the engine its shortcuts.
	uninterruptedSteps = 1 << 26
	usesBeforeTable    = 256
)

// ErrRegexpTime is the error of a pattern that backtracks for too long.
var ErrRegexpTime = errors.New("a regular expression that needs backtracking ran for more than a second")

// Regexp is a compiled regular expression, in XPath's syntax with what Java, Python and JavaScript add to it.
// It is safe for concurrent use.
type Regexp struct {
	// The pattern is a literal if both engines are nil. It has both only if it has a word boundary.
	literal      string
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
	required     required // by linear
	// table stands in for linear once that has been used enough to repay making it, if it can be made.
	table atomic.Pointer[dfa]
	uses  atomic.Int32

	// resumed finds the next match of linear in a text that starts one character early, so that
	// anchors see what came before. The match is its group 1.
	resumed func() (*regexp.Regexp, error)
	states  int // at most about this many are live in linear
	groups  int
	names   map[string]int // of groups
	quoted  bool
}

// CompileRegexp compiles a pattern with any of the flags s, m, i, x and q.
func CompileRegexp(pattern, flags string) (*Regexp, error) {
	if unknown := strings.Trim(flags, "smixq"); unknown != "" {
		return nil, fmt.Errorf("invalid regular expression flags %q: the flags are s, m, i, x and q", flags)
	}
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	f := regexpFlags{has("s"), has("m"), has("i"), has("x") && !has("q"), false, has("q")}
	if !f.ignoreCase && !f.extended && (f.quoted || !strings.ContainsAny(pattern, `\|.^$?*+{()[`)) {
		return &Regexp{literal: pattern, quoted: f.quoted}, nil
	}
	r, err := compileTranslated(&translator{regexpFlags: f, rest: pattern})
	if err != nil && !errors.Is(err, errPatternTooLarge) { // Read as Java's nested classes, its brackets may not pair up.
		r, err = compileTranslated(&translator{regexpFlags: f, rest: pattern, plainBrackets: true})
	}
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression %.200q: %w", pattern, err)
	}
	return r, nil
}

func compileTranslated(t *translator) (*Regexp, error) {
	err := t.translate()
	if err != nil {
		return nil, err
	}
	r := &Regexp{groups: t.groups, names: t.names, quoted: t.quoted, states: max(t.states, 1)}
	r.resumed = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(`\A(?s:..*?)(` + r.linear.String() + `)`) })
	if !t.backtracking {
		if r.linear, err = regexp.Compile(string(t.out)); err == nil {
			if r.required = requiredOf(string(t.out)); !t.boundaries {
				return r, nil
			}
		} else if refusal, ok := errors.AsType[*syntax.Error](err); !ok || refusal.Code != syntax.ErrInvalidRepeatSize {
			return nil, errPatternTooLarge // A translated pattern is well-formed, so only the engine's limits can refuse it.
		}
	}
	if r.backtracking, err = regexp2.Compile(string(t.out), regexp2.None); err != nil {
		return nil, errPatternTooLarge
	}
	r.backtracking.MatchTimeout = backtrackingTime
	return r, nil
}

// Size returns about how many bytes the compiled pattern occupies.
func (r *Regexp) Size() int {
	const bytesPerState, bytesPerSourceByte = 100, 8
	switch {
	case r.linear != nil:
		return r.states*bytesPerState + len(r.linear.String())*bytesPerSourceByte
	case r.backtracking != nil:
		return len(r.backtracking.String()) * bytesPerSourceByte
	default:
		return len(r.literal)
	}
}

// Match reports whether the pattern matches any part of s. The only error is ErrRegexpTime.
func (r *Regexp) Match(s string) (bool, error) { return r.MatchContext(context.Background(), s) }

// MatchContext is Match, but gives up a long search with the context's error.
func (r *Regexp) MatchContext(ctx context.Context, s string) (bool, error) {
	table := r.tableAfter(1)
	switch {
	case table != nil && len(s) <= uninterruptedSteps/64:
		return r.matchByTable(table, s), nil
	case r.required.rulesOut(s):
		return false, nil
	case r.needsBacktracking(s):
		matched, err := r.backtracking.MatchString(s)
		if err != nil {
			return false, ErrRegexpTime
		}
		return matched, nil
	case r.linear != nil && len(s)*r.states > uninterruptedSteps:
		return r.linear.MatchReader(watch(ctx, s)), ctx.Err()
	case r.linear != nil:
		return r.linear.MatchString(s), nil
	default:
		return strings.Contains(s, r.literal), nil
	}
}

// tableAfter counts some uses and returns the table, or nil. It makes one when the uses have become enough.
func (r *Regexp) tableAfter(uses int) *dfa {
	if r.linear != nil && r.uses.Load() < usesBeforeTable {
		if total := int(r.uses.Add(int32(uses))); total >= usesBeforeTable && total-uses < usesBeforeTable {
			r.table.Store(newDFA(r.linear.String()))
		}
	}
	return r.table.Load()
}

func (r *Regexp) matchByTable(table *dfa, s string) bool {
	// One that can give up early, or skip ahead, is as quick as a search for the literals.
	return (table.idle < 0 || table.wakes || !r.required.rulesOut(s)) && table.matches(s)
}

// Quick returns Match as a function that cannot fail and takes about a nanosecond a byte, or nil if the pattern has
// none. It may gain one once it has been used for a while, to which the texts that are about to be matched count.
func (r *Regexp) Quick(texts int) func(string) bool {
	switch table := r.tableAfter(min(texts, usesBeforeTable)); {
	case table != nil:
		return func(s string) bool { return r.matchByTable(table, s) }
	case r.linear == nil && r.backtracking == nil:
		return func(s string) bool { return swar.Contains(s, r.literal) }
	default:
		return nil
	}
}

// IsAnchored reports whether the first character of a text can rule out a match. That is only known if the pattern is Quick.
func (r *Regexp) IsAnchored() bool {
	table := r.table.Load()
	return table != nil && table.first >= 0 &&
		slices.ContainsFunc(table.ascii[:], func(class uint8) bool { return table.next[table.first+int32(class)] == matchImpossible })
}

// MatchByStart tells whether a pattern that IsAnchored matches the texts that begin with some bytes, if it matches all
// or none of them. It stops at a byte that is 0.
func (r *Regexp) MatchByStart(start []byte) (matches, decided bool) {
	table := r.table.Load()
	state := table.first
	for _, b := range start {
		if state < 0 || b == 0 || b >= utf8.RuneSelf {
			break
		}
		state = table.next[state+int32(table.ascii[b])]
	}
	return state == matchFound, state < 0
}

// watchedText is a text that ends early with its context.
type watchedText struct {
	text *strings.Reader
	ctx  context.Context
	task *schedule.Task
}

func watch(ctx context.Context, s string) io.RuneReader {
	return watchedText{strings.NewReader(s), ctx, schedule.From(ctx)}
}

func (w watchedText) ReadRune() (r rune, size int, err error) {
	if w.task.Due() && w.task.Yield(w.ctx) != nil || w.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return w.text.ReadRune()
}
