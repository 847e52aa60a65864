package integration

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

// browser is one tab of headless Chromium, driven by the DevTools protocol over pipes.
type browser struct {
	t        *testing.T
	s        *scenario.Scenario
	requests *os.File
	replies  *bufio.Reader
	session  string
	id       int
	// complaints is what the browser has logged, such as breaches of the page's policy.
	complaints []string
}

type params = map[string]any

func newBrowser(t *testing.T, s *scenario.Scenario) *browser {
	program, err := exec.LookPath(cmp.Or(os.Getenv("TOPICSYNC_TEST_BROWSER"), "chromium"))
	if err != nil {
		t.Fatalf("%v. Install Chromium (apt install chromium), or name it or Chrome in TOPICSYNC_TEST_BROWSER", err)
	}
	profile, err := os.MkdirTemp("", "topicsync-browser-")
	s.Must(err)
	cmd := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root without
	}
	itsRequests, requests, err := os.Pipe()
	s.Must(err)
	replies, itsReplies, err := os.Pipe()
	s.Must(err)
	defer itsRequests.Close()
	defer itsReplies.Close()
	s.Must(replies.SetDeadline(time.Now().Add(10 * time.Minute)))
	cmd.ExtraFiles = []*os.File{itsRequests, itsReplies}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.Must(cmd.Start()) // should the test die, the pipes close and it exits
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		requests.Close()
		replies.Close()
		os.RemoveAll(profile)
	})

	b := &browser{t: t, s: s, requests: requests, replies: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Log.enable", params{}, nil)
	return b
}

func (b *browser) call(method string, arguments params, result any) {
	b.t.Helper()
	b.id++
	request := params{"id": b.id, "method": method, "params": arguments}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	b.s.Must(err)
	_, err = b.requests.Write(append(data, 0))
	b.s.Must(err)
	for {
		data, err := b.replies.ReadBytes(0)
		b.s.Must(err)
		var reply struct {
			ID                    int
			Method                string
			Params, Result, Error json.RawMessage
		}
		b.s.Must(json.Unmarshal(data[:len(data)-1], &reply))
		switch {
		case reply.Method == "Log.entryAdded":
			b.complaints = append(b.complaints, string(reply.Params))
		case reply.ID != b.id:
		case reply.Error != nil && method != "Runtime.evaluate": // that fails while a page is replaced
			b.t.Fatalf("%s: %s", method, reply.Error)
		case result != nil && reply.Result != nil:
			b.s.Must(json.Unmarshal(reply.Result, result))
			return
		default:
			return
		}
	}
}

// eval returns an expression's value as a string, or "" if it has none just now.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	var reply struct{ Result struct{ Value string } }
	b.call("Runtime.evaluate", params{"expression": "String(" + expression + ")"}, &reply)
	return reply.Result.Value
}

// load waits for the page that act brings.
func (b *browser) load(act func()) {
	b.t.Helper()
	b.eval("window.replaced = true")
	act()
	b.s.Await("the page to load", func() bool { return b.eval(`!window.replaced && document.readyState == "complete"`) == "true" })
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.load(func() { b.call("Page.navigate", params{"url": url}, nil) })
}

func (b *browser) press(key string, code int, text string) {
	b.t.Helper()
	b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text}, nil)
	b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code}, nil)
}

// tabTo presses Tab until the focus is on an element that matches, and visibly so.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for range 30 {
		b.press("Tab", 9, "")
		if b.eval("document.activeElement.matches(`"+selector+"`) && getComputedStyle(document.activeElement).outlineStyle") == "solid" {
			return
		}
	}
	b.t.Fatalf("Tab never put a visible focus on %s", selector)
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.load(func() { b.eval("document.querySelector(`" + selector + "`).click()") })
}

func (b *browser) expectText(wanted ...string) {
	b.t.Helper()
	if text := b.eval("document.body.innerText"); !containsAll(text, wanted) {
		b.t.Fatalf("the page should show %q:\n%s", wanted, text)
	}
}

// expectReadable looks at the page on two phones and a desk, in light and dark.
func (b *browser) expectReadable(state string) {
	b.t.Helper()
	const overflowing = `[...document.querySelectorAll("html, main *:not(pre, input, svg *, thead, thead *)")].filter(e => e.getBoundingClientRect().right > innerWidth || e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1).map(e => e.tagName)`
	for _, width := range []int{320, 390, 1200} {
		b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
		if found := b.eval(overflowing); found != "" {
			b.t.Errorf("when %s, at %d pixels, these overflow: %s", state, width, found)
		}
		backgrounds := map[string]bool{}
		for _, scheme := range []string{"light", "dark"} {
			b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
			backgrounds[b.eval("getComputedStyle(document.body).backgroundColor")] = true
			if *screenshots != "" {
				var shot struct{ Data []byte }
				b.call("Page.captureScreenshot", params{"captureBeyondViewport": true}, &shot)
				b.s.Must(os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", state, width, scheme)), shot.Data, 0o644))
			}
		}
		if len(backgrounds) != 2 {
			b.t.Errorf("light and dark have the same background: %v", backgrounds)
		}
	}
}
