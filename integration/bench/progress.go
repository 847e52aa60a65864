package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// progress says what is under way: on a terminal in one line that it rewrites, elsewhere every ten seconds.
type progress struct {
	mu              sync.Mutex
	benchmark, step string
}

func (p *progress) begin(benchmark string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.benchmark, p.step = benchmark, "starting"
}

func (p *progress) say(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step = fmt.Sprintf(format, args...)
}

func (p *progress) show(out io.Writer, format string, elapsed time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintf(out, format, fmt.Sprintf("[%s] %s: %s", elapsed.Round(time.Second), p.benchmark, p.step))
}

func (p *progress) start(out *os.File) (stop func()) {
	every, erase, format := 10*time.Second, "", "%s\n"
	if info, err := out.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		every, erase, format = time.Second, "\r\033[K", "\r\033[K%s"
	}
	started, ticker, done := time.Now(), time.NewTicker(every), make(chan struct{})
	var printer sync.WaitGroup
	printer.Go(func() {
		for {
			select {
			case <-ticker.C:
				p.show(out, format, time.Since(started))
			case <-done:
				fmt.Fprintf(out, "%sFinished in %s.\n", erase, time.Since(started).Round(time.Second))
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		printer.Wait()
	}
}
