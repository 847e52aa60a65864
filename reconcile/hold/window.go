package hold

import "time"

// Window is a time that comes round, in which nothing is written.
type Window struct {
	// Starts gives the times on the clocks of Zone at which it begins, as if they were in UTC.
	Starts interface{ Next(time.Time) time.Time }
	Zone   *time.Location
	// For is real time, so a change of the clocks within it moves the hour at which it ends.
	For    time.Duration
	Reason string
}

// lastStart returns the latest start at or before now whose window is still open.
func (w Window) lastStart(now time.Time) (last time.Time, open bool) {
	const clockChange = 3 * time.Hour // none is larger
	// Cron skips a time that the clocks jump over, which would cancel that day's freeze. Here it starts just after.
	for shown := w.Starts.Next(onClock(now.Add(-w.For), w.Zone).Add(-clockChange)); !shown.IsZero(); shown = w.Starts.Next(shown) {
		start := time.Date(shown.Year(), shown.Month(), shown.Day(), shown.Hour(), shown.Minute(), 0, 0, w.Zone)
		if start.After(now.Add(clockChange)) {
			break
		} else if !start.After(now) && now.Before(start.Add(w.For)) && start.After(last) {
			last, open = start, true
		}
	}
	return last, open
}

func onClock(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Freeze returns the freeze in force, if any. Windows that touch make one, which ends with the last.
func Freeze(windows []Window, now time.Time) (h Hold, frozen bool) {
	const mostJoined = 100
	h.Cause, h.Until = Frozen, now
	for range mostJoined {
		at := h.Until
		for _, w := range windows {
			if start, open := w.lastStart(at); open && start.Add(w.For).After(h.Until) {
				if h.Until = start.Add(w.For).UTC(); !frozen {
					h.Since, h.Reason, frozen = start.UTC(), w.Reason, true
				}
			}
		}
		if h.Until.Equal(at) {
			return h, frozen
		}
	}
	h.Since, h.Until = time.Time{}, time.Time{} // they never leave a gap
	return h, true
}
