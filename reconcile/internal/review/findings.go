package review

import (
	"encoding/json"
	"slices"
	"time"

	"topicsync/reconcile/internal/record"
	"topicsync/reconcile/resource"
)

// This file decides when what discovery has found is offered, so that what comes and goes costs few commits.

// Once findings have gone within fleetingLife so many times in fleetingPeriod, new ones have to last that long.
const (
	fleetingLife   = 10 * time.Minute
	fleetingTimes  = 3
	fleetingPeriod = 24 * time.Hour
)

// Notebook is a disposable file.
type Notebook interface {
	Load() []byte
	Save(data []byte) error
}

// lasted reports whether something that was first seen then may be offered.
func (d *Desk) lasted(since time.Time) bool {
	lately := d.Record.Fleeting
	churning := len(lately) == fleetingTimes && d.Now.Sub(lately[0]) < fleetingPeriod
	return d.ripe(since) && (!churning || d.Now.Sub(since) >= fleetingLife)
}

// waiting reports whether a finding is in the record only to be timed.
func (d *Desk) waiting(_ resource.Key, item record.Item) bool {
	return item.Found != nil && len(item.Found.Offered) == 0 && !item.Left && !d.lasted(item.Found.Since)
}

// noteFindings starts the clock for each new finding. That needs no commit while the notebook
// lasts. Without one the record has to time them, and takes one batch at a time.
func (d *Desk) noteFindings(found Discovery) {
	if found.Partial {
		return
	}
	var seen map[string]time.Time
	if d.Notebook != nil {
		_ = json.Unmarshal(d.Notebook.Load(), &seen) // a damaged one is none
	}
	batch := seen == nil && len(d.Record.InReview().Select(d.waiting)) == 0
	d.found, d.foundAll, d.sightings = found.Definitions, true, map[string]time.Time{}
	for key := range found.Definitions {
		since, known := seen[key.String()]
		if !known {
			since = d.Now
		}
		switch {
		case d.Record.Get(key).Found != nil:
		case batch || d.lasted(since):
			d.Record.Update(key, func(item *record.Item) { item.Found = &record.Found{Since: since} })
		default:
			d.sightings[key.String()] = since
		}
	}
}

// KeepSightings saves what Prepare left out of the record.
func (d *Desk) KeepSightings() {
	if d.Notebook == nil || d.sightings == nil {
		return
	}
	if data, _ := json.Marshal(d.sightings); !slices.Equal(data, d.Notebook.Load()) {
		if err := d.Notebook.Save(data); err != nil {
			d.Log.Warn("cannot note what discovery has seen", "error", err)
		}
	}
}

// noteGone counts, once in a pass, a finding that went away soon after it was offered.
func (d *Desk) noteGone(item record.Item) {
	lately := d.Record.Fleeting
	if len(item.Found.Offered) > 0 && !item.Left && d.Now.Sub(item.Found.Since) < fleetingLife && !d.notedGone {
		d.Record.Fleeting, d.notedGone = append(slices.Clone(lately[max(0, len(lately)+1-fleetingTimes):]), d.Now), true
	}
}
