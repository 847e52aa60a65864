package admin

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"topicsync/provider/internal/rest"
)

func open(t *testing.T, cfg Config) *rest.Client {
	cfg.Timeout = time.Minute
	c, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func secret(text string) func() (string, error) { return func() (string, error) { return text, nil } }

func TestRedirectsReachOnlyTheClustersBrokers(t *testing.T) {
	for _, row := range []struct {
		name                              string
		listed, configured, secure, wants bool
	}{
		{name: "a listed broker", listed: true, wants: true},
		{name: "a configured host", configured: true, wants: true},
		{name: "a stranger"},
		{name: "from https to http", listed: true, configured: true, secure: true},
	} {
		t.Run(row.name, func(t *testing.T) {
			received := make(chan string, 1)
			owner := serve(t, func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				received <- fmt.Sprint(r.Method, " ", r.Header.Get("Authorization"), " ", string(body))
			})
			address := owner.Listener.Addr().String()
			home := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/admin/v2/brokers" {
					http.Redirect(w, r, owner.URL+r.URL.Path, http.StatusTemporaryRedirect)
				} else if row.listed {
					fmt.Fprintf(w, "[%q]", address)
				}
			}))
			defer home.Close()
			cfg := Config{Token: secret("s3cret")}
			if row.secure {
				home.StartTLS()
				cfg.TLS.CAText = secret(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: home.Certificate().Raw})))
			} else {
				home.Start()
			}
			if cfg.URL = home.URL; row.configured {
				cfg.RedirectHosts = []string{address}
			}
			err := open(t, cfg).Send(t.Context(), http.MethodPost, "topic", 60)
			if row.wants && (err != nil || <-received != "POST Bearer s3cret 60") {
				t.Errorf("the owner did not get the whole request: %v", err)
			} else if !row.wants && (len(received) > 0 || !strings.Contains(fmt.Sprint(err), "is not followed")) {
				t.Errorf("the redirect was followed: %v", err)
			}
		})
	}
}

func TestOnlyPulsarCanSayThatSomethingIsMissing(t *testing.T) {
	for body, want := range map[string]bool{`{"reason":"Topic not found"}`: true, "<html>404</html>": false, "404 page not found": false, "": false} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, http.StatusNotFound) })
		if err := open(t, Config{URL: server.URL}).Get(t.Context(), "topic", nil); err == nil || IsMissing(err) != want {
			t.Errorf("%q gave %v, and missing is not %t", body, err, want)
		}
	}
}
