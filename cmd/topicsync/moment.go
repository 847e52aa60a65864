package main

import (
	"errors"
	"time"

	"topicsync/reconcile"
)

// moment is a flag that takes a time, or how long ago it was.
type moment struct{ time.Time }

const momentForms = "2031-05-04, 2031-05-04T10:00:00Z, or 7d for a week ago"

func (m *moment) Set(text string) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04:05 UTC", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			m.Time = at
			return nil
		}
	}
	ago, err := reconcile.ParseDuration(text)
	if m.Time = time.Now().Add(-ago); err != nil {
		return errors.New("write it as " + momentForms)
	}
	return nil
}

func (m *moment) String() string { return "" }

func (m *moment) Type() string { return "time" }
