package xsd

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/onticdb/ontic/internal/swar"
)

// ErrTooLong is the error of a replacement that needs more memory than it was allowed.
var ErrTooLong = errors.New("the result of a replacement is too long")

const noGroup = -1

// A Replacer is fn:replace with its pattern and replacement fixed.
type Replacer struct {
	pattern *Regexp
	parts   []replacementPart
}

// replacementPart is some text, then what a group captured.
type replacementPart struct {
	text  string
	group int
}

// Replacer prepares a replacement string, in which $N or ${name} is a group and \$ and \\ are escapes. It
// fails if the string is malformed or the pattern matches the empty string.
func (r *Regexp) Replacer(replacement string) (*Replacer, error) {
	if empty, err := r.Match(""); empty || err != nil {
		return nil, errors.New("a pattern to replace must not match the empty string")
	}
	p := &Replacer{pattern: r}
	for !r.quoted {
		i := strings.IndexAny(replacement, `\$`)
		if i < 0 {
			break
		}
		text, marker, rest := replacement[:i], replacement[i], replacement[i+1:]
		name, afterName := cutGroupName(rest)
		switch {
		case marker == '$' && r.names[name] > 0:
			p.parts, replacement = append(p.parts, replacementPart{text, r.names[name]}), afterName
		case marker == '\\' && rest != "" && (rest[0] == '\\' || rest[0] == '$'):
			p.parts, replacement = append(p.parts, replacementPart{text + rest[:1], noGroup}), rest[1:]
		case marker == '$' && rest != "" && isDigit(rest[0]):
			group, after := r.cutGroupNumber(rest)
			p.parts, replacement = append(p.parts, replacementPart{text, group}), after
		default:
			return nil, errors.New(`in a replacement, $ must precede a digit and \ must precede $ or \`)
		}
	}
	p.parts = append(p.parts, replacementPart{replacement, noGroup})
	return p, nil
}

// cutGroupName takes Java's {name} or JavaScript's <name> from the start of s.
func cutGroupName(s string) (name, rest string) {
	for _, brackets := range [...]string{"{}", "<>"} {
		if inside, opened := strings.CutPrefix(s, brackets[:1]); opened {
			if name, rest, closed := strings.Cut(inside, brackets[1:]); closed {
				return name, rest
			}
		}
	}
	return "", s
}

// cutGroupNumber takes as many digits as name a group; one digit that names none is empty.
func (r *Regexp) cutGroupNumber(s string) (group int, rest string) {
	for s != "" && isDigit(s[0]) && group*10+int(s[0]-'0') <= max(r.groups, 9) {
		group, s = group*10+int(s[0]-'0'), s[1:]
	}
	if group > r.groups {
		return noGroup, s
	}
	return group, s
}

// Append appends s to dst with every match replaced. It gives ErrTooLong rather than use more than
// about limit bytes, and may give ErrRegexpTime or the context's error.
func (p *Replacer) Append(ctx context.Context, dst []byte, s string, limit int) ([]byte, error) {
	copied := 0
	err := p.pattern.eachMatch(ctx, s, limit, func(bounds []int) error {
		dst = append(dst, s[copied:bounds[0]]...)
		copied = bounds[1]
		for _, part := range p.parts {
			dst = append(dst, part.text...)
			if part.group != noGroup && bounds[2*part.group] >= 0 {
				dst = append(dst, s[bounds[2*part.group]:bounds[2*part.group+1]]...)
			}
			if len(dst) > limit {
				return ErrTooLong
			}
		}
		return nil
	})
	return append(dst, s[copied:]...), err
}

// eachMatch visits the byte offsets of each match and its groups, laid out as in package regexp.
func (r *Regexp) eachMatch(ctx context.Context, s string, limit int, visit func(bounds []int) error) error {
	switch {
	case r.backtracking != nil: // Beside a word boundary a match can be empty, which eachLinearMatch rules out.
		return r.eachBacktrackingMatch(s, limit, visit)
	case r.linear != nil:
		return r.eachLinearMatch(ctx, s, visit)
	}
	for bounds := []int{0, 0}; ; {
		i := swar.Index(s[bounds[1]:], r.literal)
		if i < 0 {
			return nil
		}
		bounds[0] = bounds[1] + i
		bounds[1] = bounds[0] + len(r.literal)
		if err := visit(bounds); err != nil {
			return err
		}
	}
}

func (r *Regexp) eachLinearMatch(ctx context.Context, s string, visit func(bounds []int) error) error {
	// The search for each match may read to the end of the text.
	if len(s) > uninterruptedSteps/r.states/max(len(s), 1) {
		return r.eachWatchedMatch(ctx, s, visit)
	}
	for _, bounds := range r.linear.FindAllStringSubmatchIndex(s, -1) {
		if err := visit(bounds); err != nil {
			return err
		}
	}
	return nil
}

// eachWatchedMatch relies on no match being empty.
func (r *Regexp) eachWatchedMatch(ctx context.Context, s string, visit func(bounds []int) error) error {
	resumed, err := r.resumed()
	if err != nil {
		return errPatternTooLarge
	}
	bounds := r.linear.FindReaderSubmatchIndex(watch(ctx, s))
	for bounds != nil && ctx.Err() == nil {
		if err := visit(bounds); err != nil {
			return err
		}
		_, size := utf8.DecodeLastRuneInString(s[:bounds[1]])
		start := bounds[1] - size
		if bounds = resumed.FindReaderSubmatchIndex(watch(ctx, s[start:])); bounds != nil {
			bounds = bounds[2:]
		}
		for i, offset := range bounds {
			if offset >= 0 {
				bounds[i] += start
			}
		}
	}
	return ctx.Err()
}

func (r *Regexp) eachBacktrackingMatch(s string, limit int, visit func(bounds []int) error) error {
	const bytesPerRune = 4 + 8
	if len(s) > limit/bytesPerRune {
		return ErrTooLong
	}
	// regexp2 counts in runes.
	offsets := make([]int, 0, len(s)+1)
	for offset := range s {
		offsets = append(offsets, offset)
	}
	offsets = append(offsets, len(s))
	start := time.Now()
	match, err := r.backtracking.FindStringMatch(s)
	for ; err == nil && match != nil; match, err = r.backtracking.FindNextMatch(match) {
		var bounds []int
		for _, group := range match.Groups() {
			bounds = append(bounds, offsets[group.Index], offsets[group.Index+group.Length])
		}
		if err := visit(bounds); err != nil {
			return err
		}
		if time.Since(start) > backtrackingTime {
			return ErrRegexpTime
		}
	}
	if err != nil {
		return ErrRegexpTime
	}
	return nil
}
