package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"topicsync/integration/bench/internal/floor"
	"topicsync/integration/internal/servers"
)

// pages times every kind of page with the large cluster.
func (b *bench) pages(ctx context.Context) error {
	s, err := b.filledStage(ctx, b.large)
	if err != nil {
		return err
	}
	name := floor.Names(b.large)[b.large/2]
	resource := "/resources/bench/Topic/" + name
	took, err := s.timePages(ctx, map[string]string{
		"/": "the worst first", "/?page=99999": "the worst first", "/?q=" + name: name, "/?kind=Topic&status=in-sync&q=bench": "the worst first",
		resource: "retention.ms", "/api/v1" + resource: "retention.ms",
	})
	if err == nil {
		b.add(figure{name: "The slowest page, " + showCount(b.large) + " topics", measured: showTime(took), target: "< 100 ms", met: took < 100*time.Millisecond})
	}
	return err
}

// timePages returns the slowest of a few answers at each path, the first among them. Each has to show its text.
func (s *stage) timePages(ctx context.Context, texts map[string]string) (slowest time.Duration, err error) {
	address, errAddress := servers.FreeAddress()
	config, errConfig := os.ReadFile(s.config)
	if err := errors.Join(errAddress, errConfig, os.WriteFile(s.config, bytes.Replace(config, []byte(`"off"`), []byte(address), 1), 0o644)); err != nil {
		return 0, err
	}
	_, err = s.runController(ctx, func(*controller) error {
		for range s.repeats {
			for path, text := range texts {
				started := time.Now()
				response, err := http.Get("http://" + address + path)
				if err != nil {
					return err
				}
				page, err := io.ReadAll(response.Body)
				if slowest = max(slowest, time.Since(started)); errors.Join(err, response.Body.Close()) != nil || !bytes.Contains(page, []byte(text)) {
					return fmt.Errorf("%s answered %s, and does not show %q", path, response.Status, text)
				}
			}
		}
		return nil
	})
	return slowest, errors.Join(err, os.WriteFile(s.config, config, 0o644))
}
