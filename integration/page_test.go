package integration

import (
	"flag"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

var screenshots = flag.String("screenshots", "", "folder in which the tests of the page leave screenshots")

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
		b.expectText(wanted...)
		b.expectReadable(state)
	}
	show("empty", "Nothing is defined yet")

	commit := s.Repo.Commit(orders.Definition(weekly), payments.Definition(weekly), refunds.Definition(weekly))
	awaitRecorded(t, s, run, refunds, days7)
	show("healthy", "Everything is in sync", "3 in-sync", commit[:8], "retention.ms 7d")

	payments.Set("retention.ms", days30)
	awaitOpen(t, s, run, 1)
	show("drifted", "changed outside Git", "Pull request #1", "7d → 30d")
	if got := b.eval(`[...document.querySelectorAll(".diff td > div")].map(cell => cell.firstChild.textContent.trim())`); got != "retention.ms,7d,30d" {
		t.Errorf("the field, Git and live are %q", got)
	}

	b.tabTo("input[type=search]")
	b.tabTo(`#attention a[href$="/pulls/1"]`)
	b.open("http://" + run.Address + "/")
	b.tabTo("input[type=search]")
	b.call("Input.insertText", params{"text": "REFUNDS topic"}, nil)
	b.load(func() { b.press("Enter", 13, "\r") })
	if got := b.eval(`[...document.querySelectorAll("#resources li a, #timeline li > div a")].map(a => a.textContent)`); got != refunds.Name+","+refunds.Name {
		t.Errorf("in the list and the timeline, the search found %q", got)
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

func TestAResourcesPageAnswersWhoeverIsOnCall(t *testing.T) {
	s := scenario.New(t, scenario.OnSecured)
	settled, refunds, billing := s.Topic("payments-settled-and-reconciled-card-transactions"), s.Topic("payments-refunds"), s.User("billing")
	s.Repo.Commit(teamsOf(s, map[string]string{"payments": "reviewers: [reviewer]\n"}))
	file := inFolder("payments", settled.Definition(weekly+"readers: ['"+billing.Name+"']\n"))
	commit := s.Repo.Commit(file, inFolder("payments", refunds.Definition(weekly)), s.Topic("audit").Definition(weekly))
	s.Sync()
	settled.Backdate(40, 100, 24*time.Hour)
	settled.Set("retention.ms", days30)
	refunds.Set("retention.ms", "3600000")
	succeed(t, s, "pause", settled.Name, "--reason", "INC-7")

	var sent atomic.Int32
	s.Relay().Stall(func(m scenario.Message) bool { sent.Add(1); return false })
	run := s.RunOn("@every 1h")
	run.Await("the first pass", func() bool { status, _ := get(t, run, "/readyz", nil); return status == 200 })
	b := newBrowser(t, s)
	b.open("http://" + run.Address + "/")
	before := sent.Load()
	b.expectText("the hand change can discard data", "undoing the hand change can discard data", "INC-7")
	if first := b.eval(`document.querySelector("#attention article a").textContent`); first != refunds.Name {
		t.Errorf("the purge should come first, not %s", first)
	}
	b.expectReadable("incident")
	b.click(`#by-team a`)
	b.expectText("1–2 of 2")

	b.click(`#resources a[href$="` + settled.Name + `"]`)
	b.expectText("payments", "INC-7", billing.Name, "Pull request #", commit[:8], "by reviewer", "These figures were read")
	if got := b.eval(`[...document.querySelectorAll("#settings tr")].map(tr => [...tr.cells].map(td => td.textContent)).join(";")`); !strings.Contains(got, ";retention.ms,7d,30d,7d") {
		t.Errorf("Git's, the live and the inherited values are %s", got)
	}
	for _, address := range []string{"/src/commit/" + commit + "/" + file.Path + "#L7", "/commit/" + commit, "/pulls/"} {
		if b.eval(`!!document.querySelector('a[href*="`+address+`"]')`) != "true" {
			t.Errorf("nothing links to %s", address)
		}
	}
	b.expectReadable("resource")
	if status, body := get(t, run, "/api/v1/resources/prod/topic/"+settled.Name, nil); status != 200 || !containsAll(body, []string{`"inherited":"604800000"`, billing.Name, commit}) {
		t.Errorf("the JSON is %d %s", status, body)
	}
	if status, _ := get(t, run, "/resources/prod/Topic/absent", nil); status != 404 || sent.Load() != before {
		t.Errorf("an unknown name gives %d, and looking sent %d messages", status, sent.Load()-before)
	}
}

func TestThePageKeepsItselfFresh(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	orders := s.Topic("orders")
	s.Deploy(orders.Definition(weekly))
	run, b := s.Run(), newBrowser(t, s)
	run.Await("the first pass", func() bool { status, _ := get(t, run, "/readyz", nil); return status == 200 })
	b.open("http://" + run.Address + "/")
	b.tabTo("input[type=search]")
	b.call("Input.insertText", params{"text": "half a wor"}, nil)

	orders.Set("retention.ms", days30)
	s.Await("the drift to show", func() bool { return strings.Contains(b.eval("document.body.innerText"), "changed outside Git") })
	if got := b.eval("document.activeElement.value"); got != "half a wor" {
		t.Errorf("the focus is now on %q", got)
	}
	run.Stop()
	s.Await("the page to say that it is old", func() bool { return strings.Contains(b.eval("document.body.innerText"), "does not answer") })
}

func containsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}
