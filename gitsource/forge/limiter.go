package forge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// longestPause is GitHub's window. A wilder figure is a mistake.
const longestPause = time.Hour

// A limiter sends requests one at a time, as GitHub asks, and obeys rate limits.
type limiter struct {
	next              *signer
	maxWait, writeGap time.Duration

	// Whoever holds the turn owns the fields below it.
	turn                  chan struct{}
	blockedUntil, wroteAt time.Time
	// The last pauses that we had to choose. Writes have their own, since a limit on them lets reads succeed.
	readBackoff, writeBackoff time.Duration
}

func (l *limiter) send(request *http.Request) (reply, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-request.Context().Done():
		return reply{}, request.Context().Err()
	}
	const tries = 3
	for range tries {
		if err := l.wait(request); err != nil {
			return reply{}, err
		}
		answer, err := l.next.send(request)
		backoff := &l.readBackoff
		if request.Method != http.MethodGet {
			l.wroteAt, backoff = time.Now(), &l.writeBackoff
		}
		if err != nil {
			return reply{}, err
		}
		pause, refused := pauseAfter(answer, backoff)
		l.blockedUntil = time.Now().Add(pause)
		if !refused {
			// go-github would keep a count of its own, and refuse by the local clock.
			answer.header.Del("X-RateLimit-Remaining")
			answer.header.Del("X-RateLimit-Reset")
			return answer, nil
		}
	}
	return reply{}, l.blocked()
}

func (l *limiter) wait(request *http.Request) error {
	pause := time.Until(l.blockedUntil)
	if pause > l.maxWait {
		return l.blocked()
	}
	if request.Method != http.MethodGet {
		pause = max(pause, time.Until(l.wroteAt.Add(l.writeGap)))
	}
	return sleep(request.Context(), pause)
}

func (l *limiter) blocked() error {
	return fmt.Errorf("%w until %s", ErrRateLimited, l.blockedUntil.UTC().Format(time.RFC3339))
}

// pauseAfter returns how long to send nothing, and whether a rate limit refused the request.
// Where the forge names no time, the backoff doubles from a minute, until a request succeeds.
func pauseAfter(answer reply, backoff *time.Duration) (pause time.Duration, refused bool) {
	retryAfter := answer.header.Get("Retry-After")
	exhausted := quota(answer, "Remaining") == "0"
	refused = answer.status == http.StatusTooManyRequests || answer.status == http.StatusForbidden &&
		(retryAfter != "" || exhausted || bytes.Contains(answer.body, []byte("rate limit")))
	if answer.status < http.StatusBadRequest {
		*backoff = 0
	}

	if seconds, err := strconv.ParseInt(retryAfter, 10, 32); refused && err == nil {
		return min(time.Duration(seconds)*time.Second, longestPause), true
	}
	if reset, err := strconv.ParseInt(quota(answer, "Reset"), 10, 64); exhausted && err == nil {
		now, err := http.ParseTime(answer.header.Get("Date")) // the reset is by the forge's clock
		if err != nil {
			now = time.Now()
		}
		return min(max(time.Unix(reset, 0).Sub(now), time.Second), longestPause), refused
	}
	if refused {
		*backoff = min(max(2**backoff, time.Minute), longestPause)
		return *backoff, true
	}
	return 0, false
}

// quota reads a header in GitHub's spelling or GitLab's.
func quota(answer reply, name string) string {
	return cmp.Or(answer.header.Get("X-RateLimit-"+name), answer.header.Get("RateLimit-"+name))
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
