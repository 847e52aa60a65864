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
	// Unsent holds the next message's lines, and More counts those that did not fit.
	Unsent []string `json:"unsent"`
	More   int      `json:"more"`
}

// note queues what is new in a pass, and forgets what has ended, so that its return is news.
func (o *outbox) note(report reconcile.Report) {
	current := map[string]bool{}
	for _, e := range eventsIn(report) {
		if _, known := o.Known[e.id]; !known && len(o.Unsent) < linesInMessage {
			o.Unsent = append(o.Unsent, e.line)
		} else if !known {
			o.More++
		}
		if _, known := o.Known[e.id]; !known {
			o.Known[e.id] = e.cluster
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

func (o *outbox) message() string {
	text := "topicsync: " + render.Count(len(o.Unsent)+o.More, "event")
	for _, line := range o.Unsent {
		text += "\n• " + line
	}
	if o.More > 0 {
		text += fmt.Sprintf("\nand %d more. See them with `topicsync status`.", o.More)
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
	change(&o)
	after, err := json.Marshal(o)
	if err != nil || slices.Equal(before, after) {
		return err
	}
	return file.Save(after)
}
