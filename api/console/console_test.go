package console_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/wire"
)

type story struct {
	name string
	run  func(*tab)
}

// mainPaths run in every browser.
func mainPaths() []story {
	return []story{
		{"sign in and out by keyboard", signInAndOut},
		{"load a file and fix a violation", loadAndFix},
		{"run queries", runQueries},
		{"propose and approve as two actors", proposeAndApprove},
		{"objects that need each other are created together", createTogether},
		{"filters are built by clicking", filterByClicking},
	}
}

func TestInFirefox(t *testing.T) {
	t.Parallel()
	browser := startFirefox(t)
	for _, story := range mainPaths() {
		t.Run(story.name, func(t *testing.T) {
			b := &tab{startServer(t), browser}
			defer b.open("about:blank")
			story.run(b)
		})
	}
}

func TestInABrowser(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	for _, story := range append(mainPaths(), []story{
		{"settle, shadow and suspend", operate},
		{"a long link has a count and pages", longLink},
		{"values that look like formulas are shown as they are", formulaValues},
		{"a preview counts every result", previewCounts},
		{"the audit trail finds old events", oldEvents},
		{"a request that has ended says why", endedRequests},
		{"screens follow what others do", followOthers},
		{"a failure or a dry run is not a success", noFalseSuccess},
		{"a verdict goes with its files", verdictOfFiles},
		{"a load touches only what it was meant to", loadTargets},
		{"an update runs once and Enter is a new line", runOnce},
		{"edits keep other people's work", sharedEdits},
		{"an outcome is told after leaving", outcomeAfterLeaving},
		{"objects are created, counted and sorted", createAndSort},
		{"queries outlast their screen", keptQueries},
		{"tokens are created and revoked", manageTokens},
		{"a damaged dataset is not shown as empty", showDamage},
		{"hostile labels do nothing", hostileLabels},
		{"browse Brick", browseBrick},
		{"modules hold their properties", moduleProperties},
		{"a list keeps its place", keptPlace},
		{"values have controls of their own", typedControls},
		{"every result can be mended", mendResults},
		{"an inferred triple has a proof", whyInferred},
		{"writes are previewed and reverted", previewAndRevert},
		{"the ontology is told in words", ontologyInWords},
		{"two people decide one request at once", twoPeople},
		{"the audit trail is filtered by date, and has a signed head", auditByDate},
		{"typing outlasts the end of a session", sessionEnds},
		{"a slow upload shows its progress and can be stopped", slowUpload},
		{"text has contrast and fits a phone", legibility},
	}...) {
		t.Run(story.name, func(t *testing.T) {
			t.Parallel()
			story.run(&tab{startServer(t), openChromiumTab(browser, t)})
		})
	}
	// These start servers of their own.
	for _, deployment := range []struct {
		name string
		run  func(*testing.T, driver)
	}{
		{"sign in through an identity provider", signInThroughProvider},
		{"a source shows its held rows and conflicts", heldRows},
		{"an enclave's request shows its origin and its fate", originAndFate},
		{"HTTPS behind a proxy", behindProxy},
		{"a cluster that loses a member", onCluster},
	} {
		t.Run(deployment.name, func(t *testing.T) {
			t.Parallel()
			deployment.run(t, openChromiumTab(browser, t))
		})
	}
}

func signInAndOut(b *tab) {
	b.open(b.url + "/#/commerce/objects/Customer")
	b.see("h1", "Sign in")
	b.press("wrong" + kb.Enter)
	b.see("[role=alert]", "UNAUTHENTICATED")
	b.enter("[name=token]", secretOf("lead")+kb.Enter)

	b.see("td", "cus-1042") // the shared address survives signing in
	b.seeNo("td", "cus-2210")
	b.seeNo("main", "riskFlags")
	equal(b.t, "a script can read the token", evaluate[bool](b, `(document.cookie + JSON.stringify(localStorage)).includes('secret-of')`), false)
	equal(b.t, "the status of a request with the cookie alone", evaluate[int](b, `fetch('v1/session', {headers: {Authorization: 'Session guess'}}).then((r) => r.status)`), 401)

	b.press(kb.Tab + "Order" + kb.Enter) // from the content to the search for a type, and its best match
	b.see("td", "ord-4821")
	b.enter("[name=text]", "4821")
	b.seeNo("td", "ord-4790")
	b.reload()
	b.see("td", "ord-4821")
	b.seeNo("td", "ord-4790")
	b.visit("#/commerce/objects/Order/ord-7310")
	b.see("[role=alert]", "Not found")

	b.click("[aria-label='Sign out']", "")
	b.see("h1", "Sign in")
	b.reload()
	b.see("h1", "Sign in")
}

