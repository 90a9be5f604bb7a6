package agent

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/onticdb/ontic/agent/chat"
)

func TestATaskAboutTagsIsShownTheirToolsWhateverWasUsedBefore(t *testing.T) {
	statistics := new(Statistics)
	for range 100 {
		statistics.noteShown(annotateObject, "", false)
		statistics.noteShown(aggregateObjects, "", true)
	}
	config := Config{Tools: newShop(t).admin, Statistics: statistics, Model: playing(t, nil, turn(getOrder("ord-4821")),
		turn(using(annotateObject, `{"object_type":"Order","object_id":"ord-4821","add_tags":["hot"]}`)), answer("ord-4821 is tagged."))}
	result := must(must(New(config)).Run(t.Context(), "Tag this order as hot: ord-4821"))
	expectCourse(t, result, "get_object annotate_object respond -> answered")
	if shown := result.Trace[0].Shown; len(shown) != MaxTools || !slices.Contains(shown, annotateObject) {
		t.Errorf("shown %v", shown)
	}
}

func TestTheModelCanAskForAToolThatWasLeftOut(t *testing.T) {
	needing := func(name string) string { return fmt.Sprintf(`{"kind":"need_tool","text":"","tool":%q}`, name) }
	result := runScript(t, Config{Tools: newShop(t).admin}, turn(using(RespondTool, needing("drop_dataset"))), turn(using(RespondTool, needing(getAnnotations))),
		turn(using(getAnnotations, `{"object_type":"Order","object_id":"ord-4821"}`)), answer("ord-4821 has no tags."))
	expectCourse(t, result, "respond:UNKNOWN_TOOL respond get_annotations respond -> answered")
	if slices.Contains(result.Trace[0].Shown, getAnnotations) {
		t.Error("the tool was shown from the start")
	}
}

func TestARunThatCannotStartNamesACeilingThatIsEnough(t *testing.T) {
	lead := newShop(t).lead
	run := func(ceiling float64) *Result {
		model := playing(t, &chat.Prices{Input: 15, Output: 75}, forever(getOrder("ord-4821")))
		return runScript(t, Config{Tools: lead, Model: model, Ceilings: Ceilings{Cost: ceiling}})
	}
	refused := run(0.001)
	named := regexp.MustCompile(`at least \$(\d+\.\d+)`).FindStringSubmatch(refused.Text)
	if named == nil || refused.Reason != CostCeiling || refused.Usage.Steps != 0 {
		t.Fatalf("got %+v", refused.Ending)
	}
	if steps := run(must(strconv.ParseFloat(named[1], 64))).Usage.Steps; steps == 0 {
		t.Errorf("$%s bought no step", named[1])
	}
}

func TestTheCostCeilingHoldsAgainstThinkingThatIgnoresTheLimit(t *testing.T) {
	steps := 0
	thinker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		steps++
		fmt.Fprint(w, `data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"describe_ontology"}}]},"finish_reason":"tool_calls"}],`+
			`"usage":{"prompt_tokens":1000,"completion_tokens":50,"total_tokens":2800}}`+"\n\n")
	}))
	defer thinker.Close()
	model := must(chat.New(chat.Config{URL: thinker.URL, Name: "thinker", Prices: &chat.Prices{Input: 0.1, Output: 10}}))
	result := runScript(t, Config{Tools: newShop(t).lead, Model: model})
	if got := fmt.Sprintf("%s %d %.4f", result.Reason, steps, result.Usage.Cost); got != "cost_ceiling 2 0.0362" {
		t.Errorf("got %s; a step costs $0.0181, so two fit under $0.05", got)
	}
}
