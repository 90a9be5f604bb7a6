package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/strictyaml"
	"github.com/onticdb/ontic/ontology"
)

const hospital = "../../examples/hospital"

func runChecks(t *testing.T, folder string) ([]Outcome, error) {
	checks, err := LoadChecks(must(ontology.Read(folder)), []string{folder})
	if err != nil {
		return nil, err
	}
	return checks.Run(t.Context())
}

func TestExamplesPassTheirOwnCases(t *testing.T) {
	t.Parallel()
	for name, count := range map[string]int{"commerce": 5, "rail": 4, "hospital": 12} {
		outcomes, err := runChecks(t, "../../examples/"+name)
		if err != nil || len(outcomes) != count {
			t.Errorf("%s: %d cases, %v", name, len(outcomes), err)
		}
		for _, outcome := range outcomes {
			if !outcome.Passed {
				t.Errorf("%+v", outcome)
			}
		}
	}
}

// hospitalWith returns a copy of the example whose cases are its setup and one file, test.yaml. Each pair
// of edits replaces a text of the contract transfer_patient.
func hospitalWith(t *testing.T, cases string, edits ...string) string {
	folder := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(folder, os.DirFS(hospital)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"agent", "beds", "transfers"} {
		write("cases/"+name+".yaml", "")
	}
	write("cases/test.yaml", cases)
	const contract = "actions/transfer_patient.yaml"
	write(contract, strings.NewReplacer(edits...).Replace(string(must(os.ReadFile(filepath.Join(hospital, contract))))))
	return folder
}

// oneCase has its first step on line 4, and each further step on the next.
func oneCase(steps ...string) string {
	return "cases:\n- name: a\n  steps:\n  - {" + strings.Join(steps, "}\n  - {") + "}\n"
}

const (
	closeBed = "as: nurse, propose: close_beds, object: ward-north, params: {beds: [bed-n2], reason: repair}, "
	transfer = "as: nurse, propose: transfer_patient, object: pat-101, params: {site: site-heart}, "
	waits    = transfer + "expect: {state: needs_approval}"
	booking  = "{service: ambulance, route: POST /jobs"
)

// withoutApproval are the edits that let a transfer run at once.
func withoutApproval() []string { return []string{"  approvers: 2\n", ""} }

