package remote

import (
	"context"
	"fmt"
	"io"
	"time"
)

// maxTimeouts bounds a session with a server that trickles, in units of the timeout.
const maxTimeouts = 30

// silence is the error of a server that did not answer in time.
type silence time.Duration

func (s silence) Error() string {
	return fmt.Sprintf("timed out after %s waiting for the server", time.Duration(s))
}

func (silence) Unwrap() error { return context.DeadlineExceeded }

// A watchdog ends its context when the server falls silent, so that a stall is
// noticed soon and a large clone still has time.
type watchdog struct {
	ctx     context.Context
	timer   *time.Timer
	timeout time.Duration
	stop    func()
}

func newWatchdog(ctx context.Context, timeout time.Duration) *watchdog {
	ctx, release := context.WithTimeoutCause(ctx, maxTimeouts*timeout, silence(maxTimeouts*timeout))
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(silence(timeout)) })
	return &watchdog{ctx: ctx, timer: timer, timeout: timeout, stop: func() {
		timer.Stop()
		cancel(nil)
		release()
	}}
}

// listen starts the wait for the server. What it returns ends that, so that our own work is not its silence.
func (w *watchdog) listen() (rest func() bool) {
	w.timer.Reset(w.timeout)
	return w.timer.Stop
}

func (w *watchdog) reader(r io.Reader) io.Reader { return watchedReader{r, w} }

type watchedReader struct {
	io.Reader
	watch *watchdog
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.watch.timer.Reset(r.watch.timeout)
	}
	return n, err
}
