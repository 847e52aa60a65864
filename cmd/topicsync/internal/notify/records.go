package notify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Records keeps the IDs of the events that were sent, by cluster, since a cache may not last.
type Records interface {
	Notified() (map[string][]string, error)
	KeepNotified(ctx context.Context, cluster string, ids []string) error
}

// ofRepository marks an event that is of no cluster, and so is kept with the first.
const ofRepository = "*"

// catchUp takes in what other caches have kept or dropped since this one last looked.
func (o *outbox) catchUp(records map[string][]string) {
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
	for id, cluster := range o.Kept {
		if _, read := records[cluster]; !read && cluster != "" {
			kept[id] = cluster
		} else if _, still := kept[id]; !still {
			delete(o.Known, id)
		}
	}
	for id, cluster := range kept {
		if _, seen := o.Kept[id]; !seen {
			o.Known[id] = cluster
		}
	}
	o.Kept = kept
}

// keep writes to the records that differ from the outbox, unless something in that is yet to be sent.
func (n *Notifier) keep() error {
	var o outbox
	if err := update(n.dir, func(now *outbox) { o = *now }); err != nil || len(o.Queues) > 0 || maps.Equal(o.Known, o.Kept) {
		return err
	}
	records, err := n.records.Notified()
	ctx, cancel := context.WithTimeout(context.Background(), 2*timeout)
	defer cancel()
	for i, cluster := range slices.Sorted(maps.Keys(records)) {
		var ids []string
		for id, of := range o.Known {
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
