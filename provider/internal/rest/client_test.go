package rest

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
	"net/url"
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
	c, err := New(Service{
		Name: "Shop", API: "the shop's API", Key: "shop",
		Reason: func(_ int, answer []byte) string { return string(answer) },
		Owns:   func(context.Context, *url.URL) error { return errors.New("it is another's") },
	}, cfg)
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

func writePEM(t *testing.T, path, kind string, content []byte) {
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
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

func TestStalledRequestEnds(t *testing.T) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if err := open(t, Config{URL: server.URL, Timeout: 20 * time.Millisecond}).Get(t.Context(), "tenants", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
}

func TestAnErrorIsOneLineWithoutTheToken(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no entry for\n\t"+r.Header.Get("Authorization"), http.StatusForbidden)
	})
	err := open(t, Config{URL: server.URL, Token: secret("s3cret\n")}).Get(t.Context(), "orders", nil)
	if want := "no entry for Bearer [redacted] (HTTP 403)"; fmt.Sprint(err) != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestARedirectIsFollowedOnlyOnTheServicesOwnHosts(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") })
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if next := map[string]string{"/moved": "/here", "/away": other.URL, "/loop": "/loop"}[r.URL.Path]; next != "" {
			http.Redirect(w, r, next, http.StatusTemporaryRedirect)
		}
	})
	c := open(t, Config{URL: home.URL, Token: secret("s3cret")})
	must(t, c.Send(t.Context(), http.MethodPut, "moved", 1))
	for path, want := range map[string]string{"away": "is not followed, since it is another's", "loop": "Shop redirected loop 10 times"} {
		if err := c.Send(t.Context(), http.MethodPut, path, 1); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
}
