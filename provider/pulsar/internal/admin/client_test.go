package admin

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"topicsync/provider/internal/signin"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func open(t *testing.T, cfg Config) *Client {
	if cfg.Timeout == 0 {
		cfg.Timeout = time.Minute
	}
	c, err := New(cfg)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func secret(text string) func() (string, error) { return func() (string, error) { return text, nil } }

func writePEM(t *testing.T, path, kind string, content []byte) string {
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
	return path
}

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
				cfg.TLS.CAFile = writePEM(t, filepath.Join(t.TempDir(), "ca"), "CERTIFICATE", home.Certificate().Raw)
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

func TestOAuth2TokenIsKeptUntilItIsTurnedDown(t *testing.T) {
	var issued, oldest atomic.Int32
	issuer := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch _, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"token_endpoint":"http://%s/token"}`, r.Host)
		case password == "right" && r.FormValue("audience") == "pulsar" && r.FormValue("grant_type") == "client_credentials":
			fmt.Fprintf(w, `{"access_token":"%d","expires_in":3600}`, issued.Add(1))
		default:
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, password+r.FormValue("client_secret"))
		}
	})
	broker := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != fmt.Sprint("Bearer ", oldest.Load()+1) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	password := "mistaken"
	c := open(t, Config{URL: broker.URL, OAuth2: &signin.OAuth2{
		IssuerURL: issuer.URL, ClientID: "topicsync", Audience: "pulsar", ClientSecret: func() (string, error) { return password, nil },
	}})
	get := func() error { return c.Get(t.Context(), "tenants", nil) }
	if text := fmt.Sprint(get()); !strings.Contains(text, "invalid_client") || strings.Contains(text, password) {
		t.Errorf("a wrong secret gave: %s", text)
	}
	password = "right"
	must(t, errors.Join(get(), get()))
	oldest.Add(1)
	if get() == nil || get() != nil || issued.Load() != 2 {
		t.Errorf("after a revocation, %d tokens were issued; want one failure and a second token", issued.Load())
	}
}

func TestClientCertificateIsReadAtEachUse(t *testing.T) {
	broker := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%q", r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	broker.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	broker.Config.ErrorLog = log.New(io.Discard, "", 0)
	broker.StartTLS()
	defer broker.Close()
	dir := t.TempDir()
	files := signin.TLS{CAFile: filepath.Join(dir, "ca"), CertFile: filepath.Join(dir, "cert"), KeyFile: filepath.Join(dir, "key")}
	writePEM(t, files.CAFile, "CERTIFICATE", broker.Certificate().Raw)
	c := open(t, Config{URL: broker.URL, TLS: files})
	for _, name := range []string{"first", "rotated"} {
		public, private, err := ed25519.GenerateKey(nil)
		must(t, err)
		template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
		certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		must(t, err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		must(t, err)
		writePEM(t, files.CertFile, "CERTIFICATE", certificate)
		writePEM(t, files.KeyFile, "PRIVATE KEY", key)
		var seen string
		if must(t, c.Get(t.Context(), "tenants", &seen)); seen != name {
			t.Errorf("the broker saw %q, want %q", seen, name)
		}
	}
	files.CAFile = ""
	if err := open(t, Config{URL: broker.URL, TLS: files}).Get(t.Context(), "tenants", new(string)); err == nil {
		t.Error("an unknown authority was trusted")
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

func TestStalledRequestEnds(t *testing.T) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if err := open(t, Config{URL: server.URL, Timeout: 20 * time.Millisecond}).Get(t.Context(), "tenants", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}