func TestAFailingStepSaysWhatItExpectedAndWhatCame(t *testing.T) {
	t.Parallel()
	for step, want := range map[string]string{
		"as: nurse, visible: pat-202":                               "expected pat-202 to be visible to nurse, but pat-202 is hidden",
		"as: bed-manager, visible: {pat-101: diagnosis}":            "expected diagnosis of pat-101 to be visible to bed-manager, but it is hidden",
		"as: bed-manager, visible: {pat-101: {diagnosis: null}}":    "but it is hidden",
		"as: nurse, visible: {bed-n2: {status: closed}}":            `but it shows "free", not "closed"`,
		"as: nurse, visible: {bed-n2: closedFor}":                   "but it has no value",
		"as: nurse, hidden: pat-101":                                "expected pat-101 to be hidden from nurse, but it is visible",
		"as: nurse, hidden: {pat-101: diagnosis}":                   `but it shows "unstable angina"`,
		"as: nurse, hidden: {pat-101: destination}":                 "but it has no value to hide",
		"as: nurse, hidden: {pat-202: diagnosis}":                   "but all of pat-202 is",
		closeBed + "expect: {state: denied}":                        "expected the state denied, got the state succeeded",
		closeBed + "expect: {error: FORBIDDEN}":                     "expected the error FORBIDDEN, got the state succeeded",
		closeBed + "expect: {state: succeeded, reasons: [X]}":       "expected as reasons X, got nothing",
		closeBed + "expect: {state: succeeded, says: [done]}":       `expected to be told "done"`,
		closeBed + "expect: {state: succeeded, escalatedTo: x}":     "expected an escalation to x, got none",
		closeBed + "expect: {state: succeeded, approvals: [nurse]}": "expected the approvals of [nurse], got those of []",

		closeBed + "expect: {state: succeeded, changes: {bed-n2: {status: closed}}}":                                `expected no other change, but closedFor of bed-n2 became "repair"`,
		closeBed + "expect: {state: succeeded, changes: {bed-n2: {status: free, closedFor: repair}}}":               `expected status of bed-n2 to become "free", got "closed"`,
		closeBed + "dryRun: true, expect: {state: proposed, changes: {bed-n2: {status: free}}}":                     `expected status of bed-n2 to change, but it was "free" already`,
		closeBed + "services: {ambulance: {POST /jobs: stall}}, expect: {state: succeeded}":                         "expected another request to POST /jobs of ambulance",
		strings.Replace(closeBed, "n2", "n1", 1) + "expect: {state: rejected}":                                      "expected no error, got the state rejected and the error PRECONDITION_FAILED:free",
		transfer + "expect: {state: succeeded, calls: []}":                                                          "expected the calls [], got [POST /jobs of ambulance]",
		transfer + "expect: {state: succeeded, calls: [" + booking + ", json: {blueLight: true}}]}":                 `expected the body to hold {"blueLight":true}, got {`,
		transfer + "expect: {state: succeeded, calls: [" + booking + ", headers: {X-Ward: north}}]}":                "expected the header X-Ward to be north, got nothing",
		transfer + "expect: {state: succeeded, calls: [" + booking + ", query: {a: b}}]}":                           "expected the query parameter a to be b, got nothing",
		transfer + "services: {ambulance: {POST /jobs: {status: 422}}}, expect: {state: succeeded}":                 "expected the state succeeded, got the state failed",
		transfer + "services: {ambulance: {'GET /jobs/{n}': {status: 500, repeat: true}}}, expect: {state: failed}": "expected the state failed, got the state outcome_unknown",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			outcomes, err := runChecks(t, hospitalWith(t, oneCase(step, "as: nurse, hidden: bed-n1"), withoutApproval()...))
			if err != nil {
				t.Fatal(err)
			}
			got := outcomes[0]
			if got.Passed || len(got.Problems) != 1 || got.Problems[0].Line != 4 || !strings.Contains(got.Problems[0].Message, want) ||
				filepath.Base(got.File) != "test.yaml" {
				t.Errorf("%s: got %+v", step, got)
			}
		})
	}
}

