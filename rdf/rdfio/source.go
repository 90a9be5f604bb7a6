package rdfio

import (
	"errors"
	"fmt"
	"io"

	"github.com/onticdb/ontic/internal/fault"
)

// A countedSource counts its bytes, refuses those past a positive limit, and names itself in errors.
type countedSource struct {
	name        string
	source      io.Reader
	read, limit int64
}

func (s *countedSource) Read(p []byte) (int, error) {
	n, err := s.source.Read(p)
	if s.read += int64(n); s.limit > 0 && s.read > s.limit {
		n, err = 0, fault.New(fault.LimitExceeded, "the document is larger than %d bytes", s.limit)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = &sourceError{s.name, err}
	}
	return n, err
}

// A sourceError is a failure to read bytes, as opposed to a fault in them.
type sourceError struct {
	name  string
	cause error
}

func (e *sourceError) Unwrap() error { return e.cause }

func (e *sourceError) Error() string {
	if e.name == "" {
		return e.cause.Error()
	}
	return fmt.Sprintf("%s: %v", e.name, e.cause)
}

type failedSource struct{ err error }

func (s failedSource) Read([]byte) (int, error) { return 0, s.err }
