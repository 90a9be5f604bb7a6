package console_test

import (
	"net/url"
	"os"

	"github.com/chromedp/chromedp"
)

// legibility measures every screen in both themes, and at the width of a phone.
func legibility(b *tab) {
	script, err := os.ReadFile("testdata/legibility.js")
	check(b.t, err)
	measure := func(screen string) {
		b.t.Helper()
		for _, width := range []int64{375, 1440} {
			check(b.t, b.chromium().do(chromedp.EmulateViewport(width, 900)))
			for _, failure := range evaluate[[]string](b, string(script)) {
				b.t.Errorf("%s, %d wide: %s", screen, width, failure)
			}
		}
	}
	b.open(b.url)
	b.see("h1", "Sign in")
	measure("signing in")
	b.expedite("next_day", "The carrier missed the pickup.")
	b.call("engineer", "PATCH", commercePath+"/objects/Shipment/shp-9904", "application/json", `{"properties": {"status": "delayed", "delayReason": null}}`)
	b.enterDemo()
	for _, screen := range []struct{ address, selector, text, button string }{
		{"ontology", "h2", "Action", ""},
		{"ontology/versions", "td", "Installed", ""},
		{"objects/Order?filter=" + url.QueryEscape(`{"region": "KR"}`), "td", "ord-4821", "Add a filter"},
		{"objects/Shipment/shp-9904", ".notice", "Warning", "Edit"},
		{"objects/Order/ord-4821", "del, ins, summary", "", "Expedite shipment"},
		{"query?q=" + url.QueryEscape(`SELECT * { ?s ?p ?o FILTER(STR(?s) != "x") } LIMIT 5 # Some`), ".cm-line", "", "Run"},
		{"load", "h1", "Load", ""},
		{"quality", "td", "delayReason", ""},
		{"history", "summary", "Commit", ""},
		{"approvals", ".decision", "", ""},
		{"operations/audit", "td", "lead", ""},
		{"operations/rollout", "td", "The dataset", "Suspend"},
		{"operations/cluster", "td", "Ready", ""},
		{"operations/sources", "h2", "warehouse", ""},
		{"operations/tokens", "td", "lead", ""},
	} {
		b.visit("#/commerce/" + screen.address)
		b.see(screen.selector, screen.text)
		if screen.button != "" {
			b.click("button", screen.button)
			b.see("dialog, .results", "")
		}
		measure(screen.address)
	}
}
