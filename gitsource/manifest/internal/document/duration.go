package document

import (
	"strconv"
	"strings"
	"time"

	"topicsync/reconcile/resource"
)

// checkDuration warns of bare digits that were probably meant in a larger unit than the broker's.
func (r *Reader) checkDuration(field *resource.Field, written string, line int) {
	if field.Type != resource.Duration {
		return
	}
	n, err := strconv.ParseInt(strings.TrimSpace(written), 10, 64)
	if err != nil || n <= 0 || !isSuspect(field, n) {
		return
	}
	meant, unit := 24*time.Hour, "days"
	if n >= 1000 {
		meant, unit = time.Second, "seconds"
	}
	instead := strconv.FormatInt(n, 10) + unit[:1]
	if r.OnlyDigits {
		instead = strconv.FormatInt(n*meant.Milliseconds(), 10)
	}
	r.Warn(line, "%s %d has no unit, so it means %s. If you meant %s, write %s",
		resource.ShortName(field.Name), n, field.Human(resource.Of(strconv.FormatInt(n, 10))), unit, instead)
}

// isSuspect holds for a count of days or hours and, where data is at stake, for one of seconds, such as 86400.
func isSuspect(field *resource.Field, n int64) bool {
	if field.Unit > 1 {
		return n < 60
	}
	return n < 1000 || field.Discards != nil && n%1000 != 0 && n < time.Hour.Milliseconds()
}
