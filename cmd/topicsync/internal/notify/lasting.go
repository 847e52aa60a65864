package notify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

// This file keeps in the clusters' records what has been sent, since a cache may not last.

// Records is where the IDs of events are kept, by cluster.
type Records interface {
	Notified() (map[string][]string, error)
	KeepNotified(ctx context.Context, cluster string, ids []string) error
}

// ofRepository marks an event that is of no cluster, and so is kept with the first.
const ofRepository = "*"

// catchUp takes in what other caches have kept or dropped since this one last looked.
func (l *ledger) catchUp(records map[string][]string) {
	kept := map[string]string{}
	for cluster, ids := range records {
		for _, id := range ids {
			if bare, marked := strings.CutPrefix(id, ofRepository); marked {
				kept[bare] = ""
			} else {
				kept[id] = cluster
			}
		}
	}
	for id, cluster := range l.Kept {
		if _, read := records[cluster]; !read && cluster != "" {
			kept[id] = cluster
		} else if _, still := kept[id]; !still {
			delete(l.Known, id)
		}
	}
	for id, cluster := range kept {
		if _, seen := l.Kept[id]; !seen {
			l.Known[id] = cluster
		}
	}
	l.Kept = kept
}

// keep writes to the records that differ from the ledger, unless something in that is yet to be sent.
func (n *Notifier) keep() error {
	var l ledger
	if err := update(n.dir, func(now *ledger) { l = *now }); err != nil || len(l.Unsent)+l.More > 0 || maps.Equal(l.Known, l.Kept) {
		return err
	}
	records, err := n.records.Notified()
	ctx, cancel := context.WithTimeout(context.Background(), 2*timeout)
	defer cancel()
	for i, cluster := range slices.Sorted(maps.Keys(records)) {
		var ids []string
		for id, of := range l.Known {
			if of == cluster {
				ids = append(ids, id)
			} else if of == "" && i == 0 {
				ids = append(ids, ofRepository+id)
			}
		}
		if slices.Sort(ids); !slices.Equal(ids, records[cluster]) {
			err = errors.Join(err, n.records.KeepNotified(ctx, cluster, ids))
		}
	}
	return err
}
