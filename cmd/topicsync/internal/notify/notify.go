// Package notify tells a Slack-compatible webhook of drift and failures, once each.
// Noting and sending are apart, so that a slow hook holds up no pass.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"topicsync/reconcile"
)

const (
	timeout      = 5 * time.Second
	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
)

// A redirect would turn the POST into a GET, whose success would lose the message.
var client = http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Notifier keeps its outbox in a cache folder.
type Notifier struct {
	// urls holds each channel's, and under "" the one for the rest.
	urls map[string]func() (string, error)
	// page is the status page's public address, or "".
	page    string
	dir     string
	records Records
	log     *slog.Logger
	wake    chan struct{}
}

// New returns a Notifier, which does nothing if there is no URL.
func New(urls map[string]func() (string, error), page, cacheDir string, records Records, log *slog.Logger) *Notifier {
	return &Notifier{urls: urls, page: page, dir: cacheDir, records: records, log: log, wake: make(chan struct{}, 1)}
}

// Note queues what is new in a pass. It does not use the network.
func (n *Notifier) Note(report reconcile.Report) {
	if len(n.urls) == 0 {
		return
	}
	records, errRecords := n.records.Notified()
	err := update(n.dir, func(o *outbox) {
		if errRecords == nil {
			o.catchUp(records)
		}
		o.note(report, n.page, n.channelOf(report))
	})
	if err != nil {
		n.log.Warn("cannot queue notifications", "error", err)
	}
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// channelOf returns where an event goes, and whether that is anywhere.
func (n *Notifier) channelOf(report reconcile.Report) func(event) (string, bool) {
	channels := map[string]string{}
	for _, team := range report.Teams {
		if n.urls[team.Channel] != nil {
			channels[team.Name] = team.Channel
		}
	}
	return func(e event) (string, bool) { return channels[e.team], n.urls[channels[e.team]] != nil }
}

// Run sends what is queued until ctx ends, and retries with back-off.
func (n *Notifier) Run(ctx context.Context) {
	for retry := firstRetry; ; {
		wake, again := n.wake, (<-chan time.Time)(nil)
		if n.Send() {
			retry = firstRetry
		} else {
			wake, again, retry = nil, time.After(retry), min(2*retry, longestRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-wake:
		case <-again:
		}
	}
}

// Send makes one try at what is queued, and logs a failure. It cannot be
// cancelled, since a message that arrived and was not noted would be sent twice.
func (n *Notifier) Send() (ok bool) {
	if len(n.urls) == 0 {
		return true
	}
	err := n.send()
	if err != nil {
		n.log.Warn("notification not sent; it will be tried again", "error", err)
	} else if err := n.keep(); err != nil {
		n.log.Warn("the record does not say yet what was notified; the next pass tries again", "error", err)
	}
	return err == nil
}

func (n *Notifier) send() error {
	sender := flock.New(filepath.Join(n.dir, "notify.lock"))
	if held, err := sender.TryLock(); !held {
		return err // if nil, another process is sending
	}
	defer sender.Close()
	var sent outbox
	err := update(n.dir, func(o *outbox) { sent = *o })
	for _, channel := range slices.Sorted(maps.Keys(sent.Queues)) {
		var failure error
		q := sent.Queues[channel]
		if url := n.urls[channel]; url != nil { // else it has been taken out of the configuration
			failure = post(url, q.message())
		}
		if failure == nil {
			failure = update(n.dir, func(o *outbox) { o.sent(channel, q) })
		} else if channel != "" {
			failure = fmt.Errorf("channel %s: %w", channel, failure)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func post(to func() (string, error), text string) error {
	address, err := to()
	if err != nil {
		return err
	}
	body, err := json.Marshal(map[string]any{"text": text, "unfurl_links": false})
	if err != nil {
		return err
	}
	response, err := client.Post(strings.TrimSpace(address), "application/json", bytes.NewReader(body))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err // the URL is a secret
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %d %s. Check its URL under notify", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
