// Package crdt holds convergent state on objects: add-wins sets of tags, last-writer-wins notes and
// counters.
//
// All three are built from one thing, the [Entry]: one writer's whole contribution to one tag, note
// or counter. Only its writer changes an entry, and always with a later stamp, so merging is "keep
// the later one". That is commutative, associative and idempotent for any subset of entries in any
// order, and it lets a receiver drop exactly what a given writer said.
//
// The one exception is a [Refusal]: the core answers an entry that it will not take with a version
// that supersedes it, so that the refusal spreads, and converges, like any edit.
package crdt

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/onticdb/ontic/enclave/hlc"
	"github.com/onticdb/ontic/internal/fault"
)

// The limits of one entry.
const (
	MaxNameBytes = 128
	MaxNoteBytes = 4096
	// MaxCount bounds a writer's share of a counter. Shares then add up exactly in any JSON reader.
	MaxCount = 1 << 40

	maxKeyPartBytes = 4096
	maxRemovals     = 4096
)

// Kind says what an entry contributes to.
type Kind string

// The kinds.
const (
	Tag     Kind = "tag"
	Note    Kind = "note"
	Counter Kind = "counter"
)

// A Writer is one actor at one store.
type Writer struct {
	// Site is the core or an enclave, and Replica one store of it.
	Site    string `json:"site"`
	Replica string `json:"replica"`
	Actor   string `json:"actor"`
}

func (w Writer) key() string { return w.Site + separator + w.Replica + separator + w.Actor }

// An Entry is what one writer has contributed to one tag, note or counter of an object.
type Entry struct {
	Object string `json:"object"`
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Writer
	Stamp hlc.Stamp `json:"stamp"`

	// Added is when the writer last added the tag, and Removed holds the additions that it has seen
	// and removed. An addition that nobody removed keeps the tag.
	Added   hlc.Stamp  `json:"added,omitempty"`
	Removed []Addition `json:"removed,omitempty"`
	// Text is the note. An empty one erases it.
	Text string `json:"text,omitempty"`
	// Count is the sum of the writer's increments.
	Count int64 `json:"count,omitempty"`

	Refusal *Refusal `json:"refusal,omitempty"`
}

// A Refusal says that the writer's edits up to an entry's stamp were refused. The entry then holds what the core had
// taken from that writer before, which may be nothing.
type Refusal struct {
	Reason string `json:"reason"`
	// Kept is the stamp of what the entry holds.
	Kept hlc.Stamp `json:"kept,omitempty"`
	// Round orders the versions with one stamp. It passes 1 only if a restored core refuses an entry again.
	Round int `json:"round"`
}

// A Version orders the states of one entry.
type Version struct {
	Stamp hlc.Stamp `json:"stamp"`
	Round int       `json:"round,omitempty"`
}

// Version returns that of the entry.
func (e *Entry) Version() Version {
	if e.Refusal == nil {
		return Version{Stamp: e.Stamp}
	}
	return Version{e.Stamp, e.Refusal.Round}
}

// Compare is negative if v is the earlier.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Stamp, other.Stamp), cmp.Compare(v.Round, other.Round))
}

// written returns the stamp of what the entry holds.
func (e *Entry) written() hlc.Stamp {
	if e.Refusal != nil {
		return e.Refusal.Kept
	}
	return e.Stamp
}

// refused returns the version that supersedes an entry with what was known of it before, which may be nil.
func (e *Entry) refused(known *Entry, reason string) *Entry {
	answer := &Entry{Object: e.Object, Kind: e.Kind, Name: e.Name, Writer: e.Writer}
	if known != nil {
		*answer = *known
	}
	answer.Stamp, answer.Refusal = e.Stamp, &Refusal{Reason: reason, Kept: answer.written(), Round: e.Version().Round + 1}
	return answer
}

// Digest names an entry, whatever its version, without telling what it is about.
func (e *Entry) Digest() string {
	sum := sha256.Sum256(e.key())
	return hex.EncodeToString(sum[:16])
}

// An Addition stands for a writer's additions of a tag up to a stamp.
type Addition struct {
	Writer
	Stamp hlc.Stamp `json:"stamp"`
}

// separator joins the parts of a key, none of which can hold it.
const separator = "\x00"

func objectPrefix(object string) []byte { return []byte(object + separator) }

func (e *Entry) key() []byte {
	return []byte(strings.Join([]string{e.Object, string(e.Kind), e.Name, e.Writer.key()}, separator))
}

// supersedes orders two encoded versions of an entry. Equal stamps with different content come only
// from a store that was copied, and still converge.
func supersedes(version Version, encoded []byte, old *Entry) (bool, error) {
	if order := version.Compare(old.Version()); order != 0 {
		return order > 0, nil
	}
	before, err := json.Marshal(old)
	return bytes.Compare(encoded, before) > 0, err
}

// check refuses an entry that no store would have made.
func (e *Entry) check() error {
	for _, part := range []string{e.Object, e.Site, e.Replica, e.Actor} {
		if part == "" || len(part) > maxKeyPartBytes || strings.Contains(part, separator) || !utf8.ValidString(part) {
			return invalid("%.80q cannot name an object or a writer", part)
		}
	}
	switch {
	case e.Kind != Tag && e.Kind != Note && e.Kind != Counter:
		return invalid("%.80q is not tag, note or counter", e.Kind)
	case e.Name == "" || len(e.Name) > MaxNameBytes || !utf8.ValidString(e.Name) || strings.ContainsFunc(e.Name, unicode.IsControl):
		return invalid("the name of a %s is one line of 1 to %d bytes, not %.80q", e.Kind, MaxNameBytes, e.Name)
	case len(e.Text) > MaxNoteBytes || !utf8.ValidString(e.Text):
		return invalid("the note %q must be text of at most %d bytes", e.Name, MaxNoteBytes)
	case e.Count > MaxCount || e.Count < -MaxCount:
		return errCount(e.Name)
	case e.Refusal != nil && (e.Refusal.Kept > e.Stamp || e.Refusal.Round < 1 || e.Refusal.Round > maxRemovals || len(e.Refusal.Reason) > MaxNoteBytes):
		return invalid("the %s %q has an impossible refusal", e.Kind, e.Name)
	case e.Added > e.Stamp || len(e.Removed) > maxRemovals:
		return invalid("the tag %q has an impossible history", e.Name)
	}
	for _, addition := range e.Removed {
		if addition.Stamp > e.Stamp {
			return invalid("the tag %q was removed before it was added", e.Name)
		}
	}
	return nil
}

func errCount(name string) error {
	return fault.New(fault.LimitExceeded, "one actor's share of the counter %q must stay within ±%d", name, int64(MaxCount))
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidArguments, "%w", fmt.Errorf(format, args...))
}
