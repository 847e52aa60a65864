// Package server answers HTTP requests about a running controller.
package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"topicsync/cmd/topicsync/internal/page"
	"topicsync/cmd/topicsync/internal/render"
	"topicsync/reconcile"
)

// Site is what is served under one configuration.
type Site struct {
	Page             page.Page
	Metrics, Webhook http.Handler
	// Latest returns the last pass, or nil before the first.
	Latest func() *reconcile.Report
	Stuck  func() bool
	// Token is nil if none is required.
	Token func() (string, error)
}

// Server serves whichever Site is current.
type Server struct {
	Site func() *Site
	Log  *slog.Logger

	loopback bool
}

// Listen serves on the address until stop is called.
func (s *Server) Listen(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w. Set listen to a free address, or to off", err)
	}
	s.loopback = isLoopback(listener.Addr().String())
	server := &http.Server{
		Handler: s.Handler(), ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute,
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.Log.Error("the HTTP server stopped", "error", err)
		}
	}()
	s.Log.Info("listening", "address", listener.Addr().String())
	if !s.loopback && s.Site().Token == nil {
		s.Log.Warn("anyone who can reach this address can read resources' names and values. Set http.token", "address", address)
	}
	return func() { server.Close() }, nil
}

// Handler has every route.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.serveHealth)
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	mux.HandleFunc("POST /webhook", func(w http.ResponseWriter, r *http.Request) { s.Site().Webhook.ServeHTTP(w, r) })
	mux.Handle("GET /api/v1/status", s.guard(s.serveStatus))
	mux.Handle("GET /metrics", s.guard(func(w http.ResponseWriter, r *http.Request) { s.Site().Metrics.ServeHTTP(w, r) }))
	mux.Handle("GET /resources/{cluster}/{kind}/{name}", s.guard(func(w http.ResponseWriter, r *http.Request) { s.Site().Page.ServeResource(w, r) }))
	mux.Handle("GET /api/v1/resources/{cluster}/{kind}/{name}", s.guard(func(w http.ResponseWriter, r *http.Request) { s.Site().Page.ServeResourceJSON(w, r) }))
	mux.Handle("GET /{$}", s.guard(func(w http.ResponseWriter, r *http.Request) { s.Site().Page.ServeHTTP(w, r) }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

const notReady = "the first pass has not finished"

func (s *Server) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if s.Site().Stuck() {
		http.Error(w, "the pass is stuck", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *Server) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	if s.Site().Latest() == nil {
		http.Error(w, notReady, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *Server) serveStatus(w http.ResponseWriter, _ *http.Request) {
	report := s.Site().Latest()
	if report == nil {
		http.Error(w, notReady, http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	// A failure here means that the client has gone.
	_ = render.Printer{Out: w, Format: render.JSON}.Report(render.Status, *report)
}