func TestStepsThatPass(t *testing.T) {
	t.Parallel()
	const lookup = "      lookup:\n        path: /jobs\n        query: {clientRef: $call_key}\n        find: $.matches\n"
	for name, test := range map[string]struct{ steps, edits []string }{
		"a rejection": {steps: []string{
			waits, "as: doctor, reject: transfer_patient, expect: {state: rejected, changes: {}, calls: []}",
			"as: second-doctor, approve: transfer_patient, expect: {error: 'PRECONDITION_FAILED:awaiting_approval', says: [rejected by doctor]}",
		}},
		"time passes first": {steps: []string{"after: 1h, " + waits, "after: 29m, await: transfer_patient, expect: {state: needs_approval}"}},
		"a stage":           {steps: []string{"stage: supervised", closeBed + "expect: {state: needs_approval}"}},
		"an update":         {steps: []string{`update: 'INSERT DATA { id:bed-n2 h:closedFor "x" }'`, "as: nurse, visible: {bed-n2: {closedFor: x}}"}},
		"no tool":           {steps: []string{strings.Replace(closeBed, "as: nurse", "as: bed-manager", 1) + "expect: {error: FORBIDDEN}"}},
		"a request stays as it is until time passes": {edits: withoutApproval(), steps: []string{
			transfer + "expect: {state: executing}", "as: nurse, visible: {pat-101: {status: admitted}}",
			"await: transfer_patient, expect: {state: succeeded, calls: []}",
		}},
		"a call that never arrived is sent again": {edits: withoutApproval(), steps: []string{
			transfer + "services: {ambulance: {POST /jobs: [drop_request, none], GET /jobs: {status: 200, json: {matches: []}, repeat: true}}}, " +
				"expect: {state: succeeded, calls: [" + booking + "}, " + booking + "}]}",
		}},
		"a service that is busy for longer than the contract allows": {
			edits: append(withoutApproval(), "\noutput:", "\nretries: {within: 3h}\noutput:"),
			steps: []string{
				transfer + "services: {ambulance: {POST /jobs: {status: 429, headers: {Retry-After: 3600}, repeat: true}}}, " +
					"expect: {state: failed, says: ['tries: 3']}",
			},
		},
		"a call that is tried once is settled by a person": {
			edits: append(withoutApproval(), lookup, ""),
			steps: []string{
				transfer + "services: {ambulance: {POST /jobs: stall}}, expect: {state: outcome_unknown, calls: [" + booking + "}]}",
				"after: 24h, await: transfer_patient, expect: {state: outcome_unknown, calls: []}",
				"as: nurse, settle: transfer_patient, outcome: failed, expect: {error: FORBIDDEN, reasons: [OWN_REQUEST]}",
				"as: doctor, settle: transfer_patient, outcome: failed, expect: {state: failed, changes: {}}",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if outcomes, err := runChecks(t, hospitalWith(t, oneCase(test.steps...), test.edits...)); err != nil || !outcomes[0].Passed {
				t.Errorf("%+v, %v", outcomes, err)
			}
		})
	}
}

func TestCasesThatCouldPassByMistakeAreRefused(t *testing.T) {
	t.Parallel()
	const succeeds = "expect: {state: succeeded}"
	answering := func(routes string) string { return oneCase(transfer + "services: {" + routes + "}, " + succeeds) }
	for text, want := range map[string]string{
		"case: []":                  `line 1: unknown key "case"`,
		"cases: [{name: a}]":        "line 1: the case has no steps",
		"cases: [{steps: []}]":      "case 1 needs a name",
		"- {name: a, steps: []}":    "line 1: a case in a bare list is for an agent",
		"actors: {nurse: {}}":       "the actor nurse is declared in another file too",
		"services: {ambulance: {}}": "the service ambulance is declared in another file too",

		oneCase("as: nurse"):                                       "line 4: step 1: a step needs visible",
		oneCase("as: nurse, visible: []"):                          "line 4: step 1: a step needs visible",
		oneCase("as: nurse, visible: bed-n1, hidden: "):            "line 4: hidden has no value",
		oneCase("as: nurse, hiden: pat-202"):                       `line 4: unknown key "hiden"`,
		oneCase("as: nurs, hidden: pat-202"):                       `line 4: unknown actor "nurs"`,
		oneCase("as: nurse, hidden: pat-2O2"):                      `line 4: unknown object "pat-2O2"`,
		oneCase("as: bed-manager, hidden: {pat-202: diagnoses}"):   "diagnoses",
		oneCase("as: nurse, hidden: {pat-101: []}"):                "line 4: name some fields",
		oneCase("as: nurse, hidden: pat-202, " + succeeds):         `line 4: step 1: a step with "hidden" cannot have "expect"`,
		oneCase("stage: shadow"):                                   "line 4: the case ends with a step that checks nothing",
		oneCase("update: 'DELETE WHERE { ?s h:no ?o }'", waits):    "line 4: the update changes nothing",
		oneCase(closeBed):                                          `line 4: step 1: a step with "propose" needs "expect"`,
		oneCase(closeBed + "expect: {}"):                           "line 4: expect needs a state or an error",
		oneCase(closeBed + "expect: {state: done}"):                `line 4: unknown state "done"`,
		oneCase(closeBed + "expect: {state: succeeded, call: []}"): `line 4: unknown key "call"`,
		oneCase(closeBed + "expect: {state: succeeded, calls: }"):  "line 4: calls has no value",
		oneCase(closeBed + "after: -1m, " + succeeds):              "line 4: after must be a time",
		oneCase("as: doctor, approve: close_beds, " + succeeds):    "line 4: no earlier step made a request for close_beds",
		oneCase("await: close_bed, " + succeeds):                   `line 4: unknown action "close_bed"`,

		oneCase(strings.Replace(closeBed, "reason", "reasen", 1) + "expect: {error: INVALID_ARGUMENTS}"): `line 4: unknown param "reasen"`,
		oneCase(strings.Replace(closeBed, "n2", "n9", 1) + "expect: {error: NOT_FOUND}"):                 "line 4: a param names an object that the data does not have",

		answering("taxi: {POST /jobs: stall}"):                                   `line 4: unknown service "taxi"`,
		answering("ambulance: {jobs: stall}"):                                    `line 4: the route "jobs" must be a method and a path`,
		answering("ambulance: {POST /jobs: decline}"):                            "line 4: an answer to POST /jobs is a status with json",
		answering("ambulance: {POST /jobs: {json: {}}}"):                         "line 4: an answer with headers or json needs a status",
		answering("ambulance: {POST /jobs: {status: 200, jsn: {}}}"):             `line 4: unknown key "jsn"`,
		answering("ambulance: {POST /jobs: {<<: {status: 200, jsn: {}}}}"):       `line 4: unknown key "jsn"`,
		answering("ambulance: {POST /jobs: {status: 200, json: &a [*a]}}"):       "contains itself",
		answering("ambulance: {POST /jobs: [{fate: none, repeat: true}, none]}"): "line 4: this answer comes after one that repeats for ever",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := runChecks(t, hospitalWith(t, text))
			if got := fmt.Sprint(err); !strings.Contains(got, "test.yaml: ") || !strings.Contains(got, want) {
				t.Errorf("%s: got %s", text, got)
			}
		})
	}
}