func loadAndFix(b *tab) {
	const shapes = prefixes + `c:PumpShape sh:targetClass c:Pump ; sh:property
		[ sh:path c:flow ; sh:maxCount 1 ; sh:datatype xsd:decimal ; sh:minInclusive 0 ] , [ sh:path c:serial ; sh:datatype xsd:integer ] .`
	b.enterDemo().visit("#/plant/load")
	b.load("pumps.ttl", prefixes+"id:p1 a c:Pump ; c:flow", "Load")
	b.see("[role=alert]", "pumps.ttl")
	b.load("pumps.ttl", prefixes+`id:p1 a c:Pump ; c:flow -1.50 ; c:serial 12345678901234567890123 . id:p2 a c:Pump ; c:flow 2.0 .`, "Load")
	b.see(".notice", "5 statements added")
	b.click("label", "Replace the graphs")
	b.load("empty.ttl", prefixes, "Load")
	b.see("[role=alert]", "empty.ttl has no statements")

	b.click(".tabs a", "Ontology")
	b.see("button", "Install")
	b.load("shapes.ttl", shapes, "Install")
	b.see("[role=alert] summary", "sh:minInclusive")
	b.click("label", "Install even if")
	b.click("button[type=submit]", "Install")
	b.see(".notice", "Version 1 is installed")

	b.click(".menu a", "Quality")
	b.see("summary", "c:PumpShape")
	b.click("td a", "id:p1")
	b.see(".notice", "Violation on c:flow")
	b.see("dd", "12345678901234567890123")
	b.click("button", "Edit")
	b.enter("[name=flow]", "-2"+kb.Enter)
	b.see("dialog [role=alert]", "Nothing was changed")
	b.await(problemAt("flow") + ` === 'Must be at least 0'`)
	b.enter("[name=flow]", "1.50"+kb.Enter)
	b.see("del", "-1.50")
	b.see("ins", "1.50")
	b.seeNo(".notice", "Violation")
	b.see("summary", "2 changes") // the fields that were not touched are not written
	b.click(".menu a", "Quality")
	b.see("h2", "The data conforms")

	b.call("engineer", "PUT", "/v1/datasets/plant/ontology", "text/turtle", strings.Replace(shapes, "sh:minInclusive 0", "sh:minInclusive 1", 1))
	b.visit("#/plant/ontology/versions")
	b.see("del", "sh:minInclusive")
	b.see("ins", "sh:minInclusive")

	b.visit("#/commerce/load?as=ontology")
	b.load("shapes.ttl", shapes, "Install")
	b.see("[role=alert]", "policies/read.rego") // The policy stays, and these shapes lack the fields that it names.

	b.visit("#/fresh/load?as=ontology")
	b.load("shapes.ttl", shapes, "Install")
	b.see(".notice", "Version 1 is installed")
}

