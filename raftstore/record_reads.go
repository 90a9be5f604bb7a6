package raftstore

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
)

// RecordReads holds the answers that some records gave, so that they can be compared with those of
// later records. It is safe for concurrent use.
type RecordReads struct {
	mu       sync.Mutex
	values   map[string][]byte
	steps    []scanStep
	prefixes []string
}

// A scanStep is one step of a scan, with the record that it found.
type scanStep struct {
	prefix, from string
	found        Record
}

// Recording returns the same records, with their reads recorded in reads, or with nil nowhere.
func (r Records) Recording(reads *RecordReads) Records {
	r.reads = reads
	return r
}

func (r *RecordReads) noteGet(key string, value []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.values == nil {
		r.values = map[string][]byte{}
	}
	r.values[key] = value
}

func (r *RecordReads) noteNext(prefix, from string, found Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps = append(r.steps, scanStep{prefix, from, found})
	if from == prefix {
		r.prefixes = append(r.prefixes, prefix)
	}
}

// Covers reports whether a change to a key may change one of the answers.
func (r *RecordReads) Covers(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, read := r.values[key]
	return read || slices.ContainsFunc(r.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// HoldIn reports whether other records give the same answers. The reading must have ended.
func (r *RecordReads) HoldIn(ctx context.Context, later Records) (bool, error) {
	for key, then := range r.values {
		now, err := later.get(key)
		if err != nil || ctx.Err() != nil || !bytes.Equal(now, then) {
			return false, cmp.Or(err, ctx.Err())
		}
	}
	for _, step := range r.steps {
		now, err := later.next(step.prefix, step.from)
		if err != nil || ctx.Err() != nil || now.Key != step.found.Key || !bytes.Equal(now.Value, step.found.Value) {
			return false, cmp.Or(err, ctx.Err())
		}
	}
	return true, nil
}
