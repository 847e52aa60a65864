package integration

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"topicsync/integration/internal/scenario"
)

func TestServiceMeasuresAndNotifies(t *testing.T) {
	s, hook := scenario.New(t), newSlackHook(t)
	orders := s.Topic("orders")
	s.Repo.Commit(orders.Definition(weekly))
	s.Configure("notify.url", hook.URL)
	run := s.Run()
	awaitRecorded(t, s, run, orders, days7)

	hook.broken.Store(true)
	orders.Set("retention.ms", days30)
	run.Await("the hook to be tried", func() bool { return hook.refused.Load() > 0 })
	awaitPasses(t, run, 1)
	hook.broken.Store(false)
	run.Await("the retry", func() bool { return len(hook.messages()) > 0 })

	metrics := scrape(t, run)
	for name, want := range map[string]float64{
		`topicsync_resources{cluster="prod",status="drifted"}`:    1,
		`topicsync_resources{cluster="prod",status="in-sync"}`:    0,
		`topicsync_changes_total{action="create",cluster="prod"}`: 1,
		errorCount: 0,
	} {
		if got, has := metrics[name]; !has || got != want {
			t.Errorf("%s is %v (present: %v), want %v", name, got, has, want)
		}
	}
	for _, name := range []string{"last_attempt_timestamp_seconds", "last_success_timestamp_seconds", "oldest_drift_age_seconds"} {
		if metrics["topicsync_"+name+`{cluster="prod"}`] <= 0 {
			t.Errorf("%s is not set", name)
		}
	}
	run.Stop()

	s.Sync()
	if got := hook.messages(); len(got) != 1 || !containsAll(got[0], []string{orders.Name, "Git 7d, live 30d", "/pulls/1|"}) {
		t.Fatalf("one drift, seen by run and then sync, was announced as %q", got)
	}
	hook.broken.Store(true)
	orders.Set("retention.ms", days20)
	if failed := s.Sync(); !strings.Contains(failed.Stderr, "not sent") || strings.Contains(failed.Stderr, "hook-secret") {
		t.Errorf("with the hook failing, sync logged %s", failed.Stderr)
	}
	hook.broken.Store(false)
	s.Sync()
	if got := hook.messages(); len(got) != 2 || !strings.Contains(got[1], "live 20d") {
		t.Errorf("after a second drift the messages are %q", got)
	}
}

// awaitSystemd listens as systemd does, and returns a wait for one of topicsync's messages.
func awaitSystemd(t *testing.T, s *scenario.Scenario) func(message string) {
	dir, err := os.MkdirTemp("", "sd") // a socket's path must be short
	s.Must(err)
	socket, err := net.ListenPacket("unixgram", filepath.Join(dir, "notify"))
	s.Must(err)
	messages := make(chan string, 1000)
	t.Cleanup(func() { socket.Close(); os.RemoveAll(dir) })
	go func() {
		for buffer := make([]byte, 1024); ; {
			n, _, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			messages <- string(buffer[:n])
		}
	}()
	s.Setenv("NOTIFY_SOCKET", socket.LocalAddr().String())
	s.Setenv("WATCHDOG_USEC", "3000000")
	return func(want string) {
		t.Helper()
		for giveUp := time.After(2 * time.Minute); ; {
			select {
			case got := <-messages:
				if strings.HasPrefix(got, want) {
					return
				}
			case <-giveUp:
				t.Fatalf("systemd was not told %s", want)
			}
		}
	}
}

func TestServiceReloadsUnderSystemd(t *testing.T) {
	s := scenario.New(t, scenario.WithoutForge)
	s.Repo.Commit(s.Topic("orders").Definition(weekly))
	await := awaitSystemd(t, s)
	run := s.Run()
	await("READY=1")
	await("STATUS=1 in sync")
	await("WATCHDOG=1")
	expect := func(want int, path string, prepare func(*http.Request)) {
		t.Helper()
		if got, body := get(t, run, path, prepare); got != want {
			t.Errorf("%s answered %d, want %d: %s", path, got, want, body)
		}
	}
	expect(403, "/api/v1/status", func(r *http.Request) { r.Host = "rebound.example.com" })

	s.Configure("schedule", "now and then")
	run.Hangup()
	run.Await("the refusal", func() bool {
		_, body := get(t, run, "/metrics", nil)
		return strings.Contains(body, "reload_success 0")
	})
	awaitPasses(t, run, 2)

	s.Configure("schedule", "@every 1s")
	s.Configure("http.token", "open-sesame")
	run.Hangup()
	run.Await("the token to be required", func() bool { status, _ := get(t, run, "/metrics", nil); return status == 401 })
	expect(200, "/healthz", nil)
	expect(200, "/readyz", nil)
	expect(401, "/", func(r *http.Request) { r.SetBasicAuth("open-sesame", "wrong") })
	expect(401, "/api/v1/status", nil)
	expect(200, "/metrics", func(r *http.Request) { r.Header.Set("Authorization", "Bearer open-sesame") })

	refunds := s.Topic("refunds")
	s.Repo.Commit(refunds.Definition(weekly))
	awaitRetention(t, run, refunds, days7)
	run.Stop()
	await("STOPPING=1")
}
