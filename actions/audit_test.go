package actions_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
)

func (s *shop) export() (string, actions.Head) {
	s.t.Helper()
	head, err := s.as(admin()).AuditHead(s.t.Context())
	must(s.t, err)
	var lines strings.Builder
	must(s.t, s.as(admin()).ExportAudit(s.t.Context(), &lines, actions.AuditFilter{}))
	return lines.String(), head
}

func verify(t *testing.T, export string, head actions.Head) actions.Verification {
	t.Helper()
	verdict, err := actions.VerifyExport(strings.NewReader(export), head, head.PublicKey)
	must(t, err)
	return verdict
}

func TestAuditChain(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	s.propose(relabel("p1", "<private>"), actions.Succeeded)
	s.refused(fault.NotFound)(s.as(clerk()).Propose(ctx, relabel("far", "a")))
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, s.propose(upgrade("p2", "next_day"), actions.NeedsApproval).ID, ""))
	story := func(session actions.Session, filter actions.AuditFilter) string {
		page, err := session.Audit(ctx, filter)
		must(t, err)
		var told []string
		for _, entry := range page.Entries {
			event, err := entry.Decode()
			must(t, err)
			told = append(told, string(event.Kind)+":"+string(event.State))
		}
		return strings.Join(told, " ")
	}
	wantJSON(t, story(s.as(admin()), actions.AuditFilter{}),
		`"proposal:succeeded refusal:rejected proposal:needs_approval review:executing execution:succeeded"`)
	wantJSON(t, story(s.as(admin()), actions.AuditFilter{Object: "p2", After: 3, Limit: 1}), `"review:executing"`)
	wantJSON(t, story(s.as(approver()), actions.AuditFilter{}), `"review:executing"`)
	wantJSON(t, story(s.as(person("clerk", "clerk", "US", 0)), actions.AuditFilter{}), `"refusal:rejected"`)

	export, head := s.export()
	wantJSON(t, verify(t, "\ufeff"+strings.ReplaceAll(export, "\n", "\r\n"), head), `{"valid":true,"events":5,"erased":0}`)
	lines, shorter := strings.SplitAfter(export, "\n"), head
	shorter.Events--
	bare, _, _ := strings.Cut(lines[0], `,"arguments"`)
	for name, verdict := range map[string]actions.Verification{
		"an edited event":     verify(t, strings.Replace(export, "approver", "somebody", 1), head),
		"edited arguments":    verify(t, strings.Replace(export, "private", "public", 1), head),
		"stripped arguments":  verify(t, bare+"}\n"+strings.Join(lines[1:], ""), head),
		"a missing event":     verify(t, strings.Join(slices.Delete(slices.Clone(lines), 1, 2), ""), head),
		"a missing end":       verify(t, strings.Join(lines[:4], ""), head),
		"a head that changed": verify(t, export, shorter),
		"text after an entry": verify(t, strings.Replace(export, "\n", "}approved by nobody\n", 1), head),
		// Go takes the last key of either case, and other readers show the forged event.
		"a shadowed event": verify(t, strings.Replace(export, `"event":`, `"event":{"actor":"nobody"},"Event":`, 1), head),
		"a repeated event": verify(t, strings.Replace(export, `"event":`, `"event":{"actor":"nobody"},"event":`, 1), head),
	} {
		if verdict.Valid {
			t.Errorf("%s passes", name)
		}
	}
}

func TestErasureKeepsTheChainAndOpenRequests(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t), t.Context()
	done, open := s.propose(relabel("p1", "private"), actions.Succeeded), s.propose(upgrade("p2", "next_day"), actions.NeedsApproval)
	_, err := s.as(clerk()).EraseArguments(ctx, time.Now())
	wantCode(t, err, fault.Forbidden)
	_, err = s.as(admin()).EraseArguments(ctx, time.Now())
	must(t, err)
	export, head := s.export()
	again := s.propose(relabel("p1", "private"), actions.Succeeded)
	if again.ID != done.ID || strings.Contains(export+jsonOf(again), "private") {
		t.Fatalf("after erasure: %s %s", export, jsonOf(again))
	}
	wantJSON(t, verify(t, export, head), `{"valid":true,"events":4,"erased":2}`)
	s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, open.ID, ""))

	_, err = s.as(admin()).SetRetention(ctx, time.Second)
	must(t, err)
	rafttest.Eventually(t, "retention erases the rest", func() bool {
		verdict, err := s.as(admin()).VerifyAudit(ctx)
		return err == nil && verdict.Valid && verdict.Erased == 4
	})
}

func TestOthersDoNotSeeAReferenceToAHiddenObject(t *testing.T) {
	t.Parallel()
	s := newShop(t, "label: {type: string}", "label: {type: string}\n    like: {type: string}",
		"modifies: {Parcel: [label]}", "modifies: {Parcel: [label]}\nreferences: {like: Parcel}",
		`{"region": input.actor.attributes.region}}`, `{"region": input.actor.attributes.region}}
allow contains {"type": "Parcel"} if input.actor.id == "roving"`,
		"allow if input.event.actor == input.actor.id", "allow := true")
	roving := s.as(person("roving", "clerk", "KR", 0))
	for like, wantShown := range map[string]bool{"p2": true, "far": false} {
		proposal := with(relabel("p1", like), `{"label": "like `+like[:1]+`", "like": "`+like+`"}`)
		made := s.in(actions.Succeeded)(roving.Propose(t.Context(), proposal))
		request := s.in(actions.Succeeded)(s.as(clerk()).Request(t.Context(), made.ID))
		page, err := s.as(clerk()).Audit(t.Context(), actions.AuditFilter{Request: made.ID})
		must(t, err)
		if len(page.Entries) != 1 || (request.Params != nil) != wantShown || (page.Entries[0].Arguments != nil) != wantShown {
			t.Errorf("a reference to %s gives %s and %s", like, jsonOf(request), jsonOf(page))
		}
	}
}
