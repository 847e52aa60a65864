package forge

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// A vagueForge refuses one method, and names no time.
type vagueForge struct{ limited string }

func (f *vagueForge) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == f.limited {
		return reply{http.StatusForbidden, http.Header{}, []byte("secondary rate limit")}.response(r), nil
	}
	return reply{http.StatusOK, http.Header{}, []byte("[]")}.response(r), nil
}

func TestVagueRateLimitBacksOff(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		synctest.Test(t, func(t *testing.T) {
			forge, request := &vagueForge{limited: method}, httptest.NewRequest(method, "/", nil)
			l := &limiter{next: &signer{next: forge, home: request.URL, timeout: time.Minute}, turn: make(chan struct{}, 1)}
			var minutes []int
			// A pass reads before it writes, and a limit on writes lets reads through.
			pass := func() {
				_, _ = l.send(httptest.NewRequest(http.MethodGet, "/", nil))
				if _, err := l.send(request); errors.Is(err, ErrRateLimited) != (forge.limited != "") {
					t.Fatal(err)
				}
				minutes = append(minutes, int(time.Until(l.blockedUntil).Minutes()))
				time.Sleep(time.Until(l.blockedUntil))
			}
			for range 8 {
				pass()
			}
			for _, forge.limited = range []string{"", method} {
				pass()
			}
			if want := []int{1, 2, 4, 8, 16, 32, 60, 60, 0, 1}; !slices.Equal(minutes, want) {
				t.Errorf("%s waited %v minutes, want %v", method, minutes, want)
			}
		})
	}
}
