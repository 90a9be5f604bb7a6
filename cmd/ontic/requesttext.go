package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/internal/terminal"
	"github.com/onticdb/ontic/wire"
)

// printRequest shows all that an approver decides on, one fact a line.
func printRequest(w io.Writer, r *actions.Request) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(name string, words ...string) {
		if text := strings.TrimSpace(strings.Join(words, " ")); text != "" {
			fmt.Fprintf(table, "%s\t%s\n", name, terminal.Escape(text, ""))
		}
	}
	line("Request", r.ID)
	line("State", string(r.State))
	if r.Duplicate {
		line("Duplicate", "this identical request was waiting, so no other was made")
	}
	if r.Authority == history.LocalAuthority {
		line("Authority", r.Authority, r.CommitKind, "("+cmp.Or(standingOf(r), "the core has no part in it yet")+")")
	}
	if fate := r.Fate; fate != nil && fate.Outcome != wire.FateUnjudged {
		line("Fate", string(fate.Outcome), fate.Request, fate.Reason)
	}
	if origin := r.Origin; origin != nil && origin.Performed {
		line("Origin", "enclave", origin.Authority+", request", origin.Request+"; its outside calls were made there")
	} else if origin != nil {
		line("Origin", "enclave", origin.Authority+", request", origin.Request)
	}
	line("Action", r.Action, "on", r.Object.Type, r.Object.ID, "by", r.Actor)
	line("Params", string(r.Params))
	if r.Decision != nil {
		line("Decision", string(r.Decision.Outcome), strings.Join(r.Decision.Reasons, ", "))
	}
	for _, explanation := range r.Explanations {
		line("Because", explanation)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Evidence)) {
		line("Evidence", name, "=", string(r.Evidence[name]))
	}
	for _, change := range r.Diff {
		line("Change", change.Object, change.Field+":", joinValues(change.Removed), "->", joinValues(change.Added))
	}
	if r.HiddenChanges {
		line("Hidden", "it makes more changes, which the read policy hides from you")
	}
	if r.State == actions.NeedsApproval {
		line("Expires", formatTime(r.Expires))
	}
	line("Escalated", r.EscalatedTo)
	if r.ApproversNeeded > 1 {
		line("Approvers", fmt.Sprintf("%d of %d", len(r.Approvals), r.ApproversNeeded))
	}
	for _, approval := range r.Approvals {
		line("Review", string(approval.Verb), "by", approval.Actor, approval.Comment)
	}
	for _, review := range []*actions.Review{r.Review, r.Settlement} {
		if review != nil && !slices.Contains(r.Approvals, *review) {
			line("Review", string(review.Verb), "by", review.Actor, review.Comment)
		}
	}
	line("Result", string(r.Result))
	if r.Error != nil {
		line("Error", string(r.Error.Code)+":", r.Error.Message)
	}
	for _, warning := range r.Warnings {
		line("Warning", warning)
	}
	return table.Flush()
}

// standingOf says in a few words where a request stands between an enclave and the core, if it is between them.
func standingOf(r *actions.Request) string {
	switch {
	case r.Origin != nil:
		return "from enclave " + r.Origin.Authority
	case r.Provisional():
		return "provisional until the core has judged it"
	case r.Fate != nil:
		return string(r.Fate.Outcome) + " by the core"
	default:
		return ""
	}
}

func joinValues(values []json.RawMessage) string {
	if len(values) == 0 {
		return "none"
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}
