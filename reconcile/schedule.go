package reconcile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // CRON_TZ must work on hosts and images that have no zone files.

	"github.com/robfig/cron/v3"

	"topicsync/reconcile/hold"
	"topicsync/reconcile/resource"
)

// Schedule says when passes are due.
type Schedule interface {
	// Next returns the first due time after t.
	Next(t time.Time) time.Time
}

// ParseSchedule reads "@every 30s", a descriptor such as "@hourly", or five
// cron fields. Times are UTC unless the text starts with CRON_TZ=ZONE.
func ParseSchedule(text string) (Schedule, error) {
	zone, words, err := cutScheduleZone(strings.Fields(text))
	switch {
	case err != nil:
		return nil, err
	case len(words) == 0:
		return nil, errors.New(`it names no times. Write "@every 1m", or five cron fields such as "*/5 * * * *"`)
	case words[0] == "@every":
		return parseInterval(strings.Join(words[1:], " "))
	case !strings.HasPrefix(words[0], "@"):
		if err := checkCronFields(words); err != nil {
			return nil, err
		}
	}
	return parseCron(zone, strings.Join(words, " "))
}

// ParseWindow reads when a freeze starts, as ParseSchedule does but for @every.
func ParseWindow(from string) (w hold.Window, err error) {
	var words []string
	if w.Zone, words, err = cutScheduleZone(strings.Fields(from)); err != nil {
		return w, err
	} else if len(words) == 0 || words[0] == "@every" {
		return w, errors.New(`it names no time of day. Write five cron fields, such as "CRON_TZ=Europe/Paris 0 16 * * 5"`)
	}
	w.Starts, err = ParseSchedule(strings.Join(words, " "))
	return w, err
}

// cutScheduleZone takes the zone off here because the cron parser panics on several spellings of it.
func cutScheduleZone(words []string) (*time.Location, []string, error) {
	if len(words) == 0 {
		return time.UTC, nil, nil
	}
	key, name, _ := strings.Cut(words[0], "=")
	if key != "CRON_TZ" && key != "TZ" {
		return time.UTC, words, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, nil, fmt.Errorf("%q is not a time zone. Write one such as CRON_TZ=Europe/Paris", name)
	}
	return zone, words[1:], nil
}

// fixedInterval replaces cron's own @every, which rounds to whole seconds without a word.
type fixedInterval time.Duration

func (i fixedInterval) Next(t time.Time) time.Time { return t.Add(time.Duration(i)) }

func parseInterval(text string) (Schedule, error) {
	interval, err := ParseDuration(text)
	if err != nil {
		return nil, err
	}
	if interval == 0 {
		return nil, errors.New(`@every needs a time above zero, such as "@every 1m"`)
	}
	return fixedInterval(interval), nil
}

// ParseDuration reads a length of time as definitions spell it, such as 90s or
// 7d. It insists on a unit, since a bare 60 could be seconds or milliseconds.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if text == "0" {
		return 0, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil || text == "" || text[0] == '-' {
		return 0, fmt.Errorf("%q is not a length of time. Write a positive number with ms, s, m, h, d or w, such as 30s", text)
	}
	digits, err := (&resource.Field{Type: resource.Duration}).Parse(text)
	if err != nil {
		return 0, err
	}
	duration, err := time.ParseDuration(digits + "ms")
	if err != nil {
		return 0, fmt.Errorf("%q is too long. Use less than 290 years", text)
	}
	return duration, nil
}

var cronFields = []struct {
	name   string
	values int
}{{"minute", 60}, {"hour", 24}, {"day", 31}, {"month", 12}, {"weekday", 7}}

// checkCronFields refuses steps such as */90 minutes, which cron would quietly run hourly.
func checkCronFields(words []string) error {
	if len(words) != len(cronFields) {
		return fmt.Errorf(`cron has five fields (minute, hour, day, month, weekday), and this has %d. For an interval, write "@every 30s"`, len(words))
	}
	for i, field := range cronFields {
		for part := range strings.SplitSeq(words[i], ",") {
			_, stepText, _ := strings.Cut(part, "/")
			if step, err := strconv.Atoi(stepText); err == nil && step > field.values {
				return fmt.Errorf(`the step in %q is more than the %s field can count. Write an interval, such as "@every 90m"`, part, field.name)
			}
		}
	}
	return nil
}

func parseCron(zone *time.Location, spec string) (schedule Schedule, err error) {
	defer func() {
		if recover() != nil {
			schedule, err = nil, fmt.Errorf(`%q is not a cron schedule. Write five fields, such as "*/5 * * * *"`, spec)
		}
	}()
	schedule, err = cron.ParseStandard("CRON_TZ=" + zone.String() + " " + spec)
	if err != nil {
		return nil, fmt.Errorf("%q is not a cron schedule: %w. The fields are minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-6 from Sunday", spec, err)
	}
	// Next looks five years ahead, which from here takes in a 29 February.
	if schedule.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("%q never comes round. Check its day and month, and that no field is empty", spec)
	}
	return schedule, nil
}
