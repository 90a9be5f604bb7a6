// Package damage is how stored bytes that are not what was written become an error.
//
// The graph's files are read through memory mappings, by functions that return no error. One that
// meets a damaged block panics instead, so every goroutine that reads a dataset runs under [Guard].
package damage

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"runtime/debug"
	"syscall"
)

// An Error names a file that cannot be read, or whose content is not what was written.
type Error struct {
	Path  string
	Cause error
}

// New returns the error for a file, with a cause formatted as by fmt.Errorf.
func New(path, format string, args ...any) error { return &Error{path, fmt.Errorf(format, args...)} }

// Unreadable returns the error for a file that could not be opened or read. A process that has run out
// of descriptors or memory says nothing about the file.
func Unreadable(path string, err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM) {
		return err
	}
	if known, ok := errors.AsType[*fs.PathError](err); ok {
		err = known.Err
	}
	return New(path, "it cannot be read: %w", err)
}

func (e *Error) Error() string { return fmt.Sprintf("%s is damaged: %v", e.Path, e.Cause) }

func (e *Error) Unwrap() error { return e.Cause }

// In reports whether an error comes from a damaged file.
func In(err error) bool {
	_, found := errors.AsType[*Error](err)
	return found
}

// Guard turns a function's panic into its error, as in "defer damage.Guard(&err)()". That includes the
// memory fault at a mapped file that has been cut short or cannot be read, which would end the process.
func Guard(err *error) func() {
	before := debug.SetPanicOnFault(true)
	return func() {
		debug.SetPanicOnFault(before)
		if cause := recover(); cause != nil {
			*err = fromPanic(cause)
		}
	}
}

// ErrPanic is in the error for a panic that does not name a damaged file.
var ErrPanic = errors.New("panic")

func fromPanic(cause any) error {
	if known, _ := cause.(error); In(known) {
		return known
	}
	return fmt.Errorf("%w: %v\n%s", ErrPanic, cause, debug.Stack())
}

// Catch runs work under [Guard].
func Catch(work func() error) (err error) {
	defer Guard(&err)()
	return work()
}

// Pull is [iter.Pull] for a sequence that reads a dataset. That runs on a goroutine of its own, where the
// caller's [Guard] would catch a panic but not a memory fault.
func Pull[V any](seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	return iter.Pull(func(yield func(V) bool) {
		debug.SetPanicOnFault(true)
		seq(yield)
	})
}

// A Hook lets a test make the disk fail. It is called before each step that changes a replica's files,
// and its error takes the place of that step. A nil Hook does nothing.
type Hook func(step Step, path string) error

// A Step is a kind of work on a file.
type Step string

// The steps.
const (
	Write  Step = "write"
	Sync   Step = "sync"
	Rename Step = "rename"
)

// Do takes a step, unless the hook fails it.
func (h Hook) Do(step Step, path string, take func() error) error {
	if h != nil {
		if err := h(step, path); err != nil {
			return fmt.Errorf("%s %s: %w", step, path, err)
		}
	}
	return take()
}
