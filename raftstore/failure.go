package raftstore

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/internal/fault"
)

// A copy of a shard's state fails when one of its files is damaged, or an entry cannot be applied to it.
// From then on it is not read, changed or sent anywhere. The replica still stores the log and votes, so
// the shard keeps its quorum, and [Shard.Repair] can give it a new copy.

// failedDetails mark the error of a failed replica, also when it has come from another member.
const failedDetails = `{"outOfService":true}`

// IsFailure reports whether an error is that of a replica which is out of service.
func IsFailure(err error) bool {
	known, ok := errors.AsType[*fault.Error](err)
	return ok && string(known.Details) == failedDetails
}

// FailureOn returns the error for the failure that another member has reported.
func FailureOn(member, message string) error {
	failure := fault.New(fault.Unavailable, "member %s: %s", member, message)
	failure.Details = json.RawMessage(failedDetails)
	return failure
}

// Failure returns why the replica is out of service, or nil.
func (s *Shard) Failure() error { return s.machine.failure() }

func (m *machine) failure() error { return m.serving.Load().failure() }

func (f *replicaFiles) failure() error {
	if failure := f.failed.Load(); failure != nil {
		return failure
	}
	return nil
}

// fail takes the copy out of service, and returns the error that its users get. It takes no lock, as a
// read can meet damage anywhere.
func (f *replicaFiles) fail(cause error) error {
	if f.closed.Load() && f.failure() == nil { // Its files may be gone for that reason.
		return errStopped()
	}
	if n := f.node; f.failed.CompareAndSwap(nil, n.describeFailure(cause)) {
		n.config.Logger.Error("a replica is out of service", "folder", f.dir, "error", cause)
		n.failures.Add(1)
		signal(n.failed)
	}
	return f.failure()
}

// failIfUnsafe is fail for the errors after which the same work must not be tried again.
func (f *replicaFiles) failIfUnsafe(err error) error {
	if damage.In(err) || errors.Is(err, durable.ErrNotSynced) {
		return f.fail(err)
	}
	return err
}

// guard runs work that cannot be tried again, and fails the copy if it panics or returns an error.
func (f *replicaFiles) guard(work func() error) error {
	if err := damage.Catch(work); err != nil {
		return f.fail(err)
	}
	return nil
}

// describeFailure names files from the data directory down, and leaves a panic's stack to the log.
func (n *Node) describeFailure(cause error) *fault.Error {
	subject, remedy := "the data", "check the disk and restart the server"
	switch {
	case !n.standalone():
		subject, remedy = "this member's copy", "it is repaired once a healthy member answers; if there is none, restore a backup"
	case damage.In(cause):
		remedy = "restore a backup"
	}
	reason, _, _ := strings.Cut(strings.ReplaceAll(cause.Error(), n.dir.path+string(filepath.Separator), ""), "\n")
	failure := fault.New(fault.Unavailable, "%w", cause)
	failure.Message = subject + " is out of service (" + reason + "): " + remedy
	failure.Retryable, failure.Details = !n.standalone(), json.RawMessage(failedDetails)
	return failure
}

// Failed returns the replicas that are out of service.
func (n *Node) Failed() (failed []*Shard) {
	for _, shard := range n.allRunning() {
		if shard.Failure() != nil {
			failed = append(failed, shard)
		}
	}
	return failed
}

// Failing signals to one receiver that [Node.Failed] may have grown.
func (n *Node) Failing() <-chan struct{} { return n.failed }

// Integrity counts a node's findings and repairs since its start.
type Integrity struct {
	Failures uint64 `json:"failures"`
	Repairs  uint64 `json:"repairs"`
	// Scrubs counts the finished passes of the scrub over all replicas.
	Scrubs uint64 `json:"scrubs"`
}

// Integrity returns the counts so far.
func (n *Node) Integrity() Integrity {
	return Integrity{n.failures.Load(), n.repairs.Load(), n.scrubs.Load()}
}
