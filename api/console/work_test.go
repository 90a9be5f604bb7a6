package console_test

// These stories check that the console loses and damages nobody's work.

import (
	"net/url"
	"strings"

	"github.com/chromedp/chromedp/kb"
)

func loadTargets(b *tab) {
	b.enterDemo().visit("#/commerce/load")
	b.enter("[name=dataset]", "plant")
	b.choose(b.file("data.ttl", prefixes+"id:p1 a c:Pump ."), b.file("data.ttl", prefixes+"id:p2 a c:Pump ."))
	b.click("label", "Replace the graphs")
	b.click("button[type=submit]", "Load")
	b.see(".notice", "2 statements added")
	b.await(`document.querySelector('[aria-label=Dataset]').value === 'plant'`)

	b.click("label", "Replace the graphs")
	b.load("first.ttl", prefixes+"id:p3 a c:Pump .", "Load")
	b.see(".notice", "1 statement added, 2 removed")
	b.load("second.ttl", prefixes+"id:p4 a c:Pump .", "Load")
	b.see(".notice", "1 statement added, 0 removed")

	b.click(".tabs a", "Ontology")
	b.see("button", "Install")
	b.load("shapes.ttl", plantShapes, "Install")
	b.see(".notice", "Version 1 is installed")
	equal(b.t, "the shapes of the first dataset changed", b.holds("c:PumpShape ?p ?o"), false)
}

func runOnce(b *tab) {
	b.enterDemo().visit("#/commerce/query?q=" + url.QueryEscape("INSERT DATA { [] <urn:ran> true }"))
	b.see("h2", "Ready to run")
	click := func(detail string) {
		evaluate[bool](b, find("button", "Run")+`.dispatchEvent(new MouseEvent('click', {detail: `+detail+`}))`)
	}
	release := b.holdWrites()
	click("1")
	click("1") // while it runs
	release()
	b.see(".notice", "1 statement added")
	click("2") // the second half of a slow double click
	b.see(".notice", "1 statement added")
	equal(b.t, "runs", b.count("commerce", "?s <urn:ran> true"), 1)

	b.enterQuery("SELECT ?company ?c")
	b.see(suggestion, "?company")
	b.press(kb.Enter + "?co")
	b.see(suggestion, "?company")
	b.press(kb.ArrowDown + kb.Enter)
	equal(b.t, "the text", evaluate[string](b, queryText), "SELECT ?company ?c\n?company")
}

func keptQueries(b *tab) {
	const text = queryText
	b.enterDemo().click(".menu a", "Query")
	b.enterQuery("ASK {}")
	b.click("button", "Run")
	b.see(".verdict", "true")
	b.enterQuery("# unfinished")
	b.click(".menu a", "Quality")
	b.see("h1", "Quality")
	b.click(".menu a", "Query")
	b.await(text + " === '# unfinished'")
	b.click("button", "Saved and earlier")
	b.click("dialog button", "Use")
	b.await(text + " === 'ASK {}'")
	b.click("button", "Save…")
	b.enter("[name=query-name]", "Anything"+kb.Enter)
	b.see(".toast", "Saved")
	evaluate[bool](b, "sessionStorage.clear(), true") // as in a new tab
	b.visit("#/commerce/query")
	b.await(text + ".includes('SELECT *')")
	b.click("button", "Saved and earlier")
	b.see("dialog .query", "Anything")
	b.click("dialog button", "Use")
	b.await(text + " === 'ASK {}'")
	b.become("lead")
	b.click(".menu a", "Query")
	b.await(text + ".includes('SELECT *')")
	b.click("button", "Saved and earlier")
	b.see("dialog", "None yet")
	b.seeNo("dialog", "Anything")
}

