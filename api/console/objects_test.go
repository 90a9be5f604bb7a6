package console_test

// These stories find, create and mend objects.

import (
	"net/url"
	"strconv"

	"github.com/chromedp/chromedp/kb"
)

// problemAt is a script for the refusal that is shown at the input with a name.
func problemAt(name string) string {
	return `(document.getElementById(document.querySelector('[name=` + name + `][aria-invalid]')?.getAttribute('aria-describedby'))?.textContent ?? '')`
}

// An order needs a line, and a line needs its order.
func createTogether(b *tab) {
	const line = ".draft + .draft "
	fillLine := func(in, id, quantity string) {
		b.enter(in+"[name=object-id]", id)
		b.set(in+"[name=region]", "KR")
		b.enter(in+"[name=sku]", "LMP-001")
		b.enter(in+"[name=name]", "Lamp")
		b.enter(in+"[name=unitPrice]", "12.50")
		b.enter(in+"[name=quantity]", quantity)
	}
	b.enterDemo().visit("#/commerce/objects/Order")
	b.click("button", "New Order")
	for name, value := range map[string]string{"region": "KR", "status": "open", "placedOn": "2026-03-02", "promisedBy": "2026-03-09", "total": "25.00"} {
		b.set("[name="+name+"]", value)
	}
	b.click("[aria-label='Choose customer']", "")
	b.click(".choices button", "cus-1042")
	b.click("[aria-label='Choose line']", "")
	b.click("dialog + dialog button", "New OrderLine")
	fillLine(line, "lin-new", "0")
	b.enter("[name=object-id]", "ord-new"+kb.Enter)
	b.await(problemAt("priority") + ` === 'A value is required'`)
	b.await(problemAt("quantity") + ` === 'Must be at least 1'`)
	b.enter("[name=priority]", "2")
	b.enter("[name=quantity]", "2"+kb.Enter)
	b.see("h1", "ord-new")
	equal(b.t, "both exist", b.holds(`id:ord-new c:line id:lin-new ; c:customer id:cus-1042 ; c:placedOn "2026-03-02"^^xsd:date . id:lin-new c:unitPrice 12.50`), true)
	b.see("summary", "engineer")
	equal(b.t, "commits", evaluate[int](b, `document.querySelectorAll('.groups summary').length`), 1)

	// From the other end, the order keeps the line that it has.
	b.visit("#/commerce/objects/OrderLine")
	b.click("button", "New OrderLine")
	fillLine("", "lin-next", "1")
	b.enter("[name=lineOf]", "ord-new"+kb.Enter)
	b.see("h1", "Lamp")
	equal(b.t, "the order's lines", b.count("commerce", "id:ord-new c:line ?line"), 2)
}

func filterByClicking(b *tab) {
	gold := b.count("commerce", `?o a c:Order ; c:customer/c:tier "gold"`)
	large := b.count("commerce", `?o a c:Order ; c:customer/c:tier "gold" ; c:total ?total FILTER(?total > 600)`)
	equal(b.t, "the example narrows at each step", 0 < large && large < gold, true)
	rows := func(count int) {
		b.t.Helper()
		b.await(`document.querySelectorAll('tbody tr').length === ` + strconv.Itoa(count))
		b.see("p", strconv.Itoa(count)+" object")
	}
	b.enterDemo().visit("#/commerce/objects/Order")
	b.click("button", "Add a filter")
	b.set("[name=field-0]", "customer")
	b.set("[name=field-1]", "tier")
	b.click(".choices button", "gold"+strconv.Itoa(gold))
	rows(gold)
	b.click("button", "Add a filter")
	b.set("[name=field-0]", "total")
	b.set("[name=operator]", "gt")
	b.enter("[name=operand]", "600"+kb.Enter)
	rows(large)

	b.click("button", "Columns")
	b.click("dialog label", "region")
	b.click("dialog label", "upgradeAttempts")
	b.click("dialog button", "Show these")
	b.see("th", "upgradeAttempts")
	b.reload()
	b.see(".tag", "customer › tier is gold")
	b.see("th", "upgradeAttempts")
	b.seeNo("th", "region")
	b.click("[aria-label='Remove condition 2']", "")
	rows(gold)
}

