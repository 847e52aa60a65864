package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
	"topicsync/reconcile/plan"
)

const (
	linesInMessage = 10
	lockPoll       = 20 * time.Millisecond
)

// ledger is what the processes that share a cacheDir know about notifications.
type ledger struct {
	// Known maps each event that still lasts to its cluster, or to "" for the repository.
	Known map[string]string `json:"known"`
	// Kept is the same as the records last had it.
	Kept map[string]string `json:"kept,omitempty"`
	// Unsent holds the next message's lines, and More counts those that did not fit.
	Unsent []string `json:"unsent"`
	More   int      `json:"more"`
}

// note queues what is new in a pass, and forgets what has ended, so that its return is news.
func (l *ledger) note(report reconcile.Report) {
	current := map[string]bool{}
	for _, e := range eventsIn(report) {
		if _, known := l.Known[e.id]; !known && len(l.Unsent) < linesInMessage {
			l.Unsent = append(l.Unsent, e.line)
		} else if !known {
			l.More++
		}
		if _, known := l.Known[e.id]; !known {
			l.Known[e.id] = e.cluster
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
	maps.DeleteFunc(l.Known, func(id, cluster string) bool {
		subject, _, _ := strings.Cut(id, "/")
		return read[cluster] && !current[id] && !current[subject]
	})
}

func (l *ledger) message() string {
	text := "topicsync: " + render.Count(len(l.Unsent)+l.More, "event")
	for _, line := range l.Unsent {
		text += "\n• " + line
	}
	if l.More > 0 {
		text += fmt.Sprintf("\nand %d more. See them with `topicsync status`.", l.More)
	}
	return text
}

// update changes the ledger under a lock. A missing or damaged one is empty.
func update(dir string, change func(*ledger)) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	file := filepath.Join(dir, "notified.json")
	guard := flock.New(file + ".lock")
	if _, err := guard.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer guard.Close()
	var l ledger
	before, _ := os.ReadFile(file)
	if json.Unmarshal(before, &l) != nil || l.Known == nil {
		l = ledger{Known: map[string]string{}}
	}
	change(&l)
	after, err := json.Marshal(l)
	if err != nil || slices.Equal(before, after) {
		return err
	}
	if err := os.WriteFile(file+".new", after, 0o600); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}
