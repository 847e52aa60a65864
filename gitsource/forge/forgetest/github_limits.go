package forgetest

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

const hourlyQuota = 5000

type limits struct {
	remaining int
	reset     time.Time
	// The secondary limit.
	throttledUntil time.Time
	announced      bool
}

// SetQuota leaves so many requests of the primary rate limit, for so long.
func (g *GitHub) SetQuota(remaining int, resetIn time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limits.remaining, g.limits.reset = remaining, time.Now().Add(resetIn).Truncate(time.Second)
}

// Throttle imposes a secondary rate limit. GitHub does not always announce its end with Retry-After.
func (g *GitHub) Throttle(d time.Duration, announced bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limits.throttledUntil, g.limits.announced = time.Now().Add(d), announced
}

func (l *limits) check(header http.Header) (refusal answer, limited bool) {
	if !time.Now().Before(l.reset) {
		l.remaining, l.reset = hourlyQuota, time.Now().Add(time.Hour)
	}
	if wait := time.Until(l.throttledUntil); wait > 0 {
		if l.announced {
			header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		}
		return refuse(http.StatusForbidden, "You have exceeded a secondary rate limit."), true
	}
	return refuse(http.StatusForbidden, "API rate limit exceeded."), l.remaining == 0
}

func (l *limits) charge(header http.Header, status int) {
	if status != http.StatusNotModified {
		l.remaining = max(0, l.remaining-1)
	}
	header.Set("X-RateLimit-Limit", strconv.Itoa(hourlyQuota))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(l.remaining))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(l.reset.Unix(), 10))
}
