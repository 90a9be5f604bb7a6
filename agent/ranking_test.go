package agent

import (
	"encoding/json"
	"testing"
)

func TestRankingFollowsUseLatencyAndCost(t *testing.T) {
	candidates := []*tool{{name: "add_tags"}, {name: "buy_stock"}}
	for name, test := range map[string]struct {
		task    string
		observe func(*Statistics)
		want    string
	}{
		"nothing known":          {"", func(*Statistics) {}, "add_tags"},
		"the words of the task":  {"Is there stock?", func(*Statistics) {}, "buy_stock"},
		"used at this point":     {"", func(s *Statistics) { s.noteShown("buy_stock", getObject, true) }, "buy_stock"},
		"used at another point":  {"", func(s *Statistics) { s.noteShown("buy_stock", getLinks, true) }, "add_tags"},
		"shown and not used":     {"", func(s *Statistics) { s.noteShown("add_tags", getObject, false) }, "buy_stock"},
		"slow":                   {"", func(s *Statistics) { s.noteCall("add_tags", 5, 0) }, "buy_stock"},
		"a long, costly, answer": {"", func(s *Statistics) { s.noteCall("add_tags", 0, 30000) }, "buy_stock"},
	} {
		var observed, saved Statistics
		test.observe(&observed)
		if err := json.Unmarshal(must(json.Marshal(&observed)), &saved); err != nil {
			t.Fatal(err)
		}
		best := saved.rank(candidates, rankingContext{test.task, getObject, must(Ceilings{}.withDefaults()), 1e-6}, 1)
		if len(best) != 1 || best[0].name != test.want {
			t.Errorf("%s: %s is first, want %s", name, best[0].name, test.want)
		}
	}
}

func TestDisuseDoesNotHideTheGuardedPath(t *testing.T) {
	var s Statistics
	for range 1000 {
		s.noteShown("propose_action", getObject, false)
	}
	candidates := []*tool{{name: aggregateObjects}, {name: "propose_action"}}
	if best := s.rank(candidates, rankingContext{"", getObject, must(Ceilings{}.withDefaults()), 0}, 1); best[0].name != "propose_action" {
		t.Errorf("%s is first", best[0].name)
	}
}
