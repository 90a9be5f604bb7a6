package console_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startChromium starts the Chromium on the PATH, or skips the test.
func startChromium(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("browser tests do not run in short mode")
	}
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("browser tests need chromium on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1440, 1000), chromedp.DisableGPU,
		chromedp.StartTimeout(2*patience), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("ignore-certificate-errors", true)) // for the TLS proxy of one test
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

// A chromiumTab is a driver that speaks the DevTools protocol.
type chromiumTab struct {
	ctx     context.Context
	browser context.Context
	// expectBreach is set by a test that goes on to break the security policy on purpose.
	expectBreach atomic.Bool
}

// openChromiumTab opens a tab with cookies and storage of its own. An exception or a breach of the content
// security policy there fails the test.
func openChromiumTab(browser context.Context, t *testing.T) *chromiumTab {
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	check(t, chromedp.Do(ctx))
	// Other stories' windows are open too, and each must act as the one in front.
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	check(t, err)
	c := &chromiumTab{ctx: ctx, browser: browser}
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if err != nil {
				return
			}
			refusal := strings.HasPrefix(message.Text, "Failed to load resource") && strings.Contains(message.URL, "/v1/")
			if !refusal && !c.expectBreach.Load() && (message.Type == chromedp.ConsoleException || message.Type == chromedp.ConsoleError) {
				t.Errorf("the browser reports: %s (%s)", message.Text, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-ended
	})
	return c
}

func (c *chromiumTab) do(steps ...chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	return chromedp.Do(ctx, steps...)
}

func (c *chromiumTab) navigate(url string) error  { return c.do(chromedp.Navigate(url)) }
func (c *chromiumTab) refresh() error             { return c.do(chromedp.Reload()) }
func (c *chromiumTab) clickAt(x, y float64) error { return c.do(chromedp.MouseClickXY(x, y)) }

func (c *chromiumTab) run(script string) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[json.RawMessage](script, chromedp.EvalAwaitPromise))
}

// typeKeys sends each key's text with its going down, as a keyboard does. chromedp.KeyEvent sends it
// afterwards, even if the page has handled the key.
func (c *chromiumTab) typeKeys(keys string, withControl bool) error {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		if withControl {
			down.Modifiers = int64(chromedp.ModifierCtrl)
		} else {
			down.Text = events[1].Text
		}
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, *event); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *chromiumTab) setFiles(selector string, paths []string) error {
	return c.do(chromedp.SetUploadFiles(chromedp.CSS(selector), paths))
}