func keptPlace(b *tab) {
	b.plant(70)
	b.enterDemo().visit("#/plant/objects/Valve?filter=" + url.QueryEscape(`{"label": {"exists": false}}`))
	b.click("button", "Show more")
	b.click("td a", "v066")
	b.click(".crumbs a", "Valve")
	b.await(`document.activeElement.textContent === 'v066' && scrollY > 0`)
	b.click(".menu a", "Quality")
	b.see("h1", "Quality")
	b.click(".menu a", "Objects")
	b.see(".tag", "label has no value")
	b.see("p", "70 objects")

	b.call("engineer", "POST", plantPath+"/load", "text/turtle", prefixes+"id:v999 a c:Valve .")
	b.click("button", "The data has changed")
	b.see("p", "71 objects")
}

func typedControls(b *tab) {
	b.call("engineer", "POST", plantPath+"/load", "text/turtle", prefixes+`id:p1 a c:Pump ; c:seen "2026-03-02T10:00:00+09:00"^^xsd:dateTime ; c:title "Pumpe"@de .`)
	b.call("engineer", "PUT", plantPath+"/ontology", "text/turtle", prefixes+`c:PumpShape sh:targetClass c:Pump ; sh:property
		[ sh:path c:seen ; sh:datatype xsd:dateTime ] , [ sh:path c:starts ; sh:datatype xsd:time ] , [ sh:path c:stages ; sh:datatype xsd:integer ] ,
		[ sh:path c:title ; sh:datatype <http://www.w3.org/1999/02/22-rdf-syntax-ns#langString> ] .`)
	b.enterDemo().visit("#/plant/objects/Pump/" + url.PathEscape(pump))
	b.click("button", "Edit")
	b.set("[name=seen][type=datetime-local]", "2026-04-05T11:30")
	b.set("[name=starts][type=time]", "06:15")
	b.enter("[aria-label='Language of title']", "de-CH")
	b.enter("[name=stages][type=number]", "2.5"+kb.Enter)
	b.await(problemAt("stages"))
	b.enter("[name=stages]", "3"+kb.Enter)
	b.see(".toast", "Saved")
	equal(b.t, "the values", b.count("plant", `id:p1 c:seen "2026-04-05T11:30:00+09:00"^^xsd:dateTime ; c:starts "06:15:00"^^xsd:time ; c:title "Pumpe"@de-CH ; c:stages 3`), 1)
}

func mendResults(b *tab) {
	b.call("engineer", "POST", plantPath+"/load", "text/turtle", prefixes+`id:p1 a c:Pump ; c:stray "left over" ; c:site [ c:postcode "x" ] .`)
	b.call("engineer", "PUT", plantPath+"/ontology?accept-existing", "text/turtle", prefixes+`
		c:PumpShape sh:targetClass c:Pump ; sh:property [ sh:path c:flow ; sh:minCount 1 ; sh:datatype xsd:integer ] , [ sh:path c:site ; sh:node c:SiteShape ] ;
			sh:closed true ; sh:ignoredProperties ( <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> ) .
		c:SiteShape sh:property [ sh:path c:postcode ; sh:minLength 4 ] .`)
	b.enterDemo().visit("#/plant/objects/Pump/" + url.PathEscape(pump))
	b.see(".statements li", "c:stray left over")

	b.click(".menu a", "Quality")
	b.click("details:has(> summary code:not(:empty)) tr:has(.literal) td:nth-child(3):not(:has(.causes)) button", "Mend")
	b.click("dialog label", "left over")
	b.click("dialog button", "Save")
	b.seeNo("td", "left over")

	b.click("tr:not(:has(.causes)) button", "Mend")
	b.await(problemAt("flow") + ` === 'A value is required'`)
	b.press("4" + kb.Enter)
	b.seeNo("summary", "c:flow")

	// The cause is in a blank node, which no query could name.
	b.see(".causes", "c:postcode x must have at least 4 characters")
	b.click(".causes button", "Mend")
	b.click("dialog label", "c:postcode")
	b.enter("[name=value]", "04524"+kb.Enter)
	b.see("h2", "The data conforms")
	equal(b.t, "postcodes", b.count("plant", `id:p1 c:flow 4 ; c:site/c:postcode ?code`), 1)
}
