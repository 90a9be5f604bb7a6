package console_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/onticdb/ontic/internal/rafttest"
)

// firefoxPreferences have it choose a free port, and keep it from reaching anything by name.
const firefoxPreferences = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// A firefox is a driver that speaks Marionette, Firefox's own form of WebDriver: JSON arrays, each after its length.
type firefox struct {
	conn   net.Conn
	reader *bufio.Reader
	sent   int
}

type members = map[string]any

// startFirefox starts the Firefox on the PATH, or skips the test.
func startFirefox(t *testing.T) *firefox {
	if testing.Short() {
		t.Skip("browser tests do not run in short mode")
	}
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		if path, err = exec.LookPath("firefox"); err != nil {
			t.Skip("this test needs firefox-esr or firefox on the PATH")
		}
	}
	profile := t.TempDir()
	check(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600))
	command := exec.Command(path, "--headless", "--marionette", "--no-remote", "--profile", profile)
	command.Env = append(os.Environ(), "HOME="+profile, "MOZ_HEADLESS_WIDTH=1440", "MOZ_HEADLESS_HEIGHT=1000")
	// Its other processes inherit this output, so Wait also waits for them to leave the profile alone.
	command.Stderr, command.WaitDelay = io.Discard, patience
	check(t, command.Start())
	t.Cleanup(func() {
		check(t, command.Process.Kill())
		_ = command.Wait() // It reports the signal.
	})
	f := new(firefox)
	rafttest.Retry(t, func() error {
		port, err := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if err == nil {
			f.conn, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return err
	})
	t.Cleanup(func() { check(t, f.conn.Close()) })
	f.reader = bufio.NewReader(f.conn)
	_, err = f.receive() // its greeting
	check(t, err)
	check(t, f.do("NewSession", members{}))
	check(t, f.do("SetWindowRect", members{"width": 1440, "height": 1000}))
	return f
}

func (f *firefox) receive() ([]byte, error) {
	if err := f.conn.SetDeadline(time.Now().Add(2 * patience)); err != nil {
		return nil, err
	}
	var length int
	if _, err := fmt.Fscanf(f.reader, "%d:", &length); err != nil {
		return nil, err
	}
	message := make([]byte, length)
	_, err := io.ReadFull(f.reader, message)
	return message, err
}

// ask returns the value that a command gives.
func (f *firefox) ask(command string, parameters members) (json.RawMessage, error) {
	f.sent++
	message, err := json.Marshal([]any{0, f.sent, "WebDriver:" + command, parameters})
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(f.conn, "%d:%s", len(message), message); err != nil {
		return nil, err
	}
	if message, err = f.receive(); err != nil {
		return nil, err
	}
	var failure *struct{ Message string }
	var result struct{ Value json.RawMessage }
	if err := json.Unmarshal(message, &[]any{new(int), new(int), &failure, &result}); err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, fmt.Errorf("%s: %s", command, failure.Message)
	}
	return result.Value, nil
}

func (f *firefox) do(command string, parameters members) error {
	_, err := f.ask(command, parameters)
	return err
}

func (f *firefox) navigate(url string) error { return f.do("Navigate", members{"url": url}) }
func (f *firefox) refresh() error            { return f.do("Refresh", members{}) }

func (f *firefox) run(script string) (json.RawMessage, error) {
	return f.ask("ExecuteScript", members{"script": "return (" + script + ")", "args": []string{}})
}

func (f *firefox) perform(device string, actions ...members) error {
	return f.do("PerformActions", members{"actions": []members{{"type": device, "id": device, "actions": actions}}})
}

func (f *firefox) clickAt(x, y float64) error {
	return f.perform("pointer", members{"type": "pointerMove", "x": int(x), "y": int(y), "duration": 0},
		members{"type": "pointerDown", "button": 0}, members{"type": "pointerUp", "button": 0})
}

func (f *firefox) typeKeys(keys string, withControl bool) error {
	const control = "\ue009"
	special := strings.NewReplacer(kb.Backspace, "\ue003", kb.Tab, "\ue004", kb.Enter, "\ue006", kb.Escape, "\ue00c", kb.ArrowDown, "\ue015")
	var actions []members
	for _, key := range special.Replace(keys) {
		actions = append(actions, members{"type": "keyDown", "value": string(key)}, members{"type": "keyUp", "value": string(key)})
	}
	if withControl {
		actions = append(append([]members{{"type": "keyDown", "value": control}}, actions...), members{"type": "keyUp", "value": control})
	}
	return f.perform("key", actions...)
}

func (f *firefox) setFiles(selector string, paths []string) error {
	found, err := f.ask("FindElement", members{"using": "css selector", "value": selector})
	if err != nil {
		return err
	}
	var element struct {
		ID string `json:"element-6066-11e4-a52e-4f735466cecf"`
	}
	if err := json.Unmarshal(found, &element); err != nil {
		return err
	}
	return f.do("ElementSendKeys", members{"id": element.ID, "text": strings.Join(paths, "\n")})
}
