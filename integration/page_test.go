package integration

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"topicsync/integration/internal/scenario"
)

var screenshots = flag.String("screenshots", "", "folder in which TestPageInABrowser leaves screenshots")

func TestPageInABrowser(t *testing.T) {
	s := scenario.New(t)
	orders, payments, refunds := s.Topic("orders"), s.Topic("payments"), s.Topic("refunds")
	s.Repo.Commit(scenario.File{Path: "README.md", Content: "Topics\n"})
	run := s.Run()
	b := newBrowser(t, s)
	show := func(state string, wanted ...string) {
		t.Helper()
		run.Await("the page to be "+state, func() bool {
			_, body := get(t, run, "/", nil)
			return containsAll(body, wanted)
		})
		b.open("http://" + run.Address + "/")
		if text := b.eval("document.body.innerText"); !containsAll(text, wanted) {
			t.Fatalf("when %s, the page should show %q:\n%s", state, wanted, text)
		}
		b.expectBothSchemes(state)
	}
	show("empty", "Nothing is defined yet")

	commit := s.Repo.Commit(orders.Definition(weekly), payments.Definition(weekly), refunds.Definition(weekly))
	awaitRecorded(t, s, run, refunds, days7)
	show("healthy", "Everything is in sync", "3 in-sync", commit[:8], "retention.ms 7d")

	payments.Set("retention.ms", days30)
	awaitOpen(t, s, run, 1)
	show("drifted", "changed outside Git", "Pull request #1", "7d → 30d")
	if got := b.eval(`[...document.querySelectorAll(".diff td")].map(td => td.firstChild.textContent.trim())`); got != "retention.ms,7d,30d" {
		t.Errorf("the field, Git and live are %q", got)
	}

	b.tabTo(`#attention a[href$="/pulls/1"]`)
	b.tabTo("input[type=search]")
	b.call("Input.insertText", params{"text": "REFUNDS topic"}, nil)
	b.load(func() { b.press("Enter", 13, "\r") })
	if got := b.eval(`[...document.querySelectorAll("#resources tbody tr")].map(tr => tr.cells[0].firstChild.textContent)`); got != refunds.Name {
		t.Errorf("the search found %q", got)
	}

	const markup = "<img src=x>.yaml"
	s.Repo.Commit(orders.Definition(strings.Replace(weekly, "partitions: 2", "partitions: 1", 1)),
		scenario.File{Path: filepath.Join(filepath.Dir(orders.Definition("").Path), markup), Content: "kind: ["})
	show("failing", "Something is failing", "1 blocked")
	if b.eval("document.images.length") != "0" || !strings.Contains(b.eval("document.body.innerText"), markup) {
		t.Error("a file's name did not stay text")
	}
	if len(b.complaints) > 0 {
		t.Errorf("the browser complained: %s", b.complaints)
	}

	s.Configure("http.token", "open-sesame")
	run.Hangup()
	run.Await("the token to be required", func() bool { status, _ := get(t, run, "/", nil); return status == 401 })
	b.open("http://anyone:open-sesame@" + run.Address + "/")
	if got := b.eval("document.title"); !strings.Contains(got, "topicsync") {
		t.Errorf("with the token as password, the title is %q", got)
	}
	run.Stop()
}

func containsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// expectBothSchemes looks at the page in light and dark, and at a phone's width.
func (b *browser) expectBothSchemes(state string) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": 380, "height": 800, "deviceScaleFactor": 1, "mobile": false}, nil)
	if b.eval("document.documentElement.scrollWidth <= innerWidth") != "true" {
		b.t.Errorf("when %s, the page is wider than a phone", state)
	}
	b.call("Emulation.setDeviceMetricsOverride", params{"width": 1200, "height": 1000, "deviceScaleFactor": 1, "mobile": false}, nil)
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
		backgrounds[b.eval("getComputedStyle(document.body).backgroundColor")] = true
		if *screenshots != "" {
			var shot struct{ Data []byte }
			b.call("Page.captureScreenshot", params{}, &shot)
			b.s.Must(os.WriteFile(filepath.Join(*screenshots, state+"-"+scheme+".png"), shot.Data, 0o644))
		}
	}
	if len(backgrounds) != 2 {
		b.t.Errorf("light and dark have the same background: %v", backgrounds)
	}
}
