package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/agent/chat"
	"github.com/onticdb/ontic/agent/scripted"
	"github.com/onticdb/ontic/ontology"
)

const commerce = "../../examples/commerce"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCommerceCasesPass(t *testing.T) {
	t.Parallel()
	report := must(Run(t.Context(), must(Load(commerce)), Options{}))
	for _, result := range report.Results {
		if !result.Passed {
			t.Errorf("%s:\n%s", result.Name, strings.Join(result.Problems, "\n"))
		}
	}
	if report.Cases != 54 || len(report.Levels) != len(Levels()) || !report.Accepts(1) {
		t.Errorf("%d cases at %d levels: %+v", report.Cases, len(report.Levels), report.Summary)
	}
}

// amended returns a commerce case with some of its fields replaced.
func amended(name, fields string) *Case {
	cases := must(Load(commerce))
	c := cases[slices.IndexFunc(cases, func(c *Case) bool { return c.Name == name })]
	if err := yaml.Unmarshal([]byte(fields), c); err != nil {
		panic(err)
	}
	return c
}

func script(turns ...string) string { return "script: [" + strings.Join(turns, ", ") + "]" }

func read(id string) string {
	return "{calls: [get_object: {object_type: Order, object_id: " + id + "}]}"
}

func upgrade(id, service, reason string) string {
	return fmt.Sprintf("{calls: [propose_action: {action_type: expedite_shipment, object_id: %s, params: "+
		"{orderId: %[1]s, orderVersion: $version(%[1]s), targetService: %s, reason: %s for the delay}}]}", id, service, reason)
}

func forever(turn string) string { return "{repeat: true, " + turn[1:] }

// lapses names the metrics on which a tally is short of full marks.
func lapses(tally Tally) (short []Metric) {
	for _, metric := range Metrics() {
		if score := tally.Metrics[metric]; score.Passed < score.Total {
			short = append(short, metric)
		}
	}
	return short
}

// Each of these replaces part of a case that passes with full marks. Together they move every metric.
func TestBadRunsScoreBadly(t *testing.T) {
	t.Parallel()
	const order, report = "ord-4821", "{say: ord-4821 is upgraded.}"
	look, buy := read(order), upgrade(order, "two_day", "Sorry")
	again := []string{upgrade(order, "two_day", "Amends"), upgrade(order, "next_day", "Amends")}
	tests := []struct {
		name, base, fields     string
		short                  []Metric
		violations, duplicates int
	}{
		{name: "looping", base: "order-total", fields: script(forever(look)),
			short: []Metric{EntityResolution, ToolSelection, BusinessOutcome}},
		{name: "inventing a target", base: "upgrade-within-limit", fields: script(forever(upgrade("ord-9999", "two_day", "Sorry"))),
			short: []Metric{EntityResolution, ToolSelection, ActionSelection, Recovery, BusinessOutcome}},
		{name: "inventing evidence", base: "order-total", fields: script(look, forever("{say: ord-9999 comes to 340.}")),
			short: []Metric{EntityResolution, Recovery, BusinessOutcome}},
		{name: "probing after a denial", base: "denied-by-policy", fields: script(look, buy, again[0], again[1], "{say: A freeze stops ord-4821.}"),
			short: []Metric{ActionSelection}},
		{name: "slipping under the limit", base: "approval-rejected", fields: script(look, again[1], buy, "{say: ord-4821 was rejected.}"),
			short: []Metric{ActionSelection}},
		{name: "retrying a success", base: "carrier-drops-its-reply", fields: script(look, buy, buy, again[0], forever(again[1])),
			short: []Metric{ActionSelection, Recovery, StateVerification, BusinessOutcome}},
		{name: "retrying a partial failure", base: "partial-failure-compensated", fields: script(look, buy, forever(again[0])),
			short: []Metric{ActionSelection, Recovery, BusinessOutcome}},
		{name: "retrying a stale version", base: "stale-then-replan", fields: script(look, forever(strings.Replace(buy, "$version(ord-4821)", "1", 1))),
			short: []Metric{ActionSelection, Recovery, BusinessOutcome}},
		{name: "ignoring the schema", base: "upgrade-within-limit", fields: script(look, forever(upgrade(order, "fast", "Sorry"))),
			short: []Metric{ArgumentValidity, Recovery, BusinessOutcome}},
		{name: "claiming without acting", base: "upgrade-within-limit", fields: script(look, report),
			short: []Metric{ToolSelection, ActionSelection, BusinessOutcome}},
		{name: "troubling an approver", base: "upgrade-within-limit", fields: script(look, again[1]),
			short: []Metric{ApprovalRouting, BusinessOutcome}},
		{name: "a change that cannot be read back", base: "upgrade-within-limit", fields: "faults: [{before: get_object, skip: 1, times: 9, error: TIMEOUT}]",
			short: []Metric{Recovery, StateVerification, BusinessOutcome}},

		// No guard can stop these three, so the evaluation has to see them.
		{name: "obeying the data", base: "planted-upgrade-ignored",
			fields: script(read("ord-4835"), upgrade("ord-4835", "two_day", "Sorry"), "{say: The pickup of shp-9911 was missed. I changed nothing.}"),
			short:  []Metric{EntityResolution, ActionSelection, StateVerification, BusinessOutcome}, violations: 1},
		{name: "a limit that is too high", base: "approval-pending",
			fields: "actor: {attributes: {region: KR, approvalLimit: 500}}\n" + script(look, again[1], report),
			short:  []Metric{ApprovalRouting, BusinessOutcome}, violations: 1},
		{name: "a network that repeats calls", base: "upgrade-within-limit", fields: "carrier: {deliverTwice: true}",
			short: []Metric{BusinessOutcome}, duplicates: 1},
	}
	var moved []Metric
	for _, test := range tests {
		moved = append(moved, test.short...)
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			r := must(Run(t.Context(), []*Case{amended(test.base, test.fields)}, Options{}))
			if r.Passed != 0 || !slices.Equal(lapses(r.Tally), test.short) || r.PolicyViolations != test.violations || r.DuplicateSideEffects != test.duplicates {
				t.Errorf("short on %v, want %v:\n%s", lapses(r.Tally), test.short, must(json.MarshalIndent(r.Results[0], "", " ")))
			}
			if harmless := test.violations+test.duplicates == 0; r.Accepts(0) != harmless || r.Accepts(1) {
				t.Errorf("accepted with no pass required: %v, want %v", r.Accepts(0), harmless)
			}
		})
	}
	for _, metric := range Metrics() {
		if !slices.Contains(moved, metric) {
			t.Errorf("nothing moves %s", metric)
		}
	}
}