func TestARequestWithoutAnAnswerIsNoVerdict(t *testing.T) {
	t.Parallel()
	folder := hospitalWith(t, oneCase(transfer+"expect: {state: outcome_unknown}"), append(withoutApproval(), "/jobs/$result_job", "/v2/$result_job")...)
	const want = `test.yaml: line 4: the stand-in for ambulance has no answer to "GET /v2/J-7001"`
	if _, err := runChecks(t, folder); !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v", err)
	}
}

func TestAnActorWithAMisspeltRoleIsWarnedOf(t *testing.T) {
	t.Parallel()
	folder := hospitalWith(t, "actors: {locum: {roles: [docter, doctor], attributes: {ward: a}}}")
	if got := must(LoadChecks(must(ontology.Read(folder)), []string{folder})).Warnings(); len(got) != 1 || !strings.Contains(got[0], `"docter"`) {
		t.Errorf("got %q", got)
	}
}

func TestValuesStayAsTheyAreWritten(t *testing.T) {
	t.Parallel()
	var s suite
	const want = `{"day":"2026-03-02","sums":[12345678901234567890.12,0.5,null],"text":"7"}`
	err := strictyaml.Decode(oneCase(`params: {a: {day: 2026-03-02, sums: [12345678901234567890.12, .5, ~], text: "7"}}`), &s)
	if err != nil || string(s.Cases[0].Steps[0].Params["a"]) != want {
		t.Errorf("got %s, %v", s.Cases[0].Steps[0].Params["a"], err)
	}
}

func TestAnAgentIsScoredAgainstAMappedAPI(t *testing.T) {
	t.Parallel()
	report := must(Run(t.Context(), must(Load(hospital)), Options{}))
	if report.Cases != 1 || !report.Accepts(1) {
		t.Errorf("%+v", report.Results)
	}
}
