package actions

import (
	"context"
	"strings"

	"github.com/onticdb/ontic/dataset"
)

// matchConfidence resolves a proposal's mention in the actor's view, and returns how surely that leads
// to the target. It runs before the writer's turn, since a first search builds an index. An unknown
// action or target gets 0 here, and is refused in the transaction.
func (s Session) matchConfidence(ctx context.Context, p *Proposal) (float64, error) {
	if strings.TrimSpace(p.Mention) == "" {
		return 1, nil
	}
	reader, err := s.dataset.As(s.actor).Read(ctx, dataset.At{})
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	view, err := reader.Objects()
	if err != nil {
		return 0, err
	}
	installed, err := reader.Governance()
	if err != nil {
		return 0, err
	}
	if contract, unknown := installed.Contracts.Get(p.Action); unknown == nil {
		for _, t := range contract.Types {
			if node, missing := view.Find(t, p.ObjectID); missing == nil {
				return view.MatchConfidence(ctx, t, p.Mention, node)
			}
		}
	}
	return 0, nil
}