func runQueries(b *tab) {
	b.enterDemo().click(".menu a", "Query")
	b.enterQuery("SELECT ?o ?t { ?o c:tot")
	b.see(suggestion+"[aria-selected=true]", "c:total")
	b.press(kb.Tab + " ?t FILTER(?t > ) }")
	b.pressWithControl(kb.Enter)
	b.see("[role=alert]", "Line 2, column 42") // under the PREFIX line that completion added
	b.see(".wrong", ")")
	b.press("600")
	b.pressWithControl(kb.Enter)
	b.see("h2", "1 row")
	b.see("td", "680.00")

	b.reload()
	b.see(".cm-line", "FILTER(?t > 600)")
	b.click("button", "Explain")
	b.see(".step", "c:total")
	b.click("button", "Run")
	b.keepDownloads()
	b.see("td", "680.00")
	b.call("engineer", "PATCH", commercePath+"/objects/Order/ord-7310", "application/json", `{"properties": {"total": 690}}`)
	release := b.holdWrites()
	b.click("button", "TSV")
	b.see(".problem", "Downloading TSV")
	b.click(".problem button", "Stop")
	release()
	b.seeNo(".problem", "Downloading")
	equal(b.t, "a stopped download was saved", evaluate[bool](b, "'saved' in window"), false)
	b.click("button", "CSV") // of the commit on the screen
	b.await(`window.saved === 'o,t\r\nhttps://example.org/commerce/id/ord-7310,680.00\r\n'`)
	b.click("td a", "id:ord-7310")
	b.click("a.box", "cus-2210")
	b.see(".crumbs", "Customer")

	run := func(text string) {
		b.visit("#/commerce/query?q=" + url.QueryEscape(text))
		b.click("button", "Run")
	}
	run("SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }")
	b.see("h2", "The first 1,000 rows")
	run(`SELECT ("` + strings.Repeat("word ", 100) + `end" AS ?text) {}`)
	b.seeNo("td", "word end")
	b.click("td button", "more")
	b.see("td", "word end")
	run("DESCRIBE id:fac-icn")
	b.see("td", "c:Facility")
	run("ASK { id:fac-icn a c:Order }")
	b.see(".verdict", "false")

	const insertion = `id:fac-icn rdfs:label "Hub"`
	b.visit("#/commerce/query?q=" + url.QueryEscape("INSERT DATA {"+insertion+"}"))
	b.see("h2", "Ready to run")
	equal(b.t, "a link ran its update", b.holds(insertion), false)
	b.click("button", "Run")
	b.see(".notice", "1 statement added")
}

func proposeAndApprove(b *tab) {
	b.enterDemo().become("lead")
	equal(b.t, "the address holds the link's secret", strings.Contains(evaluate[string](b, "location.href"), "secret"), false)
	b.visit("#/commerce/objects/Order/ord-4821")
	preview := func() {
		b.click("button", "Expedite shipment")
		b.enter("[name=targetService]", "next"+kb.Tab+"The carrier missed the pickup.")
		b.see("button:disabled", "Propose")
		b.click("button", "Preview")
	}
	b.see("button", "Expedite shipment")
	b.call("engineer", "POST", commercePath+"/sparql", wire.UpdateType,
		prefixes+`DELETE { id:shp-9904 c:status ?old } INSERT { id:shp-9904 c:status "in_transit" } WHERE { id:shp-9904 c:status ?old }`)
	preview()
	b.see("dialog .notice", "Status of shp-9904")
	b.click("button", "Load it again")
	b.seeNo("dialog", "")
	b.seeNo("[aria-busy]", "")
	preview()
	b.see("dialog .notice", "would wait for an approver")
	b.see("dialog .figure", "42")
	b.click("button:enabled", "Propose")
	b.see(".decision", "someone else must judge it")
	b.seeNo("button", "Approve and run")

	b.become("approver")
	b.see(".menu .count", "1")
	b.click(".menu a", "Approvals")
	b.see(".tabs [aria-current]", "Waiting")
	b.see(".reasons", "The incremental cost of 42.0 is over lead's approval limit of 25")
	b.see("del", "standard")
	b.enter("[name=comment]", "Agreed with the customer."+kb.Enter)
	equal(b.t, "purchases before approval", len(b.carrier.Ledger()), 0)
	b.click("button", "Approve and run")
	b.see(".card > header .badge", "Succeeded")
	b.see("dd", "Agreed with the customer.")
	equal(b.t, "purchases", len(b.carrier.Ledger()), 1)
	equal(b.t, "the service changed", b.holds(`id:shp-9904 c:service "next_day"`), true)

	b.click("dd a", "req-")
	b.see("tr", "approverApproved")
	b.click("button", "Verify the chain")
	b.see(".notice", "The chain is intact")
}

