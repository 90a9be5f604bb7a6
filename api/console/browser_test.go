package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// patience bounds each wait. It is spent only by a test that fails, or on a very busy machine.
const patience = 30 * time.Second

// startBrowser starts the Chromium on the PATH, or skips the test.
func startBrowser(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("browser tests do not run in short mode")
	}
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("browser tests need chromium on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1440, 1000), chromedp.DisableGPU,
		chromedp.StartTimeout(2*patience), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium's sandbox refuses root
	}
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	browser, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	check(t, chromedp.Do(browser))
	return browser
}

// A tab works the console as a person does, with the mouse and the keyboard.
type tab struct {
	*server
	ctx context.Context
	// expectBreach is set by a test that goes on to break the security policy on purpose.
	expectBreach atomic.Bool
}

// openTab starts a server and opens a tab for it. An exception or a breach of the content security
// policy fails the test.
func openTab(browser context.Context, t *testing.T) *tab {
	s := startServer(t)
	ctx, cancel := chromedp.NewContext(browser)
	check(t, chromedp.Do(ctx))
	b := &tab{server: s, ctx: ctx}
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if err != nil {
				return
			}
			refusal := strings.HasPrefix(message.Text, "Failed to load resource") && strings.Contains(message.URL, "/v1/")
			if !refusal && !b.expectBreach.Load() && (message.Type == chromedp.ConsoleException || message.Type == chromedp.ConsoleError) {
				t.Errorf("the browser reports: %s (%s)", message.Text, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-ended
	})
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// find is a script for the first element that matches a selector and holds a text.
func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && e.textContent.includes(%s))`, quote(selector), quote(text))
}

// await waits until nothing is loading and a script is truthy.
func (b *tab) await(script string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !evaluate[bool](b, `!document.querySelector('[aria-busy]') && Boolean(`+script+`)`); {
		if time.Now().After(deadline) {
			b.t.Fatalf("waited in vain for %s on\n%s", script, evaluate[string](b, "document.body.innerText"))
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
	b.do(chromedp.MouseClickXY(centre[0], centre[1]))
}

// enter types over what a control holds. In a select, the text picks an option.
func (b *tab) enter(selector, text string) {
	b.t.Helper()
	b.see(selector, "")
	evaluate[bool](b, `((control) => (control.focus(), control.select?.(), true))(`+find(selector, "")+`)`)
	b.press(text)
}

func (b *tab) press(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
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
	b.do(chromedp.Navigate(b.url + "/#demo=" + secretOf("engineer")))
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
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), paths))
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

// awaitHeld waits until a request is held. The page is then busy, so await would not do.
func (b *tab) awaitHeld() {
	evaluate[bool](b, `(async () => { while (!window.held) await new Promise(requestAnimationFrame); return true; })()`)
}

// stopPolling makes the page take itself for hidden, so that it shows what a slower poll would.
func (b *tab) stopPolling() {
	evaluate[bool](b, `Object.defineProperty(document, 'hidden', {value: true}), true`)
}
