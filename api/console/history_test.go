package console_test

// These stories ask why things are as they are, and take them back.

import (
	"net/url"
	"time"

	"github.com/onticdb/ontic/wire"
)

func whyInferred(b *tab) {
	b.call("engineer", "PUT", plantPath+"/ontology?owl", "text/turtle", plantShapes+`
		c:partOf a <http://www.w3.org/2002/07/owl#TransitiveProperty> .`)
	b.call("engineer", "POST", plantPath+"/load", "text/turtle", prefixes+"id:p1 a c:Pump ; c:partOf id:line . id:line c:partOf id:works .")
	b.enterDemo().visit("#/plant/objects/Pump/" + url.PathEscape(pump))
	b.see(".statements li:has(button)", "c:partOf id:works")
	b.click(".statements li:has(a[title$=works]) button", "Why?")
	b.see("dialog .proof", "follows by a transitive property prp-trp")
	b.see("dialog .causes li", "id:line c:partOf id:works Stated")
}

func previewAndRevert(b *tab) {
	b.plant(0)
	const change = `DELETE DATA { id:p1 c:flow 1 } ; INSERT DATA { id:p1 c:flow 2 ; c:maker "Acme Pumps" }`
	b.enterDemo().visit("#/plant/query?q=" + url.QueryEscape(change))
	b.click("button", "Preview")
	b.see(".notice", "This would add 2 statements and remove 1")
	b.see("ins", "Acme Pumps")
	equal(b.t, "the preview wrote", b.count("plant", "id:p1 c:flow 2"), 0)
	b.click("button", "Run")
	b.see(".notice", "2 statements added")

	b.click(".menu a", "Load")
	b.load("more.ttl", prefixes+"id:p2 a c:Pump .", "Preview")
	b.see(".notice", "This would add 1 statement")
	equal(b.t, "the preview loaded", b.count("plant", "id:p2 a c:Pump"), 0)

	b.call("engineer", "POST", plantPath+"/sparql", wire.UpdateType, prefixes+"DELETE DATA { id:p1 c:flow 2 } ; INSERT DATA { id:p1 c:flow 3 }")
	b.click(".menu a", "History")
	b.click("summary", "2 added, 1 removed")
	b.see("ins", "Acme Pumps")
	b.click("button", "Revert")
	b.see("dialog .notice", "id:p1 c:flow in commit 4")
	b.see("dialog button:disabled", "Revert")
	b.click("dialog label", "Leave those as they are")
	b.see("dialog del", "Acme Pumps")
	b.click("dialog button:enabled", "Revert")
	b.see("summary", "Commit 5")
	equal(b.t, "the later flow stays, and the maker goes", b.count("plant", "id:p1 c:flow 3 FILTER NOT EXISTS { id:p1 c:maker [] }"), 1)
}

func ontologyInWords(b *tab) {
	b.enterDemo().visit("#/commerce/ontology?type=Order")
	b.see("tr", "priorityRequired, one valueA whole number; at least 1; at most 3")
	b.see("tr", "shipmentOptional, any number of valuesAn object of the type c:Shipment")
	b.see("dd li", "The order is not open.")
	b.see("dd li", "The incremental cost is over the proposer’s approval limit.")
}

func auditByDate(b *tab) {
	b.expedite("next_day", "The carrier missed the pickup.")
	b.call("approver", "POST", commercePath+"/requests/"+b.waitingRequest()+"/reject", "application/json", `{"comment": "Too dear."}`)
	b.enterDemo().visit("#/commerce/operations/audit")
	b.see("tr", "approverRejected")
	b.see("tr", "“Too dear.”")
	b.set("[name=since]", time.Now().AddDate(0, 0, 3).Format(time.DateOnly))
	b.see("h2", "No events")
	b.set("[name=since]", time.Now().AddDate(0, 0, -3).Format(time.DateOnly))
	b.see("tr", "leadProposal")
	b.keepDownloads()
	b.click("button", "Signed head")
	b.await(`window.saved && JSON.parse(window.saved).signature`)
}