func operate(b *tab) {
	b.enterDemo().visit("#/commerce/operations/rollout")
	setStage := func(stage string) {
		b.click("[aria-label='Change the stage of expedite_shipment']", "")
		b.enter("[name=stage]", stage)
		b.click("button", "Set the stage")
		b.seeNo("dialog", "")
	}
	setStage("Shadow")
	b.expedite("next_day", "To compare with a person.")
	b.visit("#/commerce/approvals?state=shadow")
	b.click("button", "I would act")
	b.seeNo(".decision", "")
	b.visit("#/commerce/operations/rollout")
	b.see(".gauge", "100% (1 of 1)")
	setStage("As")

	b.carrier.SetFaults(func(carrier.Step) carrier.Fault { return carrier.DropReply })
	b.expedite("two_day", "The carrier will not answer.")
	b.visit("#/commerce/approvals?state=outcome_unknown")
	b.enter("[name=state]", "It"+kb.Tab+`{"confirmation": "by phone"}`)
	b.click("button", "Settle")
	b.see(".card > header .badge", "Succeeded")
	equal(b.t, "the settlement is committed", b.holds(`id:shp-9904 c:service "two_day" . [] c:confirmation "by phone"`), true)

	b.visit("#/commerce/operations/rollout")
	b.click("button", "Suspend")
	b.enter("[name=reason]", "Carrier outage"+kb.Enter)
	b.see(".alarm", "Actions are suspended")
	b.see("dd", "Carrier outage")
	b.click("button", "Resume")
	b.see("dialog button", "Resume")
	b.call("engineer", "PUT", commercePath+"/controls/suspension", "application/json", `{"owner": "security", "reason": "A leaked key"}`)
	b.click("dialog button", "Resume")
	b.see("dialog", "A leaked key")
	b.reload()
	b.see("dd", "security: A leaked key")
	b.click("button", "Resume")
	b.click("dialog button", "Resume")
	b.seeNo(".alarm", "")

	b.click(".tabs a", "Cluster")
	b.see("tr", "Ready")
	b.see("tr", "commerce")
	b.click(".tabs a", "Sources")
	b.see(".card > header", "warehouse")
	b.click(".tabs a", "Enclaves")
	b.see("h2", "No enclaves")
}

func manageTokens(b *tab) {
	b.enterDemo().visit("#/commerce/operations/tokens")
	b.click("button", "Create")
	b.enter("[name=actor]", "nia"+kb.Tab+"approver, operator"+kb.Tab+`{"region": "KR"}`+kb.Enter)
	b.see("dialog pre", "ontic_")
	session := `fetch('v1/session', {headers: {Authorization: 'Bearer ` + evaluate[string](b, "document.querySelector('dialog pre').textContent") + `'}}).then((r) => r.status)`
	equal(b.t, "the status with the new token", evaluate[int](b, session), 200)
	b.click("button", "Done")
	b.see("tr", "niaapproveroperatorregion=KR")
	b.click("[aria-label='Revoke the token of nia']", "")
	b.click("dialog button", "Revoke")
	b.seeNo("tr", "nia")
	equal(b.t, "the status with the revoked token", evaluate[int](b, session), 401)
}

func showDamage(b *tab) {
	const text = "the-value-that-was-written"
	b.call("engineer", "POST", "/v1/datasets/frail/load", "text/turtle", "<urn:s> <urn:p> '"+text+"' .")
	rafttest.Retry(b.t, func() error {
		_, err := rafttest.FlipText(filepath.Join(b.dir, "shards", "*", "*", "graph", "*"), text)
		return err
	})
	// The hashes read every file in use, which a file is only a moment after it is written.
	rafttest.Retry(b.t, func() error {
		report, err := b.catalog.Cluster.Report(b.t.Context(), true)
		if err == nil && report.Replicas["frail"].Failure == "" {
			return errors.New("the damage has not been found")
		}
		return err
	})
	b.enterDemo().visit("#/frail/ontology")
	b.see("main", "fails its checksum")
	b.visit("#/frail/operations/cluster")
	b.see(".badge", "damaged")
}

