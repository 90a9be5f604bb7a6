package console_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// patience bounds each wait. It is spent only by a test that fails, or on a very busy machine.
const patience = 30 * time.Second

// A driver works one tab of a browser.
type driver interface {
	navigate(url string) error
	refresh() error
	// run evaluates an expression in the page, and waits for it if it is a promise.
	run(script string) (json.RawMessage, error)
	clickAt(x, y float64) error
	// typeKeys takes the special keys of package kb.
	typeKeys(keys string, withControl bool) error
	setFiles(selector string, paths []string) error
}

// A tab works the console as a person does, with the mouse and the keyboard.
type tab struct {
	*server
	driver
}

// chromium is for the stories that need more than any browser offers.
func (b *tab) chromium() *chromiumTab { return b.driver.(*chromiumTab) }

func (b *tab) open(url string) {
	b.t.Helper()
	check(b.t, b.navigate(url))
}

func (b *tab) reload() {
	b.t.Helper()
	check(b.t, b.refresh())
}

func evaluate[T any](b *tab, script string) (value T) {
	b.t.Helper()
	text, err := b.run(script)
	check(b.t, err)
	check(b.t, json.Unmarshal(text, &value))
	return value
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// find is a script for the first element that matches a selector and holds a text. It looks into the query editor too.
func find(selector, text string) string {
	return fmt.Sprintf(`[document, document.querySelector('.editor')?.shadowRoot].flatMap((root) => [...root?.querySelectorAll(%s) ?? []])
		.find((e) => e.checkVisibility() && e.textContent.includes(%s))`, quote(selector), quote(text))
}

// suggestion selects the query editor's suggestions, once they are for the latest key.
const suggestion = ".cm-tooltip:not(.cm-tooltip-autocomplete-disabled) [role=option]"

// queryText is a script for the text in the query editor.
const queryText = `[...document.querySelector('.editor')?.shadowRoot.querySelectorAll('.cm-line') ?? []].map((line) => line.textContent).join('\n')`

// await waits until nothing is loading and a script is truthy.
func (b *tab) await(script string) {
	b.t.Helper()
	b.awaitEvenIfBusy(`!document.querySelector('[aria-busy]') && (` + script + `)`)
}

// awaitEvenIfBusy waits until a script is truthy. One that fails, as while the page is being left, is tried again.
func (b *tab) awaitEvenIfBusy(script string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; {
		holds, err := b.run(`Boolean(` + script + `)`)
		if string(holds) == "true" {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("waited in vain for %s (error: %v) on\n%s", script, err, evaluate[string](b, "document.body.innerText"))
		}
		time.Sleep(15 * time.Millisecond)
	}
}

func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.await(find(selector, text))
}

func (b *tab) seeNo(selector, text string) {
	b.t.Helper()
	b.await("!" + find(selector, text))
}

func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.see(selector, text)
	centre := evaluate[[2]float64](b, `(async () => {
		await new Promise(requestAnimationFrame);
		const element = `+find(selector, text)+`;
		element.scrollIntoView({block: 'center'});
		const {x, y, width, height} = element.getClientRects()[0];
		return [x + width / 2, y + height / 2];
	})()`)
	check(b.t, b.clickAt(centre[0], centre[1]))
}

// enter types over what a control holds. In a select, the text picks an option.
func (b *tab) enter(selector, text string) {
	b.t.Helper()
	b.see(selector, "")
	evaluate[bool](b, `((control) => (control.focus(), control.select?.(), true))(`+find(selector, "")+`)`)
	b.press(text)
}

// set gives a value to a control whose keys depend on the browser and its locale, such as a date's.
func (b *tab) set(selector, value string) {
	b.t.Helper()
	b.see(selector, "")
	evaluate[bool](b, `((control) => (control.value = `+quote(value)+`, ['input', 'change'].every((type) => control.dispatchEvent(new Event(type, {bubbles: true})))))(`+find(selector, "")+`)`)
}

// enterQuery types over what the query editor holds.
func (b *tab) enterQuery(text string) {
	b.t.Helper()
	b.click(".cm-line", "")
	b.pressWithControl("a")
	b.press(text)
}

func (b *tab) press(keys string) {
	b.t.Helper()
	check(b.t, b.typeKeys(keys, false))
}

func (b *tab) pressWithControl(keys string) {
	b.t.Helper()
	check(b.t, b.typeKeys(keys, true))
}

// visit follows an address within the console, and waits until the console has taken it up.
func (b *tab) visit(fragment string) {
	b.t.Helper()
	evaluate[bool](b, `new Promise((done) => {
		history.replaceState(null, '', '#elsewhere');
		addEventListener('hashchange', () => done(true), {once: true});
		location.hash = `+quote(fragment)+`;
	})`)
}

// enterDemo follows the demo's link, which signs in as the engineer.
func (b *tab) enterDemo() *tab {
	b.t.Helper()
	b.open(b.url + "/#demo=" + secretOf("engineer"))
	b.see("h1", "Ontology")
	return b
}

func (b *tab) become(actor string) {
	b.t.Helper()
	b.click(".demo button[value='"+actor+"']", "")
	b.see(".identity strong", actor)
}

// load sends a file from the Load screen that is showing.
func (b *tab) load(name, content, button string) {
	b.t.Helper()
	b.choose(b.file(name, content))
	b.see(".files", name)
	b.click("button[type=submit]", button)
}

func (b *tab) file(name, content string) (path string) {
	path = filepath.Join(b.t.TempDir(), name)
	check(b.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// choose adds files to the picker that is showing, and waits until it lists them.
func (b *tab) choose(paths ...string) {
	b.t.Helper()
	b.see(".drop-zone", "")
	evaluate[bool](b, `document.querySelector('.files').append(Object.assign(document.createElement('li'), {id: 'undrawn'})), true`)
	check(b.t, b.setFiles("input[type=file]", paths))
	b.await(`!document.getElementById('undrawn')`)
}

// holdWrites keeps the page's requests other than GET from being sent, until the function that it returns is called.
func (b *tab) holdWrites() (release func()) {
	evaluate[bool](b, `(() => {
		const [{promise, resolve}, {fetch}, {send}] = [Promise.withResolvers(), window, XMLHttpRequest.prototype];
		window.fetch = async (url, options) => ((options.method ?? 'GET') === 'GET' || (window.held = true, await promise), fetch(url, options));
		XMLHttpRequest.prototype.send = function (body) { window.held = true; promise.then(() => send.call(this, body)); };
		window.release = () => { window.held = false; window.fetch = fetch; XMLHttpRequest.prototype.send = send; resolve(); };
		return true;
	})()`)
	return func() { evaluate[bool](b, `window.release(), true`) }
}

// awaitHeld waits until a request is held.
func (b *tab) awaitHeld() {
	b.t.Helper()
	b.awaitEvenIfBusy("window.held")
}

// stopPolling makes the page take itself for hidden, so that it shows what a slower poll would.
func (b *tab) stopPolling() {
	evaluate[bool](b, `Object.defineProperty(document, 'hidden', {value: true}), true`)
}

// keepDownloads puts the text of each download into window.saved, in place of a file.
func (b *tab) keepDownloads() {
	evaluate[bool](b, `URL.createObjectURL = (blob) => (blob.text().then((text) => { window.saved = text; }), '#'), HTMLAnchorElement.prototype.click = () => {}, true`)
}
