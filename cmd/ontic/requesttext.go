package main

import (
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
		line("Authority", r.Authority, r.CommitKind, "(provisional until the core has judged it)")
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