func sharedEdits(b *tab) {
	b.plant(0)
	object := plantPath + "/objects/Pump/" + url.PathEscape(pump)
	b.call("lead", "POST", object+"/annotations", "application/json", `{"notes": {"triage": "It rattles."}}`)
	b.enterDemo().visit("#/plant/objects/Pump/" + url.PathEscape(pump))
	for _, text := range []string{"I tightened it.", "It is quiet now."} {
		b.enter("[name=note]", text+kb.Enter)
		b.see("p.literal", text)
	}
	b.see("p.literal", "It rattles.")
	b.see("p.literal", "I tightened it.")

	b.click("button", "Edit")
	b.enter("[name=spare]", "no-such-valve"+kb.Enter)
	b.see("dialog [role=alert]", "no object is called")
	b.enter("[name=spare]", "spare-valve")
	b.click("[aria-label='Choose feeds']", "")
	b.enter("[name=picked]", "spare")
	b.click(".choices button", "The spare")
	b.call("engineer", "PATCH", object, "application/json", `{"properties": {"maker": "Acme"}}`)
	b.click("dialog button", "Save")
	b.see("dialog .notice", "maker is nowAcme")
	b.click("dialog button", "Save")
	b.see(".toast", "Saved")
	equal(b.t, "both edits", b.count("plant", `id:p1 c:maker "Acme" ; c:feeds ?valve ; c:spare ?valve . ?valve rdfs:label "The spare"`), 1)

	b.seeNo("dialog", "")
	b.click("button", "Delete")
	b.click("dialog button", "Delete")
	b.see("h1", "Objects")
	equal(b.t, "what is left of it", b.count("plant", "id:p1 ?p ?o"), 0)
}

func createAndSort(b *tab) {
	b.plant(0)
	b.enterDemo().visit("#/plant/objects/Pump")
	b.see("p", "1 object")
	b.click("button", "New Pump")
	b.enter("[name=flow]", "9")
	b.enter("[name=object-id]", pump+kb.Enter)
	b.await(problemAt("object-id") + `.includes('exists already')`)
	equal(b.t, "the pump that had the ID", b.count("plant", "id:p1 c:flow 1"), 1)
	b.enter("[name=object-id]", pump+"0"+kb.Enter)
	b.see("h1", "p10")
	b.click(".crumbs a", "Pump")
	b.see("p", "2 objects")
	b.click("th button", "flow")
	b.click("th button", "flow ↑")
	b.see("th button", "flow ↓")
	b.see("tbody tr:first-child", "p10")
}

func outcomeAfterLeaving(b *tab) {
	// leave sends something, and lets it arrive only when its author is typing on another screen.
	leave := func(send func(), outcome string) {
		b.t.Helper()
		release := b.holdWrites()
		send()
		b.awaitHeld()
		b.visit("#/commerce/query")
		b.enterQuery("# typed meanwhile")
		release()
		b.see(".toast", outcome)
		equal(b.t, "the typing", strings.HasSuffix(evaluate[string](b, queryText), "# typed meanwhile"), true)
		b.click(".toast button", "")
	}
	b.enterDemo().visit("#/commerce/load")
	leave(func() { b.load("more.ttl", "<urn:a> <urn:b> <urn:c> .", "Load") }, "Your load: Committed: 1 statement added")
	b.visit("#/commerce/objects/Order/ord-7310")
	b.click("button", "Edit")
	leave(func() { b.enter("[name=total]", "-1"+kb.Enter) }, "Your edit of ord-7310: It was not done")

	b.visit("#/commerce/objects/Order/ord-7310")
	b.click("button", "Edit")
	release := b.holdWrites()
	b.enter("[name=total]", "777.00"+kb.Enter)
	b.awaitHeld()
	b.press(kb.Escape)
	b.seeNo("dialog", "")
	release()
	b.see("dd", "777.00")
	b.see(".toast", "Your edit of ord-7310: Saved")
	b.click(".toast button", "")

	b.expedite("next_day", "The carrier missed the pickup.")
	b.become("approver")
	b.visit("#/commerce/approvals")
	leave(func() { b.click("button", "Approve and run") }, "Expedite shipment: succeeded")
}
