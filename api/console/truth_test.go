package console_test

// These stories check that the console shows nothing false.

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"

	"github.com/chromedp/chromedp/kb"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/wire"
)

const (
	plantPath   = "/v1/datasets/plant"
	plantShapes = prefixes + `c:Pump a rdfs:Class . c:Valve a rdfs:Class . c:ValveShape sh:targetClass c:Valve ; sh:property [ sh:path rdfs:label ] .
		c:PumpShape sh:targetClass c:Pump ; sh:property [ sh:path c:feeds ; sh:class c:Valve ] , [ sh:path c:spare ; sh:maxCount 1 ; sh:nodeKind sh:IRI ] ,
		[ sh:path c:flow ; sh:maxCount 1 ; sh:datatype xsd:integer ] , [ sh:path c:maker ; sh:maxCount 1 ; sh:datatype xsd:string ] .`
	pump = "https://example.org/commerce/id/p1"
)

// plant makes a dataset whose one pump feeds some valves.
func (b *tab) plant(valves int) {
	data := prefixes + `id:p1 a c:Pump ; c:flow 1 . <https://valves.example/spare-valve> a c:Valve ; rdfs:label "The spare" .`
	for i := range valves {
		data += fmt.Sprintf("id:p1 c:feeds id:v%03d . id:v%03[1]d a c:Valve .", i)
	}
	b.call("engineer", "POST", plantPath+"/load", "text/turtle", data)
	b.call("engineer", "PUT", plantPath+"/ontology", "text/turtle", plantShapes)
}

func (b *tab) count(dataset, pattern string) int {
	var answer struct {
		Results struct{ Bindings []json.RawMessage }
	}
	check(b.t, json.Unmarshal([]byte(b.call("engineer", "POST", "/v1/datasets/"+dataset+"/sparql", wire.QueryType, prefixes+"SELECT * {"+pattern+"}")), &answer))
	return len(answer.Results.Bindings)
}

func (b *tab) waitingRequest() string {
	var page wire.RequestPage
	check(b.t, json.Unmarshal([]byte(b.call("engineer", "GET", commercePath+"/requests?state=needs_approval", "", "")), &page))
	return page.Requests[0].ID
}

func longLink(b *tab) {
	b.plant(45)
	b.enterDemo().visit("#/plant/objects/Pump")
	b.click("td a", "Over 20")
	b.see("dd", "45 in all")
	b.see(".box", "41 more")
	b.seeNo("dd a", "v020")
	b.click("dd button", "Show more")
	b.see("dd a", "v039")
	b.click("button", "Edit")
	b.enter("[name=feeds]", kb.Backspace+kb.Enter)
	b.see("dd", "44 in all")
	equal(b.t, "the valves that are left", b.count("plant", "id:p1 c:feeds ?valve"), 44)
}

func formulaValues(b *tab) {
	b.enterDemo().visit("#/commerce/query?q=" + url.QueryEscape(`SELECT * { VALUES ?v { "+82 2" "@it's \"so\""@en "=a\\b" "-x"^^<urn:it's> } }`))
	b.click("button", "Run")
	b.see("h2", "4 rows")
	equal(b.t, "the values", evaluate[string](b, `[...document.querySelectorAll('td bdi')].map((e) => e.textContent).join('|')`), `+82 2|@it's "so"|=a\b|-x`)
}

func previewCounts(b *tab) {
	b.plant(1090)
	b.enterDemo().visit("#/plant/load?as=ontology")
	b.load("shapes.ttl", plantShapes+`c:PumpShape sh:property [ sh:path c:feeds ; sh:pattern "nothing" ] , [ sh:path c:maker ; sh:minCount 1 ] .`, "Preview")
	b.see("summary .count", "1,090")
	b.see(".total", "1,091 results")
}

func oldEvents(b *tab) {
	b.expedite("two_day", "The carrier missed the pickup.")
	d, err := b.catalog.Get("commerce")
	check(b.t, err)
	service := actions.Start(noDatasets{}, actions.Config{})
	defer service.Close()
	check(b.t, d.Control(b.t.Context(), "engineer", func(tx *dataset.Tx) error {
		return service.Reconcile(tx, "engineer", func(log *actions.Reconciliation) (err error) {
			for i := 0; i < 10_000 && err == nil; i++ {
				err = log.Note("something else")
			}
			return err
		})
	}))
	b.enterDemo().visit("#/commerce/operations/audit?object=ord-4821")
	b.see("tr", "leadProposal")
	evaluate[bool](b, `HTMLAnchorElement.prototype.click = function () { window.saved = this.download; }, true`)
	b.click("button", "Export")
	b.await(`window.saved === 'commerce-audit-excerpt.jsonl'`)
	b.see(".notice", "is an excerpt")
}

// noDatasets is a catalog for a service that is only to write events.
type noDatasets struct{}

func (noDatasets) List() []*dataset.Dataset { return nil }
func (noDatasets) Changed() <-chan struct{} { return nil }

