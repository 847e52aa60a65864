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

// sightings is the notebook's content.
type sightings struct {
	// Kept is roughly when it was last saved. A notebook that comes back as it was long ago is not lasting.
	Kept     time.Time            `json:"kept"`
	Since    map[string]time.Time `json:"since"`
	LastRead record.Reading       `json:"lastRead,omitzero"`
}

// notes returns the notebook's content, which KeepSightings saves.
func (rs *Reviews) notes() *sightings {
	if rs.sightings == nil {
		if rs.sightings = new(sightings); rs.Notebook != nil {
			_ = json.Unmarshal(rs.Notebook.Load(), rs.sightings) // a damaged one is none
		}
	}
	return rs.sightings
}

// wait is how long a finding has to last.
func (rs *Reviews) wait() time.Duration {
	if lately := rs.Record.Fleeting; len(lately) == fleetingTimes && rs.Now.Sub(lately[0]) < fleetingPeriod {
		return max(rs.ProposeAfter, fleetingLife)
	}
	return rs.ProposeAfter
}

func (rs *Reviews) lasted(since time.Time) bool {
	return rs.wait() == 0 || rs.Now.Sub(since) >= rs.wait()
}

// waiting reports whether a finding is in the record only to be timed.
func (rs *Reviews) waiting(_ resource.Key, item record.Item) bool {
	return item.Found != nil && len(item.Found.Offered) == 0 && !item.Left && !rs.lasted(item.Found.Since)
}

// noteFindings starts the clock for each new finding. That needs no commit while the notebook
// lasts. Without one the record has to time them, and takes one batch at a time.
func (rs *Reviews) noteFindings(found Discovery) {
	if found.Partial {
		return
	}
	seen := *rs.notes()
	batch := rs.lasted(seen.Kept) && len(rs.Record.InReview().Select(rs.waiting)) == 0
	rs.found, rs.foundAll, rs.sightings.Since = found.Definitions, true, map[string]time.Time{}
	if rs.wait() > 0 && rs.Now.Sub(seen.Kept) > rs.wait()/4 {
		rs.sightings.Kept = rs.Now
	}
	for key := range found.Definitions {
		since, known := seen.Since[key.String()]
		if !known {
			since = rs.Now
		}
		switch {
		case rs.Record.Get(key).Found != nil:
		case batch || rs.lasted(since):
			rs.Record.Update(key, func(item *record.Item) { item.Found = &record.Found{Since: since} })
		default:
			rs.sightings.Since[key.String()] = since
		}
	}
}

// KeepSightings saves what this pass has left out of the record.
func (rs *Reviews) KeepSightings() {
	if rs.Notebook == nil || rs.sightings == nil {
		return
	}
	if data, _ := json.Marshal(rs.sightings); !slices.Equal(data, rs.Notebook.Load()) {
		if err := rs.Notebook.Save(data); err != nil {
			rs.Log.Warn("cannot note what this pass has seen", "error", err)
		}
	}
}

// noteGone counts, once in a pass, a finding that went away soon after it was offered.
func (rs *Reviews) noteGone(item record.Item) {
	lately := rs.Record.Fleeting
	if len(item.Found.Offered) > 0 && !item.Left && rs.Now.Sub(item.Found.Since) < fleetingLife && !rs.notedGone {
		rs.Record.Fleeting, rs.notedGone = append(slices.Clone(lately[max(0, len(lately)+1-fleetingTimes):]), rs.Now), true
	}
}
