package integration

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"topicsync/integration/internal/scenario"
)

func TestSigningInToConnect(t *testing.T) {
	const password, token = "password-41c7", "token-d93e"
	s := scenario.New(t, scenario.WithoutForge)
	connect := s.AddConnect("main")
	target, err := url.Parse(connect.URL)
	s.Must(err)
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user == "topicsync" && given == password || r.Header.Get("Authorization") == "Bearer "+token {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer front.Close()
	trust := settings{"caFile": s.Save("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))}
	s.ConfigureCluster("connect", settings{
		"basic":     settings{"url": front.URL, "tls": trust, "username": "topicsync", "passwordFile": s.Save("password", password+"\n")},
		"bearer":    settings{"url": front.URL, "tls": trust, "token": token},
		"wrong":     settings{"url": front.URL, "tls": trust, "token": password},
		"untrusted": settings{"url": front.URL, "token": token},
		"misplaced": settings{"url": connect.URL + "/api"},
	})

	d := examine(t, s, 1).expect("Connect basic connection", "ok", "").expect("Connect bearer connection", "ok", "").
		expect("Connect wrong connection", "failed", "did not accept the credentials").
		expect("Connect untrusted connection", "failed", "connect.untrusted.tls.caFile").
		expect("Connect misplaced connection", "failed", "Check connect.misplaced.url")

	expectNoSecret(t, "the output", d.Stdout+d.Stderr, password)
	expectNoSecret(t, "the output", d.Stdout+d.Stderr, token)
}
