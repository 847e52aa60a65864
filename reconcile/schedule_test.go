package reconcile

import (
	"strings"
	"testing"
	"time"
)

func TestScheduleNext(t *testing.T) {
	// A zone that is not UTC, to show that the caller's plays no part.
	from := time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC).In(time.FixedZone("", 5*3600))
	for text, want := range map[string]time.Duration{
		"@every 1m":                       time.Minute,
		"@every 100ms":                    100 * time.Millisecond,
		"@every 1500ms":                   1500 * time.Millisecond,
		"@every 1h30m":                    90 * time.Minute,
		"@every 1d":                       24 * time.Hour,
		" @hourly ":                       time.Hour,
		"*/5  * * * *":                    5 * time.Minute,
		"0 12 * * *":                      2 * time.Hour,
		"0 10 * * sun":                    24 * time.Hour,
		"CRON_TZ=Europe/Paris 0 12 * * *": time.Hour,
		"TZ=Europe/Paris\t0 12 * * *":     time.Hour,
		"0 10 29 2 *":                     1095 * 24 * time.Hour,
	} {
		schedule, err := ParseSchedule(text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := schedule.Next(from).Sub(from); got != want {
			t.Errorf("%q is next due in %v, want %v", text, got, want)
		}
	}
}

func TestScheduleRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "names no times",
		"TZ=UTC":                      "names no times",
		"CRON_TZ=UTC":                 "names no times",
		"TZ=":                         "not a time zone",
		"CRON_TZ=Mars/Base * * * * *": "not a time zone",
		"@every":                      "not a length of time",
		"@every 0s":                   "above zero",
		"@every -5m":                  "not a length of time",
		"@every 60":                   "not a length of time",
		"@every 1M":                   "ambiguous",
		"@every 99999w":               "too long",
		"@sometimes":                  "not a cron schedule",
		"0 0 30 2 *":                  "never comes round",
		", * * * *":                   "never comes round",
		"*/90 * * * *":                "@every 90m",
		"* * * * * *":                 "five fields",
		"5m":                          "@every",
		"0 0 * * 7":                   "weekday 0-6",
	} {
		if _, err := ParseSchedule(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}
