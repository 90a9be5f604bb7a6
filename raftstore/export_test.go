package raftstore

import (
	"errors"
	"os"
	"path/filepath"
)

// MoveToHost makes a closed directory look as if a host of another name had written it.
func MoveToHost(dir, host string) error {
	here, err := os.Hostname()
	raft := filepath.Join(dir, "raft")
	return errors.Join(err,
		os.Rename(filepath.Join(raft, here), filepath.Join(raft, host)),
		setFlagFileHost(filepath.Join(raft, raftFlagFile), host))
}

func (s *Shard) Checkpoint() error { return s.machine.save() }

// HoldCheckpoints acts like a disk that has stalled.
func (s *Shard) HoldCheckpoints() (release func()) {
	s.machine.saving.Lock()
	return s.machine.saving.Unlock
}

// Snapshots counts the snapshots that the replica has received.
func (s *Shard) Snapshots() int { return int(s.machine.view.Load().files.number) - 1 }

// LoadsBuiltAhead counts the loads that this replica had built before the entry that committed them.
func (s *Shard) LoadsBuiltAhead() uint64 { return s.machine.prebuilt.Load() }

// MaxEntryBytes bounds a log entry.
const MaxEntryBytes = maxEntryBytes

// QueueLimits returns the bytes that Dragonboat may queue for a peer and for a replica. Zero is no limit.
func (n *Node) QueueLimits() (send, receive uint64) {
	cfg := n.host.NodeHostConfig()
	return cfg.MaxSendQueueSize, cfg.MaxReceiveQueueSize
}

func (s *Shard) Scrub() error { return s.machine.scrub(func(int) error { return nil }) }

// Asleep reports whether the shard's maintenance has no timer.
func (s *Shard) Asleep() bool { return s.machine.asleep.Load() }

func (n *Node) Running(shard uint64) *Shard { return n.running(shard) }

// ShortSpanBytes is the history that a short span of the index holds.
const ShortSpanBytes = shortSpanBytes

// Spans returns the names of the spans in the index of the history.
func (v *View) Spans() (names []string) {
	for _, s := range v.spans() {
		names = append(names, s.name())
	}
	return names
}

// IndexHistory does at once what maintenance does to the index of the history.
func (s *Shard) IndexHistory() error {
	s.machine.dropExpiredSpans()
	return s.awaitIndex(s.running)
}

// DropIndex leaves the files as a release without the index of the history wrote them.
func (s *Shard) DropIndex() {
	v := s.machine.view.Load()
	for _, name := range v.Spans() {
		v.files.graph.Forget(name)
	}
	s.machine.reorganised()
}

// Term returns the Raft term in which the replica last knew a leader.
func (s *Shard) Term() uint64 {
	_, term, _, _ := s.node.host.GetLeaderID(s.id)
	return term
}

// HasFilter reports whether the filter has all the records' keys.
func (s *Shard) HasFilter() bool { return !s.machine.serving.Load().keys.incomplete.Load() }
