package enclave

import (
	"context"
	"maps"
	"time"

	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/raftstore/peer"
)

const (
	annotationsCall = "enclave/annotations"
	revisionCall    = "enclave/revision"
	bundleCall      = "enclave/bundle"

	syncInterval = 500 * time.Millisecond
	pullTimeout  = 10 * time.Second
	// retryInterval is how soon refused entries are asked for again. Their time may have come.
	retryInterval = time.Minute
)

// cursors are places in one member's store, by space.
type cursors map[string]crdt.Cursor

func (s *Service) startSync(ctx context.Context) {
	peer.Handle(s.endpoint, annotationsCall, s.changesAfter)
	peer.Handle(s.endpoint, revisionCall, func(context.Context, struct{}) (string, error) { return s.store.Revision() })
	peer.Handle(s.endpoint, spacesCall, s.listSpaces)
	peer.Handle(s.endpoint, takeOverCall, s.takeOver)
	s.background.Go(func() { s.runAntiEntropy(ctx) })
	if s.config.Name != "" {
		peer.HandleStream(s.endpoint, bundleCall, s.sendBundle)
		s.background.Go(func() { s.fetchLoop(ctx) })
	}
}

func (s *Service) changesAfter(_ context.Context, after cursors) (map[string]crdt.Page, error) {
	pages := map[string]crdt.Page{}
	for space, cursor := range after {
		page, err := s.store.Since(space, cursor)
		if err != nil {
			return nil, err
		} else if len(page.Entries) > 0 {
			pages[space] = page
		}
	}
	return pages, nil
}

// runAntiEntropy keeps one puller for each other member, so that a silent one delays no other.
func (s *Service) runAntiEntropy(ctx context.Context) {
	pulling := map[peer.Peer]context.CancelFunc{}
	for running := true; running; running = sleep.For(ctx, syncInterval) {
		departed := maps.Clone(pulling)
		for _, from := range s.peers() {
			delete(departed, from)
			if pulling[from] == nil {
				pullCtx, cancel := context.WithCancel(ctx)
				pulling[from] = cancel
				s.background.Go(func() { (&puller{service: s, from: from, reached: cursors{}}).pullLoop(pullCtx) })
			}
		}
		for from, cancel := range departed {
			cancel()
			delete(pulling, from)
		}
	}
}

// A puller copies what one other member learns, whoever wrote it.
type puller struct {
	service *Service
	from    peer.Peer
	reached cursors
	// retryAt, if set, is when to start again from the beginning.
	retryAt time.Time
	// unreached says that the last pull got no answer.
	unreached bool
}

// pullLoop asks about each dataset only if the other member's store or this one's catalog has changed since
// it last had everything, so that idle datasets cost nothing.
func (p *puller) pullLoop(ctx context.Context) {
	var complete string // the other's revision, if this member has all of it
	var catalogChanged <-chan struct{}
	for more := true; more || sleep.For(ctx, syncInterval); {
		if !p.retryAt.IsZero() && time.Now().After(p.retryAt) {
			p.reached, p.retryAt, complete = cursors{}, time.Time{}, ""
		}
		revision := p.revision(ctx)
		if revision == "" || revision == complete && catalogChanged == p.service.catalog.Changed() {
			more = false
			continue
		}
		catalogChanged, complete = p.service.catalog.Changed(), ""
		var spaces []string
		for _, d := range p.service.catalog.List() {
			spaces = append(spaces, spaceOf(d))
		}
		var err error
		if more, err = p.pull(ctx, spaces); err != nil {
			p.service.config.Logger.Warn("annotations from another member were not stored", "member", p.from.Name, "error", err)
		} else if !more && !p.unreached {
			complete = revision
		}
	}
}

// revision returns that of the other member's store, or "" if that member is out of reach.
func (p *puller) revision(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	revision, err := peer.Call[string](ctx, p.service.endpoint, p.from, revisionCall, struct{}{})
	if err != nil {
		p.service.config.Logger.Debug("a member is out of reach", "member", p.from.Name, "error", err)
		return ""
	}
	return revision
}

// pullAll merges all that another member has of some spaces, if it is within reach.
func (s *Service) pullAll(ctx context.Context, from peer.Peer, spaces []string) (err error) {
	p := &puller{service: s, from: from, reached: cursors{}}
	for more := true; more; {
		if more, err = p.pull(ctx, spaces); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// pull merges a page of each space, and reports whether any was full.
func (p *puller) pull(ctx context.Context, spaces []string) (more bool, _ error) {
	s, after := p.service, cursors{}
	for _, space := range spaces {
		after[space] = p.reached[space]
	}
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	pages, err := peer.Call[map[string]crdt.Page](ctx, s.endpoint, p.from, annotationsCall, after)
	p.unreached = err != nil
	if err != nil {
		s.config.Logger.Debug("a member is out of reach", "member", p.from.Name, "error", err)
		return false, nil
	}
	var tally crdt.Merged
	for space, page := range pages {
		if err := s.store.Merge(space, page.Entries, &tally); err != nil {
			return false, err
		}
		after[space], more = page.Next, more || len(page.Entries) == crdt.PageSize
	}
	p.reached = after
	if tally.Refused > 0 && p.retryAt.IsZero() {
		p.retryAt = time.Now().Add(retryInterval)
		s.config.Logger.Warn("annotations from another member were refused", "member", p.from.Name, "first", tally.Reason)
	}
	return more, nil
}
