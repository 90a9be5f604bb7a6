package enclave

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/peer"
)

const (
	spacesCall   = "enclave/spaces"
	takeOverCall = "enclave/take-over"
	// leaverTimeout is how long a member that is being removed may be silent before it counts as down.
	leaverTimeout = time.Second
)

// HandOver has a member that stays copy the annotations of one that is about to be removed. They are
// not in Raft, so moving its replicas does not move them. A member that is down has none to give.
func (s *Service) HandOver(ctx context.Context, leaving string) error {
	others := s.peers()
	if len(others) == 0 || slices.ContainsFunc(others, func(p peer.Peer) bool { return p.Name == leaving }) {
		_, err := s.takeOver(ctx, leaving)
		return err
	}
	// This member is the one that leaves. All are asked at once, so that a silent one delays nothing.
	others = slices.DeleteFunc(others, func(p peer.Peer) bool { return s.catalog.Cluster.HasRemoved(p.Name) })
	if len(others) == 0 {
		return nil // The catalog refuses to remove the last member.
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan error, len(others))
	for _, to := range others {
		go func() {
			_, err := peer.Call[struct{}](ctx, s.endpoint, to, takeOverCall, leaving)
			outcomes <- err
		}()
	}
	var failures error
	for range others {
		err := <-outcomes
		if err == nil {
			return nil
		}
		failures = errors.Join(failures, err)
	}
	return fault.New(fault.Unavailable, "no other member could take the annotations of %s: %w", leaving, failures)
}

func (s *Service) listSpaces(context.Context, struct{}) ([]string, error) { return s.store.Spaces() }

func (s *Service) takeOver(ctx context.Context, leaving string) (struct{}, error) {
	for _, from := range s.peers() {
		if from.Name != leaving {
			continue
		}
		asking, cancel := context.WithTimeout(ctx, leaverTimeout)
		spaces, err := peer.Call[[]string](asking, s.endpoint, from, spacesCall, struct{}{})
		cancel()
		if err == nil {
			return struct{}{}, s.pullAll(ctx, from, spaces)
		}
	}
	return struct{}{}, ctx.Err()
}