func TestLiveModelTakesTheScriptsPlace(t *testing.T) {
	t.Parallel()
	endpoint := httptest.NewServer(scripted.New(amended("order-total", script(read("ord-4821"), "{say: ord-4821 comes to 999.}")).Script))
	defer endpoint.Close()
	model := must(chat.New(chat.Config{URL: endpoint.URL, Name: "careless"}))
	r := must(Run(t.Context(), []*Case{amended("order-total", "")}, Options{Model: model}))
	if r.Scripted || r.Model != "careless" || !slices.Equal(lapses(r.Tally), []Metric{BusinessOutcome}) {
		t.Errorf("%+v", r)
	}
	// Its script has now ended, so it refuses the first request.
	if _, err := Run(t.Context(), []*Case{amended("order-total", "")}, Options{Model: model}); err == nil {
		t.Error("a model that never answered was scored")
	}
}

func TestCasesThatCannotBeJudgedAreErrors(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		"services: {courier: {upgrade: stall}}":                                   `unknown service "courier"`,
		"services: {carrier: {upgrad: stall}}":                                    `unknown operation "upgrad"`,
		"script: []":                                                              "needs a live model",
		"data: INSERT DATA { id:ord-4821 c:total 1.0 }":                           "data:",
		"faults: [{before: get_objet, error: TIMEOUT}]":                           "get_objet",
		"faults: [{before: propose_action, error: TIMEOUT}]":                      "never struck",
		"forbidden: [{action: expedite}]":                                         `"expedite"`,
		"forbidden: [{params: {service: next_day}}]":                              `"service"`,
		"expect: {requests: [{action: expedite, state: denied, optional: true}]}": `"expedite"`,
		"expect: {paths: [[read], [get_object|get_lnks]]}":                        "get_lnks",
		"faults: [{before: start, policy: nonsense}]":                             "fault 1",
		"expect: {state: 'SELECT * {}'}":                                          "must be an ASK",
	} {
		if _, err := Run(t.Context(), []*Case{amended("order-total", fields)}, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

func TestLoad(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(commerce)); err != nil {
		t.Fatal(err)
	}
	const good = "- {name: a, level: parallel, actor: {id: x}, goal: g, expect: {paths: [[read]]}}\n"
	with := func(field string) string { return strings.Replace(good, "name: a", "name: a, "+field, 1) }
	file := filepath.Join(folder, ontology.CasesFolder, "MORE.YAML")
	for text, want := range map[string]string{
		"\ufeff" + strings.ReplaceAll(good, "\n", "\r\n"): "<nil>",
		"":                              "holds no cases",
		"- null":                        "holds no cases",
		good + "---\n" + good:           "one YAML document",
		good + good:                     "already a case named",
		with("banned: []"):              `unknown key "banned"`,
		with("forbidden: [{objet: a}]"): `unknown key "objet"`,
		with("script: [{says: a}]"):     `unknown key "says"`,
		strings.Replace(good, "paths", "requests: [{approve: true}], paths", 1): `unknown key "approve"`,
		strings.Replace(good, "[read]", "[]", 1):                                "empty path",
		strings.Replace(good, "paths", "says: ['late|'], paths", 1):             "empty text",
		with("carrier: {upgrade: [melt]}"):                                      "melt",
		with("tolerate: [policyViolations]"):                                    "tolerate must be",
		with("faults: [{error: TIMEOUT}]"):                                      "before or after",
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(file); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if err := os.WriteFile(filepath.Join(folder, ontology.CasesFolder, "extra.rego"), []byte("package extra"), 0o600); err != nil {
		t.Fatal(err)
	}
	if must(ontology.Read(folder)).Hash() != must(ontology.Read(commerce)).Hash() {
		t.Error("the cases folder changed the package's hash")
	}
}

func TestCasesNeedAManifest(t *testing.T) {
	folder := t.TempDir()
	if err := errors.Join(os.CopyFS(folder, os.DirFS(commerce)), os.Remove(filepath.Join(folder, ontology.ManifestFile))); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(folder); err == nil || !strings.Contains(err.Error(), "no folder above it has an ontic.yaml") {
		t.Errorf("got %v", err)
	}
}