func endedRequests(b *tab) {
	b.enterDemo().become("approver")
	b.stopPolling()
	b.expedite("next_day", "The carrier missed the pickup.")
	b.visit("#/commerce/approvals")
	b.see("button", "Approve and run")
	b.call("approver", "POST", commercePath+"/requests/"+b.waitingRequest()+"/reject", "application/json", `{"comment": "From another tab."}`)
	b.click("button", "Approve and run")
	b.see(".toast.bad", "it was rejected by approver")
	b.see(".card > header .badge", "Rejected")
	b.see("dd", "From another tab.")

	b.call("lead", "POST", commercePath+"/requests", "application/json", `{"action_type": "expedite_shipment", "object_id": "ord-4821", "idempotency_key": "again",
		"params": {"orderId": "ord-4821", "orderVersion": 1, "targetService": "next_day", "reason": "It is still late."}}`)
	b.visit("#/commerce/approvals")
	b.see("button", "Approve and run")
	b.call("engineer", "PATCH", commercePath+"/objects/Order/ord-4821", "application/json", `{"properties": {"priority": 3}}`)
	b.click("button", "Approve and run")
	b.see(".card > header .badge", "Rejected")
	b.see(".notice.bad", "STALE_VERSION")
	b.seeNo("main", "Needs approval")
	b.seeNo(".toast.good", "")
}

func followOthers(b *tab) {
	b.enterDemo().become("approver")
	b.visit("#/commerce/approvals")
	b.see("h2", "Nothing is waiting")
	b.expedite("next_day", "The carrier missed the pickup.")
	b.see(".menu .count", "1")
	b.enter("[name=comment]", "Half a thought")
	b.call("engineer", "PATCH", commercePath+"/objects/Order/ord-4821", "application/json", `{"properties": {"priority": 3}}`)
	b.see(".notice", "an approval would be refused")
	b.press(", ended")
	b.await(`document.querySelector('[name=comment]').value === 'Half a thought, ended'`)

	b.visit("#/commerce/operations/rollout")
	b.see(".badge", "Actions are running")
	b.call("engineer", "PUT", commercePath+"/controls/suspension", "application/json", `{"owner": "security"}`)
	b.see(".badge", "Suspended")
	b.see(".alarm", "security")
	b.call("engineer", "DELETE", "/v1/tokens/approver", "", "")
	b.click(".alarm button", "Sign in again")
	b.enter("dialog [name=token]", secretOf("lead")+kb.Enter)
	b.see(".identity strong", "lead")
}

func noFalseSuccess(b *tab) {
	b.enterDemo().become("lead")
	b.visit("#/commerce/objects/Order/ord-4821")
	b.click("button", "Expedite shipment")
	b.enter("[name=targetService]", "two"+kb.Tab+"The carrier missed the pickup.")
	b.call("engineer", "PUT", commercePath+"/controls/stage", "application/json", `{"stage": "shadow"}`)
	b.click("button", "Preview")
	b.see("dialog .notice", "only be recorded")
	b.call("engineer", "PUT", commercePath+"/controls/stage", "application/json", `{"stage": "approved"}`)
	b.call("engineer", "PUT", commercePath+"/controls/suspension", "application/json", `{"owner": "security", "reason": "A leaked key"}`)
	b.click("button", "Preview")
	b.see("dialog .notice.bad", "actions are suspended (A leaked key)")
	b.see("button:disabled", "Propose")
	b.press(kb.Escape)

	b.call("engineer", "DELETE", commercePath+"/controls/suspension", "", "")
	b.carrier.SetFaults(func(carrier.Step) carrier.Fault { return carrier.Decline })
	b.expedite("next_day", "The carrier will say no.")
	b.become("approver")
	b.visit("#/commerce/approvals")
	b.click("button", "Approve and run")
	b.see(".toast.bad", "failed")
	b.seeNo(".toast.good", "")
}

func verdictOfFiles(b *tab) {
	b.enterDemo().visit("#/plant/load?as=ontology")
	b.load("shapes.ttl", plantShapes, "Preview")
	b.see(".notice", "This can be installed")
	b.choose(b.file("more.ttl", "not Turtle"))
	b.seeNo(".notice", "This can be installed")

	// The file of a plain input cannot be read again.
	b.visit("#/plant/load")
	path := b.file("pumps.ttl", prefixes+"id:p1 a")
	b.choose(path)
	b.click("button[type=submit]", "Load")
	b.see("[role=alert]", "pumps.ttl")
	check(b.t, os.WriteFile(path, []byte(prefixes+"id:p1 a c:Pump ."), 0o600))
	b.click("button[type=submit]", "Load")
	b.see("[role=alert]", "pumps.ttl has changed on disk")
	b.choose(path)
	b.click("button[type=submit]", "Load")
	b.see(".notice", "1 statement added")

	// That of a handle can. No test can work the system's dialog, so the file is in the browser's own folder.
	write := func(text string) {
		evaluate[bool](b, `(async () => {
			const handle = await (await navigator.storage.getDirectory()).getFileHandle('valves.ttl', {create: true});
			const out = await handle.createWritable();
			await out.write(`+quote(text)+`);
			await out.close();
			window.showOpenFilePicker = async () => [handle];
			return true;
		})()`)
	}
	broken := prefixes + "id:v1 a c:Valve . id:v2 a"
	write(broken)
	b.click(".drop-zone", "")
	b.see(".files", "valves.ttl")
	b.click("button[type=submit]", "Load")
	b.see("[role=alert]", "valves.ttl")
	write(broken + " c:Valve .")
	b.click("button[type=submit]", "Load")
	b.see(".notice", "2 statements added")
}
