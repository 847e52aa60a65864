// Package server answers HTTP requests about a running controller.
package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
)

// Server shows the latest pass.
type Server struct {
	// Webhook takes the forge's deliveries.
	Webhook http.Handler

	latest atomic.Pointer[reconcile.Report]
}

// Publish makes a report the latest.
func (s *Server) Publish(report reconcile.Report) { s.latest.Store(&report) }

// Listen serves on the address until stop is called.
func (s *Server) Listen(address string, log *slog.Logger) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w. Set listen to a free address, or to off", err)
	}
	server := &http.Server{
		Handler: s.handler(), ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute,
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the HTTP server stopped", "error", err)
		}
	}()
	log.Info("listening", "address", listener.Addr().String())
	return func() { server.Close() }, nil
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /api/v1/status", s.serveStatus)
	mux.Handle("POST /webhook", s.Webhook)
	return mux
}

func (s *Server) serveStatus(w http.ResponseWriter, _ *http.Request) {
	report := s.latest.Load()
	if report == nil {
		http.Error(w, "the first pass has not finished", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// A failure here means that the client has gone.
	_ = render.Printer{Out: w, Format: render.JSON}.Report(render.Status, *report)
}
