package integration

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"topicsync/integration/internal/scenario"
)

const (
	passCount  = "topicsync_pass_duration_seconds_count"
	errorCount = `topicsync_errors_total{cluster="prod"}`
)

// get returns status 0 if the controller does not answer.
func get(t *testing.T, run *scenario.Controller, path string, prepare func(*http.Request)) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+run.Address+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	if prepare != nil {
		prepare(request)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

// scrape returns the metrics by their names and labels, as Prometheus is sent them.
func scrape(t *testing.T, run *scenario.Controller) map[string]float64 {
	t.Helper()
	_, body := get(t, run, "/metrics", nil)
	metrics := map[string]float64{}
	for line := range strings.Lines(body) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name != "#" {
			metrics[name], _ = strconv.ParseFloat(value, 64)
		}
	}
	return metrics
}

func awaitPasses(t *testing.T, run *scenario.Controller, n float64) {
	t.Helper()
	before := scrape(t, run)[passCount]
	run.Await("passes", func() bool { return scrape(t, run)[passCount] >= before+n })
}

// slackHook stands in for an incoming webhook.
type slackHook struct {
	URL     string
	broken  atomic.Bool
	refused atomic.Int32

	mu    sync.Mutex
	texts []string
}

func newSlackHook(t *testing.T) *slackHook {
	hook := &slackHook{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Text string }
		if hook.broken.Load() || json.NewDecoder(r.Body).Decode(&message) != nil {
			hook.refused.Add(1)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		hook.mu.Lock()
		defer hook.mu.Unlock()
		hook.texts = append(hook.texts, message.Text)
	}))
	t.Cleanup(server.Close)
	hook.URL = server.URL + "/services/hook-secret"
	return hook
}

func (h *slackHook) messages() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.texts)
}
