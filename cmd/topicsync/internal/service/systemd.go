package service

import (
	"context"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// tellSystemd does nothing outside systemd, which itself reports a message that it missed.
func tellSystemd(state string) { _, _ = daemon.SdNotify(false, state) }

// feedWatchdog stops feeding while the pass is stuck, so that systemd restarts the process.
func feedWatchdog(ctx context.Context, stuck func() bool, log *slog.Logger) {
	limit, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		log.Warn("cannot use systemd's watchdog", "reason", err)
	}
	for ticks := time.Tick(limit / 3); limit > 0; {
		if stuck() {
			log.Error("the pass is stuck; leaving it to systemd's watchdog")
		} else {
			tellSystemd(daemon.SdNotifyWatchdog)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