func hostileLabels(b *tab) {
	const (
		markup = `<img src=x onerror="window.harmed=1"><script>window.harmed=1</script>`
		iri    = "javascript:window.harmed=1//"
	)
	label := "'''" + markup + "'''"
	b.call("engineer", "POST", "/v1/datasets/hostile/load", "text/turtle", prefixes+fmt.Sprintf(
		`<%[1]sa> a <%[1]sType> ; rdfs:label %[2]s ; c:next <%[1]sb> ; c:constructor "x" . <%[1]sb> rdfs:label %[2]s .`, iri, label))
	b.call("engineer", "PUT", "/v1/datasets/hostile/ontology?accept-existing", "text/turtle", prefixes+fmt.Sprintf(
		`<%[1]sType> a rdfs:Class ; rdfs:comment %[2]s . <%[1]sShape> sh:targetClass <%[1]sType> ; sh:property
			[ sh:path c:next ; sh:class <%[1]sType> ; sh:message %[2]s ] , [ sh:path c:constructor ; sh:in (%[2]s "x") ] .`, iri, label))
	b.expedite("next_day", markup)
	shows := func(selector string) {
		b.t.Helper()
		b.see(selector, markup)
		equal(b.t, "harm done", evaluate[string](b, `[
			window.harmed && 'a script ran',
			document.querySelector('body script, img:not([src="console/icon.svg"])') && 'markup was parsed',
			[...document.querySelectorAll('a')].some((a) => !a.getAttribute('href').startsWith('#/')) && 'a link leaves the console',
		].filter(Boolean).join()`), "")
	}

	b.enterDemo().visit("#/hostile/ontology")
	shows("p")
	b.click(".menu a", "Quality")
	shows("td")
	b.click("td a", iri+"a")
	shows("h1")
	b.enter("[name=tag]", markup+kb.Enter)
	shows(".tag")
	b.click(".tag button", "")
	b.seeNo(".tag", "")
	b.enter("[name=note]", markup+kb.Enter)
	shows("p.literal")
	b.click("button", "Edit")
	shows("dialog select")
	b.press(kb.Escape)
	b.click("a.box", iri+"b")
	b.see("h2", "Statements about it")
	shows(".statements li")
	b.click(".menu a", "Objects")
	b.see("h1", "Objects")
	shows("td")
	b.visit("#/hostile/query?q=" + url.QueryEscape("SELECT * { ?s ?p ?o } # "+markup))
	b.click("button", "Run")
	shows("td")
	b.visit("#/commerce/approvals")
	shows("dd")
	b.visit("#/" + url.PathEscape(markup) + "/query")
	shows("h2")

	// Should the console ever try to parse markup, the browser refuses.
	b.chromium().expectBreach.Store(true)
	equal(b.t, "assigning markup", evaluate[string](b, `try { document.body.innerHTML = '<b>'; 'allowed' } catch (e) { e.name }`), "TypeError")
}

func browseBrick(b *tab) {
	brick, err := os.ReadFile(shareddata.Path(b.t, "real/brick/shapes/Brick.ttl"))
	check(b.t, err)
	b.call("engineer", "PUT", "/v1/datasets/soda/ontology?accept-existing", "text/turtle", string(brick))
	b.call("engineer", "POST", "/v1/datasets/soda/load", "text/turtle", "<urn:ahu> a <https://brickschema.org/schema/Brick#AHU> .")
	b.enterDemo().visit("#/soda/ontology")
	b.click("a.box", "Sensor")
	b.see(".box", "more subtypes")
	b.enter(".type-tree input", "zone air temperature sensor"+kb.Enter)
	b.see("a.box[aria-current]", "Zone_Air_Temperature_Sensor")
	b.see("tr", "from Entity")
	b.enter(".type-tree input", "air handling unit"+kb.Enter) // The data uses the equivalent class.
	b.see("a.box[aria-current]", "AHU")
	if elements := evaluate[int](b, "document.querySelectorAll('*').length"); elements > 2000 {
		b.t.Errorf("the page has %d elements", elements)
	}
}

// moduleProperties runs the seeded tests of the modules that compute rather than draw.
func moduleProperties(b *tab) {
	script, err := os.ReadFile("testdata/properties.js")
	check(b.t, err)
	b.open(b.url)
	for _, failure := range evaluate[[]string](b, string(script)) {
		b.t.Error(failure)
	}
}
