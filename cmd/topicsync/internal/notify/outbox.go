package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"topicsync/cmd/topicsync/internal/cache"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
)

const (
	linesInMessage = 10
	lockPoll       = 20 * time.Millisecond
)

// outbox is what the processes that share a cacheDir know about notifications.
type outbox struct {
	// Known maps each event that still lasts to its cluster, or to "" for the repository.
	Known map[string]string `json:"known"`
	// Kept is the same as the records last had it.
	Kept map[string]string `json:"kept,omitempty"`
	// Queues holds what each channel has yet to be told.
	Queues map[string]queue `json:"queues,omitempty"`
	// queue is where an earlier release left what it had yet to send.
	queue
}

// queue is the next message's lines. More counts those that did not fit.
type queue struct {
	Unsent []string `json:"unsent,omitempty"`
	More   int      `json:"more,omitempty"`
}

// sent takes off a channel's queue what was in it earlier.
func (o *outbox) sent(channel string, earlier queue) {
	q := o.Queues[channel]
	q = queue{q.Unsent[min(len(earlier.Unsent), len(q.Unsent)):], max(q.More-earlier.More, 0)}
	if o.Queues[channel] = q; len(q.Unsent)+q.More == 0 {
		delete(o.Queues, channel)
	}
}

// note queues what is new in a pass, and forgets what has ended, so that its return is news.
func (o *outbox) note(report reconcile.Report, page string, channelOf func(event) (string, bool)) {
	current := map[string]bool{}
	for _, e := range eventsIn(report, page) {
		channel, heard := channelOf(e)
		if _, known := o.Known[e.id]; !known && heard {
			q := o.Queues[channel]
			if len(q.Unsent) < linesInMessage {
				q.Unsent = append(q.Unsent, e.line)
			} else {
				q.More++
			}
			o.Queues[channel], o.Known[e.id] = q, e.cluster
		}
		current[e.id] = true
	}
	// What a pass could not read has not ended.
	read := map[string]bool{"": len(report.Clusters) > 0}
	for _, cluster := range report.Clusters {
		read[cluster.Name] = cluster.Error == ""
	}
	for _, res := range report.Resources {
		if res.Status == plan.Failed || res.Status == plan.Blocked {
			current[subjectOf(res)] = true
		}
	}
	maps.DeleteFunc(o.Known, func(id, cluster string) bool {
		subject, _, _ := strings.Cut(id, "/")
		return read[cluster] && !current[id] && !current[subject]
	})
}

func (q queue) message() string {
	text := "topicsync: " + render.Count(len(q.Unsent)+q.More, "event")
	for _, line := range q.Unsent {
		text += "\n• " + line
	}
	if q.More > 0 {
		text += fmt.Sprintf("\nand %d more. See them with `topicsync status`.", q.More)
	}
	return text
}

// update changes the outbox under a lock. A missing or damaged one is empty.
func update(dir string, change func(*outbox)) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	file := cache.FileIn(dir, "notified.json")
	guard := flock.New(string(file) + ".lock")
	if _, err := guard.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer guard.Close()
	var o outbox
	before := file.Load()
	if json.Unmarshal(before, &o) != nil || o.Known == nil {
		o = outbox{Known: map[string]string{}}
	}
	if o.Queues == nil {
		o.Queues = map[string]queue{}
	}
	if len(o.Unsent) > 0 {
		o.Queues[""], o.queue = o.queue, queue{}
	}
	change(&o)
	after, err := json.Marshal(o)
	if err != nil || slices.Equal(before, after) {
		return err
	}
	return file.Save(after)
}
